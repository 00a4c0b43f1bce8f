#include "cli/follow.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/progress.h"
#include "cli/show.h"
#include "lib/clock.h"
#include "lib/records.h"
#include "lib/text.h"

#define RETRY_US 200000

/* Long enough for an engine to drain, stop and start again. */
#define PATIENCE_MS (2 * MINUTE)

struct follower {
    const struct client *client;
    const char *path;
    struct progress progress;
    char last_id[64];
    char *ended; /* the mission as JSON text, on the heap, once it has ended */
    bool cancelled;
    int64_t lost_at; /* 0 while the engine answers */
};

static volatile sig_atomic_t interrupted;

static void on_interrupt(UNUSED int number)
{
    interrupted = 1;
}

bool follow_catch_interrupt(struct error *err)
{
    const struct sigaction once = {.sa_handler = on_interrupt,
                                   .sa_flags = SA_RESETHAND | SA_RESTART};

    return sigaction(SIGINT, &once, NULL) == 0 || fail_errno(err, "Cannot catch Ctrl-C");
}

bool follow_was_interrupted(void)
{
    return interrupted;
}

static bool must_cancel(const struct follower *follower)
{
    return interrupted && !follower->cancelled;
}

/* The journal does not hold them, and nobody should decide without seeing them. */
static void add_arguments(const struct follower *follower, json_t *question)
{
    struct error ignored;
    const char *id = text_url_encode(show_member(question, "approval"), "");
    const json_t *entry = client_get(follower->client, strf("/v1/oversight/%s", id), &ignored);

    PUT(question, "arguments", json_get(json_get(entry, "tool_call"), "params"));
}

static void on_event(void *context, const char *bytes, UNUSED size_t len)
{
    struct follower *follower = context;
    SCOPE;
    json_t *event = json_read_own(bytes);

    if (json_get(event, "id"))
        (void)snprintf(follower->last_id, sizeof follower->last_id, "%s", show_member(event, "id"));
    if (text_is(json_str(event, "kind"), "mission") && !follower->ended)
        follower->ended = xstrdup(json_text(json_get(event, "mission")));
    if (record_kind(event) == RECORD_APPROVAL_ASKED && !json_get(event, "inherited") &&
        !follower->progress.quiet)
        add_arguments(follower, event);
    progress_event(&follower->progress, event);
}

static bool is_wanted(void *context)
{
    struct follower *follower = context;

    progress_tick(&follower->progress);
    return !follower->ended && !must_cancel(follower);
}

static bool cancel(struct follower *follower, struct error *err)
{
    progress_remark(&follower->progress, "Cancelling the mission.");
    follower->cancelled = true;

    /* A conflict means that it ended first, and the stream will say how. */
    return client_post(follower->client, strf("%s/cancel", follower->path), NULL, NULL, err) ||
           err->kind == ERR_CONFLICT;
}

/* Whether to try again after the stream would not open. */
static bool keep_waiting(struct follower *follower, const struct error *err)
{
    if (err->kind != ERR_UNAVAILABLE)
        return false;
    if (!follower->lost_at) {
        follower->lost_at = clock_steady();
        if (!follower->progress.quiet)
            progress_remark(&follower->progress, "The engine is away. Waiting for it to return.");
    }
    return clock_steady() - follower->lost_at < PATIENCE_MS;
}

/* Reads the stream from where it last stopped, until it stops again. */
static bool resume(struct follower *follower, struct error *err)
{
    const struct listener listener = {on_event, is_wanted, follower};
    SCOPE;

    if (must_cancel(follower) && !cancel(follower, err))
        return false;
    if (client_listen(follower->client, strf("%s/events", follower->path),
                      text_or(follower->last_id, NULL), &listener, err))
        follower->lost_at = 0;
    else if (!must_cancel(follower) && !keep_waiting(follower, err))
        return false;
    if (is_wanted(follower))
        (void)usleep(RETRY_US);
    return true;
}

json_t *follow_mission(const struct client *client, const char *id, bool quiet, struct error *err)
{
    struct follower follower = {client, strf("/v1/missions/%s", text_url_encode(id, ""))};
    bool following = true;

    progress_open(&follower.progress, quiet);
    while (following && !follower.ended)
        following = resume(&follower, err);
    progress_close(&follower.progress);

    json_t *mission = json_read_own(follower.ended);
    free(follower.ended);
    if (!mission)
        fail(err, err->kind, "%s The mission may carry on: see \"tadpole missions %s\".",
             err->detail, id);
    return mission;
}
