/* settings.c - tadpole settings: the example .env, made from the tables that read the real one. */
#include "lib/settings.h"

#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/term.h"
#include "lib/text.h"
#include "supervisor/install.h"

#define COMMENT_COLUMNS 96

/* Prose gets two marks, so that a line with one is always a setting to uncomment. */
static void comment(const char *text)
{
    while (*text) {
        size_t len = strlen(text);
        if (len > COMMENT_COLUMNS) {
            const char *space = memrchr(text, ' ', COMMENT_COLUMNS + 1);
            len = space ? (size_t)(space - text) : strcspn(text, " ");
        }
        say("## %.*s", (int)len, text);
        text += len + strspn(text + len, " ");
    }
}

static void heading(const char *title)
{
    say("\n## ---- %s ----", title);
}

static void show_provider_keys(const json_t *providers)
{
    heading("Provider keys");
    say("%s", "");
    comment("One is enough, and none is needed for a local model.");
    EACH (provider, providers)
        if (json_str(provider, "key"))
            say("# %s=", json_str(provider, "key"));
}

static void show_provider_addresses(const json_t *providers)
{
    heading("Provider addresses");
    EACH (provider, providers) {
        if (!json_str(provider, "address"))
            continue;
        say("%s", "");
        comment(strf("Where %s listens, such as %s.", json_str(provider, "name"),
                     json_str(provider, "example")));
        say("# %s=", json_str(provider, "address"));
    }
}

static int show_settings(UNUSED const struct args *args)
{
    struct error err;
    const json_t *providers = install_providers(&err);

    if (!providers)
        return command_failed(&err, EXIT_FAILURE);
    comment("Settings for Tadpole OS, as printed by \"tadpole settings\". Copy this to .env and "
            "uncomment what you want to change; the values shown are the defaults. Flags and the "
            "environment win over .env.");
    show_provider_keys(providers);
    show_provider_addresses(providers);
    for (const struct setting *setting = settings; setting < settings + SETTING_COUNT; setting++) {
        if (setting->section)
            heading(setting->section);
        say("%s", "");
        comment(setting->doc);
        say("# %s=%s", setting->name, text_or(setting->fallback, ""));
    }
    return EXIT_SUCCESS;
}

const struct command command_settings = {
    .name = "settings",
    .summary = "Print an example .env that lists every setting.",
    .own_config = true,
    .run = show_settings,
};
