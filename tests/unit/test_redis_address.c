#include "lib/redis_address.h"

#include "tests/unit/unit.h"

static void reads_every_form(UNUSED void **state)
{
    static const struct {
        const char *url, *user, *password, *shown;
    } cases[] = {
        {NULL, "default", "", "run/redis.sock"},
        {"redis://:pw@box", "default", "pw", "box:6379"},
        {"redis://pw@box/", "default", "pw", "box:6379"},
        {"redis://me:p%2Fw%25@10.0.0.1:7000/0", "me", "p/w%", "10.0.0.1:7000"},
        {"redis://me:a/b+c@d:e==@[fd00::1]:1", "me", "a/b+c@d:e==", "[fd00::1]:1"},
        {"unix:///run/user@1/redis.sock", "default", "", "/run/user@1/redis.sock"},
        {"unix://me:pw@/run/redis.sock", "me", "pw", "/run/redis.sock"},
    };
    struct redis_address address;
    struct error err;

    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_true(redis_address_parse(cases[i].url, &address, &err));
        assert_text(address.user, cases[i].user);
        assert_text(address.password, cases[i].password);
        assert_text(address.shown, cases[i].shown);
    }
    assert_true(redis_address_parse("redis://pw@[::1]", &address, &err));
    assert_text(address.host, "::1");
    assert_int_equal(address.port, 6379);
}

static void names_the_fault_but_not_the_password(UNUSED void **state)
{
    const char *const cases[][2] = {
        {"hush@box:6379", "not an address"},
        {"rediss://hush@box", "TLS"},
        {"redis://box", "no password"},
        {"redis://hush:@box", "no password"},
        {"redis://hush@", "no host"},
        {"redis://hush@box:0", "port"},
        {"redis://hush@[::1]x", "port"},
        {"redis://hush@box/3", "of its own"},
        {"redis://hush%@box", "%25"},
        {strf("redis://hush%0600d@box", 0), "too long"},
        {"unix://hush@redis.sock", "whole path"},
        {strf("unix://hush@/%0200d", 0), "108"},
    };
    struct redis_address address;
    struct error err;

    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_false(redis_address_parse(cases[i][0], &address, &err));
        assert_non_null(strstr(err.detail, cases[i][1]));
        assert_null(strstr(err.detail, "hush"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(reads_every_form),
        TEST(names_the_fault_but_not_the_password),
    };

    return cmocka_run_group_tests_name("redis_address", tests, NULL, NULL);
}
