#include "keeper/workers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

#include "keeper/admission.h"
#include "keeper/counters.h"
#include "keeper/discovery.h"
#include "lib/clock.h"
#include "lib/log.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/errands.h"
#include "sql/store/leases.h"
#include "sql/store/mcp_servers.h"
#include "sql/store/meta.h"
#include "sql/store/privacy.h"

#define STATUS_EXPIRY_SECS 3
#define MOST_HOST 64

static int64_t last_echo_at;
static int64_t reported = -1; /* the figures last put in KEY_STATUS, as one number */

static struct worker *find(const struct keeper *keeper, const char *id)
{
    struct worker *worker;

    LL_FOREACH (keeper->workers, worker)
        if (text_is(worker->id, id))
            return worker;
    return NULL;
}

static struct worker *find_or_add(struct keeper *keeper, const char *id)
{
    struct worker *worker = find(keeper, id);

    if (worker)
        return worker;
    worker = xalloc(sizeof *worker);
    worker->id = xstrdup(id);
    worker->silent_since = clock_steady();
    LL_APPEND(keeper->workers, worker);
    return worker;
}

static void forget(struct keeper *keeper, struct worker *worker)
{
    LL_DELETE(keeper->workers, worker);
    free(worker->id);
    free(worker->host);
    free(worker);
}

bool worker_is_available(const struct worker *worker)
{
    return worker->state == WORKER_ALIVE && worker->slots > 0 &&
           clock_steady() - worker->heard_at < lease_ms() / 2;
}

bool worker_runs_errands(const struct keeper *keeper, const struct worker *worker)
{
    for (const struct worker *other = keeper->workers; worker->guest && other; other = other->next)
        if (!other->guest && worker_is_available(other))
            return false;
    return worker_is_available(worker);
}

static const char *lease_key(int64_t run, int64_t fence)
{
    return strf("%" PRId64 "/%" PRId64, run, fence);
}

/* Compares the worker's list with the store's. Returns the pairs that it holds in vain. */
static json_t *reconcile(struct keeper *keeper, const json_t *heartbeat, json_t *with_mail)
{
    json_t *listed = json_object();
    json_t *lost = json_array();
    const char *key;
    json_t *pair;

    EACH (held, json_get(heartbeat, "runs"))
        PUT(listed,
            lease_key(json_integer_value(json_array_get(held, 0)),
                      json_integer_value(json_array_get(held, 1))),
            held);
    EACH (lease, leases_of(keeper->db, json_str(heartbeat, "worker"))) {
        int64_t run = json_int(lease, "run");
        int64_t fence = json_int(lease, "fence");

        if (json_object_del(listed, lease_key(run, fence)) == 0) {
            if (json_bool(lease, "has_mail"))
                PUSH(with_mail, run);
        } else if (fence <= json_int(heartbeat, "seen")) {
            /* It has heard of later fences, and messages keep their order: this grant was lost. */
            lease_revoke(keeper->db, run, false);
        }
    }
    json_object_foreach (listed, key, pair)
        PUSH(lost, pair);
    return lost;
}

/* NULL if it is turned away. Any leases that it has then lapse, as a silent worker's do. */
static struct worker *admit(struct keeper *keeper, const json_t *heartbeat)
{
    const char *id = json_str(heartbeat, "worker");
    struct worker *worker = id ? find(keeper, id) : NULL;

    if (worker && worker->host)
        return worker;
    if (!id || !admission_allows(keeper, heartbeat))
        return NULL;
    worker = find_or_add(keeper, id);
    worker->host = xstrdup(text_clip(text_or(json_str(heartbeat, "host"), ""), MOST_HOST));
    worker->guest = json_bool(heartbeat, "guest");
    worker->joined_at = clock_now();
    if (worker->guest)
        log_info("worker %s on %s has joined", id, worker->host);
    return worker;
}

void workers_heartbeat(struct keeper *keeper, const json_t *message)
{
    const char *id = json_str(message, "worker");
    const char *predecessor = json_str(message, "replaces");
    struct worker *worker = admit(keeper, message);

    if (!worker)
        return;
    worker->slots = json_int(message, "slots");
    worker->runs = (int64_t)json_array_size(json_get(message, "runs"));
    worker->heard_at = worker->silent_since = clock_steady();
    worker->state = json_bool(message, "leaving") ? WORKER_LEFT : WORKER_ALIVE;
    worker->mourned = false;
    if (predecessor && find_or_add(keeper, predecessor)->state == WORKER_ALIVE)
        find_or_add(keeper, predecessor)->state = WORKER_DIED;

    json_t *with_mail = json_array();
    json_t *lost = reconcile(keeper, message, with_mail);
    const json_t *terms = worker->guest && json_bool(message, "joining") ? admission_terms() : NULL;
    turn_tell(keeper, id,
              OBJECT(KV("type", "renewed"), KV("sent", json_int(message, "sent")),
                     KV("fence", meta_int(keeper->db, META_FENCE)), KV("lost", lost),
                     KV("mail", with_mail), KV("private", privacy_extent(keeper->db)),
                     KV("mcp", mcp_servers_revisions(keeper->db)), KV("lease", lease_ms()),
                     KV("terms", terms)));
}

