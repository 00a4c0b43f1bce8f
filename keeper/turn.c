#include <stdlib.h>
#include <utlist.h>

#include "keeper/append.h"
#include "keeper/callers.h"
#include "keeper/counters.h"
#include "keeper/discovery.h"
#include "keeper/dispatch.h"
#include "keeper/erasing.h"
#include "keeper/errands.h"
#include "keeper/evals.h"
#include "keeper/events.h"
#include "keeper/export.h"
#include "keeper/indexing.h"
#include "keeper/jobs.h"
#include "keeper/keeper.h"
#include "keeper/lessons.h"
#include "keeper/listeners.h"
#include "keeper/lookups.h"
#include "keeper/mcp.h"
#include "keeper/mesh.h"
#include "keeper/replays.h"
#include "keeper/signer.h"
#include "keeper/workers.h"
#include "lib/clock.h"
#include "lib/log.h"
#include "lib/loop.h"
#include "lib/pack.h"
#include "lib/text.h"
#include "sql/store/accounts.h"
#include "sql/store/approvals.h"
#include "sql/store/budgets.h"
#include "sql/store/embedder.h"
#include "sql/store/leases.h"
#include "sql/store/missions.h"
#include "sql/store/rates.h"
#include "sql/store/sources.h"

#define MOST_BATCH 256

/* In a burst of requests, each would otherwise cost a commit of its own here too. */
#define NUDGE_REST_MS 10
#define COMPLAIN_EVERY_MS (10 * SECOND)

typedef void handler_fn(struct keeper *keeper, const json_t *message);

/* In the order of their place in a turn. Messages of one type keep the order they came in. */
static const struct {
    const char *type;
    handler_fn *handle;
} handlers[] = {
    {"heartbeat", workers_heartbeat},
    {"echo", workers_echo},
    {"append", append_commit},
    {"read", append_read},
    {"models", discovery_note},
    {"deserted", replays_deserted},
    {"mcp_news", mcp_take_news},
    {"heartbeat", errands_heartbeat},
    {"errand_report", errands_report},
    {"replay", callers_renew},
    {"echo", callers_expire},
    {"searched", lookups_answer},
    {"nudge", evals_heed},
    {"echo", evals_heed},
    {"nudge", mesh_heed},
    {"echo", mesh_heed},
    {"nudge", erasing_heed},
    {"echo", erasing_heed},
};

static struct arena inbox_memory;
static json_t *inbox;
static struct timer *next_turn, *due_turn;
static bool urgent; /* a turn has been asked for that must not wait */
static int64_t turned_at;

/* Packed at once, so that whatever made it can be freed. */
struct letter {
    char *channel;
    struct buf message;
    struct letter *prev, *next;
};

void turn_tell(struct keeper *keeper, const char *worker, const json_t *message)
{
    struct letter *letter = xalloc(sizeof *letter);

    *letter = (struct letter){xstrdup(strf(CHANNEL_WORKER, worker)), BUF(MOST_MESSAGE_BYTES)};
    pack_json(&letter->message, message);
    DL_APPEND(keeper->outbox, letter);
}

static void empty_outbox(struct keeper *keeper, bool send)
{
    while (keeper->outbox) {
        struct letter *letter = keeper->outbox;

        keeper->outbox = letter->next;
        if (send)
            bus_send_packed(keeper->bus, letter->channel, &letter->message);
        buf_free(&letter->message);
        free(letter->channel);
        free(letter);
    }
}

/* A scope for each message keeps using the same few pages, which stay in the processor's cache. */
static void handle(struct keeper *keeper, size_t kind, const json_t *message)
{
    SCOPE;

    handlers[kind].handle(keeper, message);
}

/* While memory has nothing to do, this is one statement. */
static void tend_memory(struct keeper *keeper)
{
    const json_t *pulse = embedder_pulse(keeper->db);

    if (json_int(pulse, "lookups"))
        lookups_step(keeper);
    indexing_step(keeper->db, pulse);
}

/* Returns the approvals to announce as expired, once that has committed. */
static const json_t *start_what_is_due(struct keeper *keeper)
{
    workers_take_back(keeper);
    leases_act_on_due(keeper->db);
    missions_end_overdue(keeper->db);

    const json_t *expired = approvals_expire_due(keeper->db);
    rates_wake(keeper->db);
    budget_wake(keeper->db);
    lessons_step(keeper);
    jobs_step(keeper);
    evals_step(keeper);
    tend_memory(keeper);
    if (sources_attend(keeper->db))
        turn_soon();
    export_step(keeper->db);
    mesh_step(keeper);
    errands_step(keeper);
    if (discovery_step(keeper))
        dispatch(keeper);
    return expired;
}

