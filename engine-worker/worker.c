#include "engine-worker/worker.h"

#include <stdatomic.h>

#include "engine-worker/driver.h"
#include "engine-worker/errands/errand.h"
#include "engine-worker/errands/probe.h"
#include "engine-worker/mcp/link.h"
#include "engine-worker/tools/act.h"
#include "lib/loop.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "lib/topics.h"

static struct {
    const char *id, *predecessor;
    struct bus *bus;
    struct timer *heartbeat, *poll, *drain_over;
    int64_t seen_fence;
    _Atomic int64_t may_act_until;
    bool draining, leaving;
} self;

bool worker_may_act(void)
{
    return clock_steady() < self.may_act_until;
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
    worker_send(OBJECT(KV("type", "heartbeat"),
                       KV("slots", self.draining ? 0 : setting_int(SET_WORKER_SLOTS)),
                       KV("sent", clock_steady()), KV("seen", self.seen_fence),
                       KV("runs", jobs_held()), KV("errands", errands_held()),
                       KV("replaces", self.predecessor), KV("leaving", self.leaving)));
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

void worker_note_drop(void)
{
    if (self.draining && !self.leaving && jobs_count() == 0)
        timer_after(self.drain_over, 0);
}

void worker_drain(void)
{
    if (self.draining)
        return;
    self.draining = true;
    timer_after(self.drain_over, setting_int(SET_DRAIN_SECS) * SECOND);
    send_heartbeat(NULL);
    worker_note_drop();
}

static void on_renewed(const json_t *message)
{
    self.predecessor = NULL;
    EACH (pair, json_get(message, "lost"))
        job_drop(json_integer_value(json_array_get(pair, 0)),
                 json_integer_value(json_array_get(pair, 1)));

    /* Counted from the sending, and ending a beat early: always before the keeper's own count. */
    self.may_act_until =
        max64(self.may_act_until, json_int(message, "sent") + lease_ms() - heartbeat_ms());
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
    if (text_is(type, "answer") || text_is(type, "page"))
        job_answer(message);
    else if (text_is(type, "grant"))
        job_start(message);
    else if (text_is(type, "lost"))
        job_drop(json_int(message, "run"), json_int(message, "fence"));
    else if (text_is(type, "renewed"))
        on_renewed(message);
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
}

void worker_start(const char *id, const char *predecessor)
{
    self.id = id;
    self.predecessor = predecessor;
    self.bus = bus_open(send_heartbeat, NULL);
    bus_listen(self.bus, strf(CHANNEL_WORKER, id), on_message);
    bus_listen(self.bus, CHANNEL_WORKERS, on_message);
    bus_listen(self.bus, CHANNEL_WATCH, on_message);
    self.heartbeat = timer_new(send_heartbeat, NULL);
    self.poll = timer_new(send_heartbeat, NULL);
    self.drain_over = timer_new(leave, NULL);
    timer_every(self.heartbeat, heartbeat_ms());
}

void worker_free(void)
{
    bus_close(self.bus);
    timer_free(self.heartbeat);
    timer_free(self.poll);
    timer_free(self.drain_over);
    topics_free();
}
