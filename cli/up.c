/* up.c - tadpole up: checks what can be checked, prepares the data folder, and runs the engine. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/client.h"
#include "cli/link.h"
#include "cli/nginx.h"
#include "cli/show.h"
#include "cli/term.h"
#include "cli/tls.h"
#include "lib/buf.h"
#include "lib/clock.h"
#include "lib/log.h"
#include "lib/text.h"
#include "sql/store/prepare.h"
#include "supervisor/folder.h"
#include "supervisor/install.h"
#include "supervisor/net.h"
#include "supervisor/services.h"
#include "supervisor/supervisor.h"

#define PORT_TRIES 30
#define PORT_PAUSE_US 10000

/* The nginx of an engine that was just killed takes a moment to let go of the port. */
static bool await_port(struct error *err)
{
    for (int tries = 1; !net_check_port(err); tries++) {
        if (err->kind != ERR_CONFLICT || tries == PORT_TRIES)
            return false;
        (void)usleep(PORT_PAUSE_US);
    }
    return true;
}

/* Adds what the children need to the environment, from which each gets its share. */
static bool export_for_children(const char *token, struct error *err)
{
    if (setenv(SETTINGS_GIVEN, services_settings_given(), true) != 0 ||
        setenv(settings[SET_NEURAL_TOKEN].name, token, true) != 0 ||
        setenv("TADPOLE_SUPERVISOR", strf("%d", (int)getpid()), true) != 0)
        return fail_errno(err, "Cannot set the servers' environment");
    return true;
}

static bool prepare(struct error *err)
{
    SCOPE;
    const char *defaults = install_shared("defaults", err);

    services_raise_descriptor_limit();
    if (!defaults || !services_check(err) || !nginx_pages(err) || !tls_check(err) ||
        !folder_claim(err) || !await_port(err) || !nginx_configure(err))
        return false;

    const char *token = folder_token(err);
    return token && store_prepare(defaults, token, err) && export_for_children(token, err) &&
           folder_publish(LAYOUT_URL, net_engine_url(), err);
}

static json_t *read_health(void)
{
    const struct client client = {.url = net_engine_url(), .timeout_ms = SECOND};
    struct error ignored;

    return client_get(&client, HEALTH_PATH, &ignored);
}

static bool is_ready(void)
{
    return json_bool(read_health(), "ready");
}

/* As one word for a shell. */
static const char *quoted(const char *text)
{
    struct buf word = BUF(MIB);

    if (!strpbrk(text, " \t\n!\"#$&'()*;<>?[\\]^`{|}~"))
        return text;
    for (; *text; text++)
        buf_puts(&word, *text == '\'' ? "'\\''" : text_copy(text, 1));
    return strf("'%s'", buf_finish(&word));
}

static const char *sign_in_advice(void)
{
    const struct client client = {net_engine_url(), setting_token(), .timeout_ms = 5 * SECOND};
    struct error err;
    const char *link = link_make(&client, &err);

    return link ? strf("Open the dashboard with this link. " LINK_TERMS
                       "; \"tadpole link\" prints another.\n  %s",
                       link)
                : strf("No sign-in link could be made. %s", err.detail);
}

static void announce(const char *token_setting, bool default_folder)
{
    SCOPE;
    const json_t *health = read_health();
    const char *token_file = folder_path(LAYOUT_TOKEN);
    const char *secure = net_tls_url() ? strf("and at %s\n", net_tls_url()) : "";

    say("Tadpole OS is running at %s\n%s\n%s\n", net_engine_url(), secure, sign_in_advice());
    if (token_setting)
        say("For the API, use the token that you set in %s:", token_setting);
    else
        say("For the API, use the token in %s:", token_file);
    say("  curl -H \"Authorization: Bearer %s\" %s/v1/agents",
        token_setting ? strf("$%s", token_setting) : strf("$(cat %s)", quoted(token_file)),
        net_engine_url());
    say("  %s send%s 1 \"Introduce your team.\"\n", quoted(program_invocation_name),
        default_folder ? "" : strf(" --data %s", quoted(setting_text(SET_DATA))));
    say("%s", show_model(health));
}

/* The setting that holds the token, or NULL if the data folder does. */
static const char *token_setting(void)
{
    if (setting_is_set(SET_NEURAL_ENGINE_ACCESS_TOKEN))
        return settings[SET_NEURAL_ENGINE_ACCESS_TOKEN].name;
    return setting_is_set(SET_NEURAL_TOKEN) ? settings[SET_NEURAL_TOKEN].name : NULL;
}

static int up(const struct args *args)
{
    const char *token_source = token_setting(); /* before the stored token joins the settings */
    struct error err;

    log_name("up");
    if (!prepare(&err))
        return command_failed(&err, EXIT_FAILURE);

    enum start_result result = supervisor_start(is_ready, &err);
    if (result == START_READY) {
        folder_reserve_room();
        announce(token_source, !json_get(args->flags, "data"));
        supervisor_hand_over();
        supervisor_run();
    }
    supervisor_stop();

    /* A script may have stopped reading once it had the address. */
    clearerr(stdout);
    return result == START_FAILED ? command_failed(&err, EXIT_FAILURE) : EXIT_SUCCESS;
}

const struct command command_up = {
    .name = "up",
    .summary = "Run the engine in the foreground.",
    .flags = FLAGS({"data", "DIR", "The data folder, made if need be. Otherwise ./data."},
                   {"port", "N", "The port to listen on.", "PORT"},
                   {"workers", "N", "How many worker processes to run.", "TADPOLE_WORKERS"}),
    .notes = "Ctrl-C lets calls in flight finish, and a second stops at once. Unfinished missions\n"
             "carry on at the next start.",
    .run = up,
};
