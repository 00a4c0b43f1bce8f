/* user_unit.c - tadpole service: has one user's systemd run "tadpole up" whenever they log in. */
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/config.h"
#include "cli/term.h"
#include "lib/buf.h"
#include "lib/clock.h"
#include "lib/fields.h"
#include "lib/file.h"
#include "lib/text.h"
#include "lib/warden.h"
#include "supervisor/install.h"
#include "supervisor/net.h"
#include "supervisor/services.h"

#define UNIT "tadpole.service"
#define FIRST_LINE "# Written by \"tadpole service install\", which replaces it when run again.\n"

static const char *units_folder(struct error *err)
{
    if (text_starts(getenv("XDG_CONFIG_HOME"), "/"))
        return strf("%s/systemd/user", getenv("XDG_CONFIG_HOME"));
    if (text_starts(getenv("HOME"), "/"))
        return strf("%s/.config/systemd/user", getenv("HOME"));
    fail(err, ERR_INVALID, "HOME is not set. Set it to your home folder.");
    return NULL;
}

/* Each of `doubled` is written twice, and each of `escaped` after a backslash. */
static const char *protect(const char *text, const char *doubled, const char *escaped)
{
    struct buf out = BUF(MIB);

    for (; *text; text++) {
        if (strchr(doubled, *text) || strchr(escaped, *text))
            buf_add(&out, strchr(doubled, *text) ? text : "\\", 1);
        buf_add(&out, text, 1);
    }
    return buf_finish(&out);
}

static const char *variable(const char *name, const char *value)
{
    return strf("Environment=\"%s=%s\"\n", name, protect(text_or(value, ""), "%", "\\\""));
}

/* Flags become the settings that they stand for. PATH is how the sandbox finds pyenv or nvm. */
static const char *environment(const struct args *args)
{
    const char *lines = variable(settings[SET_DATA].name, setting_text(SET_DATA));

    if (json_get(args->flags, "data"))
        lines = strf("%s%s", lines, variable(settings[SET_DATABASE_URL].name, ""));
    else if (setting_is_set(SET_DATABASE_URL))
        lines = strf("%s%s", lines,
                     variable(settings[SET_DATABASE_URL].name, setting_text(SET_DATABASE_URL)));
    for (const struct flag *flag = args->command->flags; flag->name; flag++)
        if (flag->setting && json_get(args->flags, flag->name))
            lines = strf("%s%s", lines, variable(flag->setting, json_str(args->flags, flag->name)));
    if (getenv(WARDEN_DOTENV))
        lines = strf("%s%s", lines, variable(WARDEN_DOTENV, getenv(WARDEN_DOTENV)));
    return field_is_line(text_or(getenv("PATH"), "\n"))
               ? strf("%s%s", lines, variable("PATH", getenv("PATH")))
               : lines;
}

/* On failure: NULL. */
static const char *unit_text(const struct args *args, struct error *err)
{
    const char *program = install_program("tadpole", err);
    char here[PATH_MAX];

    if (!program)
        return NULL;
    if (!getcwd(here, sizeof here)) {
        fail_errno(err, "Change to another folder, as this one cannot be read");
        return NULL;
    }
    if (!field_is_line(strf("%s%s%s", program, here, setting_text(SET_DATA))) ||
        strpbrk(program, "\"'\\")) {
        fail(err, ERR_INVALID,
             "systemd cannot be given these folders. Choose names with no line break, and for the "
             "program's no quote or backslash.");
        return NULL;
    }
    return strf(FIRST_LINE "[Unit]\nDescription=Tadpole OS\n\n"
                           "[Service]\nWorkingDirectory=%s/\n%sExecStart=\"%s\" up\n"
                           "Restart=on-failure\nRestartSec=2\nRestartPreventExitStatus=78\n"
                           "# It stops its own children, in order.\nKillMode=mixed\n"
                           "OOMPolicy=continue\nTimeoutStopSec=%d\n\n"
                           "[Install]\nWantedBy=default.target",
                protect(here, "%", ""), environment(args), protect(program, "%", ""),
                (int)(service_grace_ms(&services[SERVICE_WORKER]) / SECOND) + 30);
}

static bool systemctl(const char *verb, const char *option, struct error *err)
{
    const char *program = install_program("systemctl", err);
    const char *argv[] = {program, "--user", verb, text_is(verb, "daemon-reload") ? NULL : UNIT,
                          option,  NULL};
    int status = -1;
    pid_t pid = 0;

    if (!program)
        return fail(err, ERR_UNAVAILABLE,
                    "This system has no systemd. Run \"tadpole up\" instead.");
    return (posix_spawn(&pid, program, NULL, NULL, (char *const *)argv, environ) == 0 &&
            waitpid(pid, &status, 0) == pid && status == 0) ||
           fail(err, ERR_UNAVAILABLE,
                "\"systemctl --user %s\" failed. Run this in your own login, and not through sudo "
                "or su. On WSL, switch systemd on first.",
                verb);
}

