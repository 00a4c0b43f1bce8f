#include "engine-worker/worker.h"

#include <sysexits.h>
#include <unistd.h>

#include "engine-worker/driver.h"
#include "engine-worker/errands/errand.h"
#include "engine-worker/errands/probe.h"
#include "engine-worker/guest.h"
#include "engine-worker/live/session.h"
#include "engine-worker/mcp/link.h"
#include "engine-worker/tools/act.h"
#include "lib/log.h"
#include "lib/loop.h"
#include "lib/redis_address.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "lib/topics.h"

#define ASK_AGAIN_US 100000
#define BEATS_A_LEASE 6
#define UNANSWERED_MS (10 * SECOND)

/* timeout(1) and the like signal a process and then its group. That is one request, not two. */
#define ECHO_MS 20

static struct {
    const char *id, *predecessor, *public_key;
    char host[256];
    struct bus *bus;
    struct timer *heartbeat, *poll, *drain_over;
    int64_t seen_fence;
    _Atomic int64_t may_act_until;
    int64_t lease_ms; /* the keeper's, once it has answered */
    int64_t answered_at, dialled_at, drain_asked_at;
    bool joined, missed, draining, leaving;
    int status;
} self;

bool worker_may_act(void)
{
    return clock_steady() < self.may_act_until && !guest_lost_folder();
}

/* The loop stops the work of a lost lease before it lets the rest go on: hence the order. */
bool worker_wait_to_act(const atomic_bool *stopped)
{
    while (!worker_may_act() && !*stopped)
        (void)usleep(ASK_AGAIN_US);
    return !*stopped;
}

bool worker_is_draining(void)
{
    return self.draining;
}

struct bus *worker_bus(void)
{
    return self.bus;
}

const char *worker_id(void)
{
    return self.id;
}

void worker_send(json_t *message)
{
    PUT(message, "worker", self.id);
    bus_send(self.bus, CHANNEL_KEEPER, message);
}

static void send_heartbeat(UNUSED void *context)
{
    worker_send(OBJECT(
        KV("type", "heartbeat"), KV("slots", self.draining ? 0 : setting_int(SET_WORKER_SLOTS)),
        KV("sent", clock_steady()), KV("seen", self.seen_fence), KV("runs", jobs_held()),
        KV("errands", errands_held()), KV("replaces", self.predecessor),
        KV("leaving", self.leaving), KV("version", TADPOLE_VERSION), KV("key", self.public_key),
        KV("host", self.host), KV("guest", guest_is_one()),
        KV("joining", json_boolean(!self.joined))));
    jobs_resend();
}

static void leave(UNUSED void *context)
{
    self.leaving = true;
    self.may_act_until = 0;
    jobs_drop_all();
    errands_drop_all();
    send_heartbeat(NULL);
    loop_stop();
}

static void give_up(const char *what, const char *why)
{
    log_error("%s %s", what, why);
    self.status = EX_CONFIG;
    leave(NULL);
}

/* Its own Redis and keeper are the supervisor's to watch. Another's may hide behind a tunnel. */
static void mind_the_line(void)
{
    int64_t now = clock_steady();

    if (redis_address()->own ||
        now - max64(self.answered_at, self.dialled_at) < max64(self.lease_ms, UNANSWERED_MS))
        return;
    if (!self.missed)
        log_warn("No engine answers through Redis at %s. Waiting for one.", redis_address()->shown);
    self.missed = true;
    self.dialled_at = now;
    bus_redial(self.bus);
}

static void on_beat(UNUSED void *context)
{
    const char *lost = guest_lost_folder();

    if (self.leaving)
        return;
    if (lost) {
        give_up(strf("The shared folder \"%s\" has gone.", lost),
                "Mount it, and start this worker again.");
    } else if (guest_is_one() && !self.joined && bus_is_refused(self.bus)) {
        give_up("This worker cannot join,", "since Redis refuses it.");
    } else {
        mind_the_line();
        send_heartbeat(NULL);
    }
}

void worker_note_drop(void)
{
    if (self.draining && !self.leaving && jobs_count() == 0)
        timer_after(self.drain_over, 0);
}