void workers_echo(struct keeper *keeper, const json_t *message)
{
    int64_t sent = json_int(message, "sent");
    bool was_deaf = clock_steady() - last_echo_at > lease_ms() / 2;
    struct worker *worker;

    last_echo_at = clock_steady();

    /* Every time, so that no failed turn can leave a lease with nobody watching its holder. */
    EACH (id, leases_workers(keeper->db))
        find_or_add(keeper, json_string_value(id));
    EACH (id, errands_workers(keeper->db))
        find_or_add(keeper, json_string_value(id));
    LL_FOREACH (keeper->workers, worker) {
        if (was_deaf)
            worker->silent_since = clock_steady();
        else if (worker->state == WORKER_ALIVE && sent - worker->silent_since > lease_ms())
            worker->state = worker->heard_at ? WORKER_DIED : WORKER_LEFT;
    }
}

void workers_take_back(struct keeper *keeper)
{
    struct worker *worker;
    struct worker *next;

    LL_FOREACH_SAFE (keeper->workers, worker, next) {
        if (worker->state == WORKER_ALIVE)
            continue;

        errands_take_back(keeper->db, worker->id);

        /* It is forgotten only by a later turn, which shows that this one committed. */
        json_t *leases = leases_of(keeper->db, worker->id);
        EACH (lease, leases)
            lease_revoke(keeper->db, json_int(lease, "run"), worker->state == WORKER_DIED);
        if (json_array_size(leases) > 0 && !worker->mourned)
            log_warn("worker %s is gone; moving its %zu runs", worker->id, json_array_size(leases));
        else if (worker->guest && !worker->mourned)
            log_info("worker %s has %s", worker->id,
                     worker->state == WORKER_DIED ? "gone silent" : "left");
        if (worker->state == WORKER_DIED && !worker->mourned)
            counters_note_death();
        worker->mourned = true;
        if (json_array_size(leases) == 0 && db_is_sound(keeper->db))
            forget(keeper, worker);
    }
}

/* One that is leaving offers no slots. */
static json_t *describe(const struct worker *worker)
{
    const char *state = worker_is_available(worker) ? "ready"
                        : worker->slots             ? "silent"
                                                    : "leaving";
    json_t *view = OBJECT(KV("id", worker->id), KV("runs", worker->runs), KV("host", worker->host),
                          KV("guest", worker->guest), KV("state", state),
                          KV("joined_at", json_time(worker->joined_at)));

    if (worker->slots)
        PUT(view, "slots", worker->slots);
    return view;
}

void workers_report(struct keeper *keeper)
{
    static bool all_have_come;
    const struct worker *worker;
    int64_t expected = setting_int(SET_WORKERS);
    int64_t count = 0;

    LL_FOREACH (keeper->workers, worker)
        count += worker_is_available(worker);
    all_have_come = all_have_come || count >= expected;

    bool ready = expected == 0 || (all_have_come && count > 0 && discovery_has_settled());
    if (reported == count * 2 + ready)
        return;
    reported = count * 2 + ready;

    json_t *list = json_array();
    json_t *departing = json_array();
    LL_FOREACH (keeper->workers, worker)
        if (worker->host && worker->state == WORKER_ALIVE)
            PUSH(worker_is_available(worker) ? list : departing, describe(worker));
    bus_set(keeper->bus, KEY_STATUS,
            json_text(OBJECT(KV("ready", ready), KV("workers", count), KV("worker_list", list),
                             KV("departing", departing), KV("refused", admission_refusals()),
                             KV("counters", counters_report()))),
            STATUS_EXPIRY_SECS + (int)(heartbeat_ms() / SECOND));
}

void workers_tick(struct keeper *keeper)
{
    reported = -1;
    workers_report(keeper);
    bus_send(keeper->bus, CHANNEL_KEEPER, OBJECT(KV("type", "echo"), KV("sent", clock_steady())));
}

void workers_poll(struct keeper *keeper)
{
    bus_send(keeper->bus, CHANNEL_WORKERS, OBJECT(KV("type", "poll")));
}

void workers_free(struct keeper *keeper)
{
    while (keeper->workers)
        forget(keeper, keeper->workers);
}
