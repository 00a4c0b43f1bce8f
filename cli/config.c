#include "cli/config.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/dotenv.h"
#include "lib/file.h"
#include "lib/layout.h"
#include "lib/path.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "lib/warden.h"
#include "supervisor/install.h"

#define DOTENV ".env"

static const char *token_before_dotenv;

static bool set(const char *name, const char *value, bool overwrite, struct error *err)
{
    return setenv(name, value, overwrite) == 0 || fail_errno(err, "Cannot set %s", name);
}

/* The package's settings are for a command that is pointed at no other engine. */
static const char *dotenv_path(const struct args *args)
{
    struct stat info;

    if (!text_blank(getenv(WARDEN_DOTENV)))
        return strf("%s", getenv(WARDEN_DOTENV));

    /* A folder of this name is somebody's Python environment. */
    if (stat(DOTENV, &info) == 0 && !S_ISDIR(info.st_mode))
        return DOTENV;
    if (json_get(args->flags, "data") || setting_is_set(SET_DATA) ||
        setting_is_set(SET_DATABASE_URL) || setting_is_set(SET_WORKSPACE_ROOT) ||
        access("data/" LAYOUT_DATABASE, F_OK) == 0)
        return NULL;
    return install_settings();
}

static bool load_dotenv(const char *file, struct error *err)
{
    const char *name = NULL;
    json_t *value = NULL;

    if (!file)
        return true;

    const char *text = file_read_text(file, MIB, err);
    if (!text)
        return fail(err, err->kind, "%s Mend it, or move it away.", err->detail);
    json_t *values = dotenv_parse(text, err);
    if (!values)
        return fail(err, err->kind, "%s %s", file, err->detail);
    json_object_foreach (values, name, value)
        if (!set(name, json_string_value(value), false, err))
            return false;

    const char *path = path_real(file);
    return !path || set(WARDEN_DOTENV, path, true, err);
}

static bool load_flags(const struct args *args, struct error *err)
{
    const char *data = json_str(args->flags, "data");

    for (const struct flag *flag = args->command->flags; flag && flag->name; flag++) {
        const char *value = json_str(args->flags, flag->name);
        if (flag->setting && value && !set(flag->setting, value, true, err))
            return false;
    }
    /* Two instances told apart by --data must not share a database through one .env. */
    return !data || (set(settings[SET_DATA].name, data, true, err) &&
                     set(settings[SET_DATABASE_URL].name, "", true, err));
}

static bool set_path(enum setting_id id, const char *scheme, const char *path, struct error *err)
{
    char here[PATH_MAX] = "";

    /* No shell has expanded the tilde in a .env line or in --data=~/x. */
    if (text_starts(path, "~/") && getenv("HOME"))
        path = strf("%s%s", getenv("HOME"), path + 1);
    while (text_starts(path, "./"))
        path += 2;
    if (*path != '/' && !getcwd(here, sizeof here))
        return fail_errno(err, "Change to another folder, as this one cannot be read");

    const char *slash = *here && here[1] ? "/" : "";
    return set(settings[id].name, strf("%s%s%s%s", scheme, here, slash, path), true, err);
}

static const char *data_folder(void)
{
    if (setting_is_set(SET_DATA))
        return setting_text(SET_DATA);
    if (setting_is_set(SET_DATABASE_URL))
        return dirname(strf("%s", setting_database()));
    return strf("%s/data", setting_text(SET_WORKSPACE_ROOT));
}

static bool settle_paths(struct error *err)
{
    static const enum setting_id others[] = {SET_STATIC_DIR, SET_TLS_CERT, SET_TLS_KEY};

    if (setting_is_set(SET_DATABASE_URL)) {
        const char *database = setting_database();
        if (text_blank(database) || text_is(database, ":memory:") || text_ends(database, "/"))
            return fail(err, ERR_INVALID,
                        "DATABASE_URL names no file. Set it like sqlite:data/tadpole.db.");
        if (!set_path(SET_DATABASE_URL, "sqlite:", database, err))
            return false;
    }
    for (size_t i = 0; i < COUNT(others); i++)
        if (setting_is_set(others[i]) && !set_path(others[i], "", setting_text(others[i]), err))
            return false;
    return set_path(SET_DATA, "", data_folder(), err);
}

bool config_load(const struct args *args, struct error *err)
{
    token_before_dotenv = setting_token();
    return load_dotenv(dotenv_path(args), err) && load_flags(args, err) && settings_check(err) &&
           settle_paths(err);
}

const char *config_token_for_others(void)
{
    const char *database = setting_is_set(SET_DATABASE_URL)
                               ? setting_database()
                               : strf("%s/" LAYOUT_DATABASE, setting_text(SET_DATA));
    bool has_engine = access(database, F_OK) == 0 || errno != ENOENT;

    return has_engine ? token_before_dotenv : setting_token();
}