static bool check_is_ours(const char *path, struct error *err)
{
    return access(path, F_OK) != 0 || text_starts(file_read_text(path, MIB, err), FIRST_LINE) ||
           fail(err, ERR_CONFLICT, "%s was not written by this command. Move it away first.",
                text_clip(path, 300));
}

/* Names what is set in this shell alone, and so would be missed. Keys are not copied to a unit. */
static void warn_of_shell_settings(const json_t *names)
{
    if (json_array_size(names) > 0)
        note("The service will not see what is set only in this shell: %s. Put that in .env here, "
             "then run: systemctl --user restart tadpole",
             json_join(names, ", "));
}

static json_t *shell_settings(void)
{
    json_t *names = json_array();
    struct error ignored;

    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (id != SET_DATA && id != SET_DATABASE_URL && setting_is_set(id))
            PUSH(names, settings[id].name);
    EACH (provider, install_providers(&ignored))
        if (json_str(provider, "key") && !text_blank(getenv(json_str(provider, "key"))))
            PUSH(names, json_str(provider, "key"));
    return names;
}

static bool install(const struct args *args, const char *folder, struct error *err)
{
    const char *path = strf("%s/" UNIT, folder);
    const char *text = unit_text(args, err);
    bool is_new = access(path, F_OK) != 0;

    /* Once installed, the port's holder may be the service itself. */
    if (!text || !check_is_ours(path, err) || !services_check(err) ||
        (is_new && !net_check_port(err)) || !file_make_dirs(folder, err) ||
        !file_write(path, strf("%s\n", text), err))
        return false;
    if (!systemctl("daemon-reload", NULL, err) || !systemctl("enable", "--quiet", err)) {
        if (is_new)
            (void)unlink(path);
        return false;
    }
    if (!systemctl("restart", NULL, err))
        return false;
    say("Tadpole OS now starts whenever you log in, with its data in %s.\n"
        "  Sign in:  tadpole link\n"
        "  Its log:  journalctl --user -u tadpole\n"
        "To keep it running while you are logged out: loginctl enable-linger",
        term_line(setting_text(SET_DATA)));
    return true;
}

static bool uninstall(const char *folder, struct error *err)
{
    const char *path = strf("%s/" UNIT, folder);

    if (access(path, F_OK) != 0)
        return fail(err, ERR_NOT_FOUND, "The service is not installed for this user.");
    if (!check_is_ours(path, err) || !systemctl("disable", "--now", err))
        return false;
    if (unlink(path) != 0)
        return fail_errno(err, "Cannot remove %s", path);
    say("The service is stopped and removed. Its data folder is kept.");
    return systemctl("daemon-reload", NULL, err);
}

static int manage(const struct args *args)
{
    const char *action = args->words[0];
    const json_t *in_shell = shell_settings(); /* before the file's join them */
    struct error err;

    if (!text_is(action, "install") && !text_is(action, "uninstall") && !text_is(action, "show"))
        return command_misused(args->command, "Say install, uninstall or show.");

    const char *folder = units_folder(&err);
    if (!folder)
        return command_failed(&err, EXIT_FAILURE);
    if (text_is(action, "uninstall"))
        return uninstall(folder, &err) ? EXIT_SUCCESS : command_failed(&err, EXIT_FAILURE);
    if (!config_load(args, &err))
        return command_failed(&err, EX_CONFIG);

    const char *text = text_is(action, "show") ? unit_text(args, &err) : NULL;
    if (text)
        say("%s", text);
    else if (text_is(action, "show") || !install(args, folder, &err))
        return command_failed(&err, EXIT_FAILURE);
    warn_of_shell_settings(in_shell);
    return EXIT_SUCCESS;
}

const struct command command_service = {
    .name = "service",
    .words = "install|uninstall|show",
    .summary = "Have systemd run the engine whenever you log in.",
    .flags = FLAGS({"data", "DIR", "As for \"tadpole up\"."},
                   {"port", "N", "As for \"tadpole up\".", "PORT"},
                   {"workers", "N", "As for \"tadpole up\".", "TADPOLE_WORKERS"}),
    .notes =
        "The service runs \"tadpole up\" in this folder, with its .env. \"show\" only prints the\n"
        "unit.",
    .least_words = 1,
    .most_words = 1,
    .own_config = true,
    .run = manage,
};
