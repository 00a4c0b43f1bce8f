#include "lib/address.h"

#include "tests/unit/unit.h"

static void finds_the_host(UNUSED void **state)
{
    assert_text(address_host("HTTPS://Models.Example:8443/v1?x=a@b"), "models.example");
    assert_text(address_host("http://box?x"), "box");
    assert_text(address_host("http://[::1]"), "::1");
    assert_text(address_host("http://[FD00::1]:11434/"), "fd00::1");
}

static void refuses_what_is_no_plain_web_address(UNUSED void **state)
{
    static const char *const urls[] = {
        NULL,
        "",
        "box",
        "ftp://box",
        "http://",
        "http://:80",
        "http://me:pw@box",
        "http://a\\b",
        "http://a b",
        "http://box/\n",
        "http://box:0",
        "http://box:65536",
        "http://box:x",
        "http://[::1",
        "http://[::1]x",
    };

    for (size_t i = 0; i < COUNT(urls); i++)
        assert_null(address_host(urls[i]));
}

static void assert_all(const char *const *hosts, size_t count, bool local)
{
    for (size_t i = 0; i < count; i++)
        if (address_looks_local(strf("http://%s/v1", hosts[i])) != local)
            fail_test("%s should be %s", hosts[i], local ? "local" : "public");
}

static void knows_local_addresses(UNUSED void **state)
{
    static const char *const hosts[] = {
        "127.0.0.1",   "127.1",         "10.1.2.3",          "172.16.0.0",      "172.31.255.255",
        "192.168.1.1", "169.254.1.1",   "100.64.0.0",        "100.127.255.255", "[::1]",
        "[fe80::1]",   "[fd00::1]",     "[::ffff:10.0.0.1]", "localhost",       "gpu-box",
        "Box.Local",   "box.home.arpa",
    };

    assert_all(hosts, COUNT(hosts), true);
}

static void knows_public_addresses(UNUSED void **state)
{
    static const char *const hosts[] = {
        "203.0.113.1",    "3405803777",        "172.15.255.255",   "172.32.0.0",
        "100.63.255.255", "100.128.0.0",       "[2001:db8::1]",    "[::ffff:203.0.113.1]",
        "models.example", "localhost.example", "10.0.0.1.example",
    };

    assert_all(hosts, COUNT(hosts), false);
    assert_false(address_looks_local("localhost"));
    assert_false(address_is_local(&(struct sockaddr){.sa_family = AF_UNIX}));
}

static void reads_ollama_host_as_ollama_does(UNUSED void **state)
{
    assert_text(address_of_ollama("box"), "http://box:11434");
    assert_text(address_of_ollama("box:9"), "http://box:9");
    assert_text(address_of_ollama("box/"), "http://box:11434");
    assert_text(address_of_ollama("box/ollama"), "http://box:11434/ollama");
    assert_text(address_of_ollama(":9"), "http://127.0.0.1:9");
    assert_text(address_of_ollama("0.0.0.0"), "http://127.0.0.1:11434");
    assert_text(address_of_ollama("http://0.0.0.0:9"), "http://127.0.0.1:9");
    assert_text(address_of_ollama("[::1]"), "http://[::1]:11434");
    assert_text(address_of_ollama("[::1]:9"), "http://[::1]:9");
    assert_text(address_of_ollama("https://box/ollama/"), "https://box/ollama");
}

static void joining_keeps_the_query(UNUSED void **state)
{
    assert_text(address_join("http://box/v1//", "/models"), "http://box/v1/models");
    assert_text(address_join("http://box/v1/?v=2", "/models"), "http://box/v1/models?v=2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(finds_the_host),
        TEST(refuses_what_is_no_plain_web_address),
        TEST(knows_local_addresses),
        TEST(knows_public_addresses),
        TEST(reads_ollama_host_as_ollama_does),
        TEST(joining_keeps_the_query),
    };

    return cmocka_run_group_tests_name("address", tests, NULL, NULL);
}
