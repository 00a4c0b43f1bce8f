#include "lib/settings.h"

#include "tests/unit/unit.h"

static void unset_all(void)
{
    for (size_t id = 0; id < SETTING_COUNT; id++)
        assert_int_equal(unsetenv(settings[id].name), 0);
}

/* Makes this the only setting. Returns the complaint about it, or "". */
static const char *set_only(const char *name, const char *value)
{
    struct error err;

    unset_all();
    assert_int_equal(setenv(name, value, 1), 0);
    return settings_check(&err) ? "" : strf("%s", err.detail);
}

static void every_row_is_complete(UNUSED void **state)
{
    json_t *names = json_array();

    for (size_t id = 0; id < SETTING_COUNT; id++) {
        const struct setting *row = &settings[id];
        bool numeric =
            row->type == SETTING_INT || row->type == SETTING_USD || row->type == SETTING_BOOL;

        assert_false(text_blank(row->name) || json_holds(names, row->name));
        assert_true(text_ends(row->doc, "."));
        assert_true(row->fallback || !numeric);
        PUSH(names, row->name);
    }
}

static void an_empty_value_means_the_default(UNUSED void **state)
{
    assert_text(set_only("PORT", ""), "");
    assert_false(setting_is_set(SET_PORT));
    assert_int_equal(setting_int(SET_PORT), 8000);
    assert_text(setting_text(SET_BIND_ADDRESS), "127.0.0.1");
    assert_null(setting_token());
    assert_text(setting_database(), "tadpole.db");
}

static void reads_numbers_amounts_and_switches(UNUSED void **state)
{
    static const char *const switches[] = {"False", "TRUE", "0", "1", "no", "Yes", "off", "on"};

    assert_text(set_only("PORT", "65535"), "");
    assert_int_equal(setting_int(SET_PORT), 65535);
    assert_text(set_only("DEFAULT_AGENT_BUDGET_USD", "2.50"), "");
    assert_int_equal(setting_int(SET_DEFAULT_AGENT_BUDGET), 2500000);
    for (size_t i = 0; i < COUNT(switches); i++) {
        assert_text(set_only("PRIVACY_MODE", switches[i]), "");
        assert_int_equal(setting_int(SET_PRIVACY_MODE), i % 2);
    }
}

static void a_bad_value_is_named(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"PORT", "0"},
        {"PORT", "80a"},
        {"DEFAULT_AGENT_BUDGET_USD", "-1"},
        {"DEFAULT_AGENT_BUDGET_USD", "nan"},
        {"DEFAULT_AGENT_BUDGET_USD", "2,50"},
        {"PRIVACY_MODE", "maybe"},
        {"BIND_ADDRESS", "127.0.0.256"},
        {"OLLAMA_HOST", "box:port"},
        {"DATABASE_URL", "postgres://db.example/tadpole"},
    };

    assert_text(set_only("PORT", "65536"),
                "PORT is \"65536\". Set it to a whole number from 1 to 65535.");
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_holds(set_only(cases[i][0], cases[i][1]), cases[i][0]);
}

static void a_bad_secret_is_not_shown(UNUSED void **state)
{
    assert_holds(set_only("NEURAL_TOKEN", "two words"), "NEURAL_TOKEN is not usable.");
    assert_holds(set_only("AUDIT_PRIVATE_KEY", "abc123"), "AUDIT_PRIVATE_KEY is not usable.");
    assert_text(set_only("AUDIT_PRIVATE_KEY", strf("%064x", 0xabc)), "");
}

static void the_longer_token_name_wins(UNUSED void **state)
{
    assert_text(set_only("NEURAL_TOKEN", "short"), "");
    assert_text(setting_token(), "short");
    assert_int_equal(setenv("NEURAL_ENGINE_ACCESS_TOKEN", "long", 1), 0);
    assert_text(setting_token(), "long");
}

static void the_database_address_gives_a_path(UNUSED void **state)
{
    assert_text(set_only("DATABASE_URL", "sqlite:data/a.db?mode=rwc"), "");
    assert_text(setting_database(), "data/a.db");
    assert_text(set_only("DATABASE_URL", "sqlite:///srv/a.db"), "");
    assert_text(setting_database(), "/srv/a.db");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_row_is_complete),
        TEST(an_empty_value_means_the_default),
        TEST(reads_numbers_amounts_and_switches),
        TEST(a_bad_value_is_named),
        TEST(a_bad_secret_is_not_shown),
        TEST(the_longer_token_name_wins),
        TEST(the_database_address_gives_a_path),
    };

    return cmocka_run_group_tests_name("settings", tests, NULL, NULL);
}
