#include "lib/mesh.h"

#include "engine-worker/errands/browsed.h"
#include "lib/secret.h"
#include "sql/store/mesh.h"
#include "tests/unit/unit.h"

#define ID "0123456789abcdef0123456789abcdef"
#define SEEN(at, txt) "=;eth0;IPv4;A\\059b;_tadpole._tcp;local;a.local;" at ";" txt "\n"
#define CARD "\"id=" ID "\" \"name=A\""

static const struct mesh_self *new_node(void)
{
    return mesh_self_from(secret_random_hex(32));
}

static void a_letter_opens_only_for_its_reader_and_as_its_kind(UNUSED void **state)
{
    const struct mesh_self *a = new_node();
    const struct mesh_self *b = new_node();
    const char *box = mesh_seal(a, b->key, LETTER_REQUEST, OBJECT(KV("say", "é")));

    assert_text(json_str(mesh_open(b, a->key, LETTER_REQUEST, box), "say"), "é");
    assert_null(mesh_open(b, a->key, LETTER_ANSWER, box));
    assert_null(mesh_open(a, b->key, LETTER_REQUEST, box));
    assert_null(mesh_open(new_node(), a->key, LETTER_REQUEST, box));
    for (size_t len = 0; len < strlen(box); len += 7)
        assert_null(mesh_open(b, a->key, LETTER_REQUEST, text_copy(box, len)));
    assert_null(mesh_seal(a, ID, LETTER_REQUEST, json_object()));
}

static void a_signature_covers_every_member(UNUSED void **state)
{
    const struct mesh_self *self = new_node();
    json_t *note = OBJECT(KV("origin", self->key), KV("id", ID), KV("author", "A"), KV("at", 5),
                          KV("untrusted", json_true()), KV("text", "Hello"));
    const json_t *others =
        OBJECT(KV("origin", new_node()->key), KV("id", secret_random_hex(16)), KV("author", "B"),
               KV("at", 6), KV("untrusted", json_false()), KV("text", json_null()));
    const char *name;
    json_t *other;

    PUT(note, "signature", mesh_sign_note(self, note));
    assert_true(mesh_note_is_genuine(note));
    json_object_foreach ((json_t *)others, name, other)
        assert_false(
            mesh_note_is_genuine(json_merge(json_deep_copy(note), OBJECT(KV(name, other)))));
}

static void a_code_survives_wrapping_but_not_cutting(UNUSED void **state)
{
    const char *key = new_node()->key;
    const char *code = mesh_code_write(key, ID);
    const json_t *read = mesh_code_read(strf(" %.30s\r\n%s\n", code, code + 30));

    assert_text(json_str(read, "key"), key);
    assert_text(json_str(read, "secret"), ID);
    for (size_t len = 0; len < strlen(code); len++)
        assert_null(mesh_code_read(text_copy(code, len)));
}

static void reads_addresses_as_people_write_them(UNUSED void **state)
{
    assert_text(mesh_address(" bunker "), "http://bunker:8000");
    assert_text(mesh_address("10.0.0.2:81"), "http://10.0.0.2:81");
    assert_text(mesh_address("[fd00::2]"), "http://[fd00::2]:8000");
    assert_text(mesh_address("https://b.example/#/nodes"), "https://b.example");
    assert_text(mesh_address_at("fd00::2", 81), "http://[fd00::2]:81");
    assert_null(mesh_address(NULL));
    assert_null(mesh_address("me:pw@bunker"));
    assert_null(mesh_address("file:///etc"));
}

static void reads_what_avahi_found(UNUSED void **state)
{
    const json_t *nodes = browsed_nodes(
        "+;eth0;IPv4;A;_tadpole._tcp;local\n" SEEN("fd00::2;81", CARD)
            SEEN("10.0.0.2;81", "\"version=2\" \"name=B\\195\\188ro \\\"A\\\"; 1\" \"id=" ID "\""));
    const json_t *proxied = browsed_nodes(SEEN("10.0.0.2;81", CARD " \"url=https://b.example\""));

    assert_int_equal(json_array_size(nodes), 1);
    assert_text(json_str(json_array_get(nodes, 0), "name"), "Büro \"A\"; 1");
    assert_text(json_str(json_array_get(nodes, 0), "heard"), "http://10.0.0.2:81");
    assert_text(json_str(json_array_get(proxied, 0), "address"), "https://b.example");
    assert_null(json_str(json_array_get(proxied, 0), "heard"));
}

static void ignores_what_is_no_usable_node(UNUSED void **state)
{
    static const char *const lines[] = {
        "",
        "=;;;",
        SEEN("127.0.0.1;81", CARD),
        SEEN("fe80::1;81", CARD),
        SEEN("10.0.0.2;0", CARD),
        SEEN("10.0.0.2;81", "\"id=short\" \"name=A\""),
        SEEN("10.0.0.2;81", "\"id=" ID "\" \"name=a\\010b\""),
        SEEN("10.0.0.2;81", "\"id=" ID "\" \"nam\\"),
    };

    for (size_t i = 0; i < COUNT(lines); i++)
        assert_int_equal(json_array_size(browsed_nodes(lines[i])), 0);
}

static void a_loopback_port_is_open_to_no_other_node(UNUSED void **state)
{
    static const char *const bound[] = {"0.0.0.0", "127.0.0.2", "::1", "localhost"};

    for (size_t i = 0; i < COUNT(bound); i++) {
        assert_int_equal(setenv("BIND_ADDRESS", bound[i], 1), 0);
        assert_int_equal(mesh_port_is_open(), i == 0);
    }
    assert_int_equal(unsetenv("BIND_ADDRESS"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_letter_opens_only_for_its_reader_and_as_its_kind),
        TEST(a_signature_covers_every_member),
        TEST(a_code_survives_wrapping_but_not_cutting),
        TEST(reads_addresses_as_people_write_them),
        TEST(reads_what_avahi_found),
        TEST(ignores_what_is_no_usable_node),
        TEST(a_loopback_port_is_open_to_no_other_node),
    };

    return cmocka_run_group_tests_name("mesh", tests, NULL, NULL);
}