static void complain(const struct error *err)
{
    static int64_t quiet_until;

    if (clock_steady() >= quiet_until) {
        log_error("%s", err->detail);
        quiet_until = clock_steady() + COMPLAIN_EVERY_MS;
    }
}

/* One transaction over messages[from..to), and what is due if `due`. */
static bool transact(struct keeper *keeper, const json_t *messages, size_t from, size_t to,
                     bool due)
{
    struct error err;
    SCOPE;

    const char **types = scope_alloc((to - from + 1) * sizeof *types);
    for (size_t i = from; i < to; i++)
        types[i - from] = text_or(json_str(json_array_get(messages, i), "type"), "");

    db_begin(keeper->db);
    accounts_reset_due(keeper->db);
    for (size_t kind = 0; kind < COUNT(handlers); kind++)
        for (size_t i = from; i < to; i++)
            if (*types[i - from] == *handlers[kind].type &&
                text_is(types[i - from], handlers[kind].type))
                handle(keeper, kind, json_array_get(messages, i));

    const json_t *expired = due ? start_what_is_due(keeper) : NULL;
    int64_t next_due = due ? leases_next_due(keeper->db) : 0;
    bool committed = db_commit(keeper->db, &err);
    if (!committed)
        complain(&err);
    counters_settle(committed);
    empty_outbox(keeper, committed);
    EACH (id, committed ? expired : NULL)
        event_expired(keeper, NULL, id);
    if (db_take_worker_alert(keeper->db) && committed)
        workers_poll(keeper);
    if (next_due && committed)
        timer_after(due_turn, max64(next_due - clock_now(), 1));
    if (due) {
        jobs_follow_up(keeper, committed);
        lessons_follow_up(keeper, committed);
        mesh_follow_up(keeper, committed);
    }
    return committed;
}

static void take_turn(void *context)
{
    struct keeper *keeper = context;
    size_t count = json_array_size(inbox);
    int64_t began = clock_steady();

    urgent = false;
    turned_at = began;
    timer_cancel(next_turn);
    bool committed = transact(keeper, inbox, 0, count, true);

    /* One message that cannot be stored must not hold up the others; its sender will try again. */
    for (size_t i = 0; !committed && i < count; i++)
        (void)transact(keeper, inbox, i, i + 1, false);
    if (!committed && count > 0)
        (void)transact(keeper, inbox, 0, 0, true);
    bus_flush(keeper->bus);
    keeper->turn_ms = clock_steady() - began;
    counters_note_turn(keeper->turn_ms);

    signer_note_turn();
    workers_report(keeper);
    listeners_follow_up(keeper, inbox);
    events_publish(keeper);
    EACH (message, inbox)
        if (text_is(json_str(message, "type"), "replay"))
            replays_answer(keeper, message);
    inbox = NULL;
    arena_free(&inbox_memory);
    lookups_launch(keeper);

    struct error err;
    if (!db_check(keeper->db, &err))
        complain(&err);
}

void turn_soon(void)
{
    urgent = true;
    timer_after(next_turn, 0);
}

void turn_leave(const json_t *message)
{
    scope_enter(&inbox_memory);
    if (!inbox)
        inbox = json_array();
    PUSH(inbox, json_deep_copy(message));
    scope_leave(&inbox_memory);
    turn_soon();
}

static void on_messages(void *context, UNUSED const char *channel, const char *bytes, size_t len)
{
    scope_enter(&inbox_memory);
    if (!inbox)
        inbox = json_array();
    json_t *messages = unpack_json(bytes, len);
    EACH (message, messages)
        PUSH(inbox, message);
    scope_leave(&inbox_memory);

    if (!messages)
        log_warn("ignored a broken message");
    if (json_array_size(inbox) >= MOST_BATCH)
        take_turn(context);
    else if (urgent || json_array_size(messages) > 1 ||
             !text_is(json_str(json_array_get(messages, 0), "type"), "nudge"))
        turn_soon();
    else
        timer_after(next_turn, turned_at + NUDGE_REST_MS - clock_steady());
}

void turns_start(struct keeper *keeper)
{
    next_turn = timer_new(take_turn, keeper);
    due_turn = timer_new(take_turn, keeper);
    bus_listen_prefix(keeper->bus, CHANNEL_KEEPER, on_messages);
}

void turns_stop(void)
{
    timer_free(next_turn);
    timer_free(due_turn);
    jobs_stop();
    mesh_stop();
    erasing_stop();
    callers_free();
    arena_free(&inbox_memory);
}
