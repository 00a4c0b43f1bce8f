#include <netdb.h>

#include "lib/reach.h"
#include "lib/url.h"
#include "tests/unit/unit.h"

/* Only parses the address: nothing is sent anywhere. */
static const char *verdict(const char *ip, const char *list, bool private)
{
    const struct addrinfo numeric = {.ai_flags = AI_NUMERICHOST};
    struct addrinfo *found = NULL;

    assert_int_equal(getaddrinfo(ip, NULL, &numeric, &found), 0);
    const char *refusal = reach_refusal(found->ai_addr, list, private);
    freeaddrinfo(found);
    return text_or(refusal, "allowed");
}

static void assert_each(const char *ips, const char *list, bool private, const char *expected)
{
    char *rest = strf("%s", ips);

    for (const char *ip; (ip = strsep(&rest, " "));)
        if (!strstr(verdict(ip, list, private), expected))
            fail_test("%s is %s, not %s", ip, verdict(ip, list, private), expected);
}

static void refuses_every_special_range_in_every_form(UNUSED void **state)
{
    assert_each("127.0.0.1 127.255.255.255 2130706433 0x7f.1 ::1 ::ffff:127.0.0.1 "
                "64:ff9b::127.0.0.1 2002:7f00:1::",
                NULL, false, "loopback");
    assert_each("10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 192.168.0.1 100.64.0.0 "
                "100.127.255.255 fc00:: fdff::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:c0a8:101::1",
                NULL, false, "private");
    assert_each("169.254.0.1 169.254.255.255 fe80::1 febf::1 64:ff9b::a9fe:1", NULL, false,
                "link-local");
    assert_each("224.0.0.1 239.255.255.255 ff02::1", NULL, false, "multicast");
    assert_each("0.0.0.0 0.1.2.3 192.0.0.8 192.0.2.1 198.19.0.1 198.51.100.1 203.0.113.1 240.0.0.1 "
                "255.255.255.255 :: ::127.0.0.1 ::ffff:0:7f00:1 64:ff9b:1::1 100::1 2001::1 "
                "2001:db8::1 3fff::1 fec0::1",
                NULL, false, "reserved");
    assert_each("1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 "
                "128.0.0.0 172.15.255.255 172.32.0.0 192.169.0.0 223.255.255.255 2600::1 "
                "2001:200::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::",
                NULL, false, "allowed");
}

static void allows_what_is_listed_and_no_more(UNUSED void **state)
{
    const char *list = "192.168.1.0/25, 127.0.0.2,fd00:1::/32,11.0.0.1";

    assert_each("192.168.1.0 192.168.1.127 127.0.0.2 ::ffff:127.0.0.2 fd00:1::9", list, true,
                "allowed");
    assert_each("192.168.1.128 fd00:2::9 64:ff9b::192.168.1.1", list, false, "private");
    assert_each("127.0.0.1 ::1", list, true, "loopback");
    assert_each("11.0.0.1 11.0.0.2 2600::1", list, true, "public");
    assert_each("127.0.0.1", "::/0", false, "loopback");
    assert_each("::1", "0.0.0.0/0", false, "loopback");
}

static void checks_a_list(UNUSED void **state)
{
    static const char *const wrong[] = {"localhost",   "10.0.0.0/33", "::/129",      "10.0.0.0/",
                                        "10.0.0.0/-1", "10.0.0",      "10.0.0.1:80", "::1,*"};

    assert_true(reach_list_is_valid(NULL) && reach_list_is_valid(" 10.0.0.0/8 , ::1,"));
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_false(reach_list_is_valid(wrong[i]));
}

static void resolves_links(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"g", "http://a/b/c/g"},
        {"./g/", "http://a/b/c/g/"},
        {"/g", "http://a/g"},
        {"//g", "http://g"},
        {"?y", "http://a/b/c/d?y"},
        {"#s", "http://a/b/c/d?q=/x#s"},
        {"", "http://a/b/c/d?q=/x"},
        {"..", "http://a/b/"},
        {"../../../g?y/../z", "http://a/g?y/../z"},
        {"g../..g/.", "http://a/b/c/g../..g/"},
        {" é b\n%20\" ", "http://a/b/c/%C3%A9%20b%20%22"},
        {"https://b/x/../y", "https://b/y"},
        {"mailto:a@b", "mailto:a@b"},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        assert_text(url_resolve("http://a/b/c/d?q=/x#f", cases[i][0]), cases[i][1]);
    assert_text(url_resolve("http://a", "g"), "http://a/g");
    assert_text(url_resolve(NULL, "../g"), "../g");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(refuses_every_special_range_in_every_form),
        TEST(allows_what_is_listed_and_no_more),
        TEST(checks_a_list),
        TEST(resolves_links),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