void worker_drain(void)
{
    if (self.draining && guest_is_one() && clock_steady() - self.drain_asked_at > ECHO_MS)
        timer_after(self.drain_over, 0);
    if (self.draining)
        return;
    if (guest_is_one())
        log_info("Leaving, once the calls in flight have ended.");
    self.drain_asked_at = clock_steady();
    self.draining = true;
    timer_after(self.drain_over, setting_int(SET_DRAIN_SECS) * SECOND);
    send_heartbeat(NULL);
    worker_note_drop();
}

/* False if it cannot work on the engine's terms. */
static bool take_terms(const json_t *message)
{
    int64_t lease = json_int(message, "lease");
    struct error err;

    if (lease < SECOND) {
        give_up("The engine is older than this worker.", "Install the same version on both hosts.");
        return false;
    }
    if (!self.joined && !guest_accept(json_get(message, "terms"), &err)) {
        give_up("The engine's settings cannot be used.", err.detail);
        return false;
    }
    if (self.missed || (guest_is_one() && !self.joined))
        log_info("Joined the engine as %s.", self.id);
    if (lease != self.lease_ms)
        timer_every(self.heartbeat, lease / BEATS_A_LEASE);
    guest_tidy();
    self.lease_ms = lease;
    self.answered_at = clock_steady();
    self.joined = true;
    self.missed = false;
    return true;
}

static void on_renewed(const json_t *message)
{
    if (!take_terms(message))
        return;
    self.predecessor = NULL;
    EACH (pair, json_get(message, "lost"))
        job_drop(json_integer_value(json_array_get(pair, 0)),
                 json_integer_value(json_array_get(pair, 1)));

    /* Counted from the sending, and ending a beat early: always before the keeper's own count. */
    self.may_act_until = max64(self.may_act_until, json_int(message, "sent") + self.lease_ms -
                                                       self.lease_ms / BEATS_A_LEASE);
    jobs_resume(json_get(message, "mail"));
    acts_note_privacy(json_get(message, "private"));
    mcp_links_review(json_get(message, "mcp"), json_get(message, "private"));
    errands_resume();
}

static void on_message(UNUSED void *context, json_t *message)
{
    const char *type = json_str(message, "type");

    if (self.leaving)
        return;
    self.seen_fence = max64(self.seen_fence, json_int(message, "fence"));
    if (!self.joined &&
        (text_is(type, "grant") || text_is(type, "errand") || text_is(type, "probe")))
        return; /* its terms were lost on the way; the keeper will send these again */
    if (text_is(type, "answer") || text_is(type, "page"))
        job_answer(message);
    else if (text_is(type, "grant"))
        job_start(message);
    else if (text_is(type, "lost"))
        job_drop(json_int(message, "run"), json_int(message, "fence"));
    else if (text_is(type, "renewed"))
        on_renewed(message);
    else if (text_is(type, "refused"))
        give_up("The engine refuses this worker.", text_or(json_str(message, "reason"), ""));
    else if (text_is(type, "drain") && !self.draining)
        worker_drain();
    else if (text_is(type, "poll"))
        timer_soon(self.poll);
    else if (text_is(type, "watch"))
        topics_note(message);
    else if (text_is(type, "probe"))
        probe_start(message);
    else if (text_is(type, "errand"))
        errand_take(message);
    else if (text_is(type, "errand_answer"))
        errand_answer(message);
    else if (text_is(type, "errand_stop"))
        errand_stop(message);
    else if (text_is(type, "said"))
        live_hear(message);
}

void worker_start(const char *id, const char *predecessor, const char *public_key)
{
    (void)gethostname(self.host, sizeof self.host - 1);
    self.public_key = public_key;
    self.lease_ms = lease_ms();
    self.dialled_at = clock_steady();
    self.id = id;
    self.predecessor = predecessor;
    self.bus = bus_open(send_heartbeat, NULL);
    bus_listen(self.bus, strf(CHANNEL_WORKER, id), on_message);
    bus_listen(self.bus, CHANNEL_WORKERS, on_message);
    bus_listen(self.bus, CHANNEL_WATCH, on_message);
    self.heartbeat = timer_new(on_beat, NULL);
    self.poll = timer_new(send_heartbeat, NULL);
    self.drain_over = timer_new(leave, NULL);
    timer_every(self.heartbeat, heartbeat_ms());
}

int worker_free(void)
{
    guest_tidy();
    bus_close(self.bus);
    timer_free(self.heartbeat);
    timer_free(self.poll);
    timer_free(self.drain_over);
    topics_free();
    return self.status;
}
