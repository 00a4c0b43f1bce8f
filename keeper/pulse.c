#include "keeper/pulse.h"

#include <stdlib.h>
#include <sys/sysinfo.h>

#include "keeper/discovery.h"
#include "keeper/events.h"
#include "keeper/spans.h"

#include "keeper/listeners.h"
#include "keeper/pulse_frame.h"
#include "lib/loop.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "lib/topics.h"
#include "sql/store/routes.h"
#include "sql/store/swarm.h"

#define PULSE_MS 100
#define PULSE_TAG "\x02"
#define GIB (1024.0 * MIB)

static struct timer *pulse_timer, *health_timer;
static bool pulse_on, health_on;
static bool degraded;
static struct swarm drawn;
static int64_t pulse_micros; /* how long the last one took to build */

static struct {
    int64_t second, tokens;
} recent[60];

void pulse_count_tokens(int64_t tokens)
{
    int64_t second = clock_steady() / SECOND;
    size_t at = (size_t)second % COUNT(recent);

    recent[at].tokens = tokens + (recent[at].second == second ? recent[at].tokens : 0);
    recent[at].second = second;
}

static int64_t tokens_a_minute(void)
{
    int64_t total = 0;

    for (size_t i = 0; i < COUNT(recent); i++)
        if (clock_steady() / SECOND - recent[i].second < (int64_t)COUNT(recent))
            total += recent[i].tokens;
    return total;
}

static void draw(struct keeper *keeper, const char *topic, struct swarm *swarm)
{
    struct buf frame = BUF(32 * MIB);
    struct error err;

    db_begin_read(keeper->db);
    buf_puts(&frame, PULSE_TAG);
    swarm_refresh(keeper->db, swarm);
    pulse_frame(keeper, swarm, degraded, &frame);
    if (db_commit(keeper->db, &err) && !frame.full)
        topic_publish(keeper->bus, topic, FRAME_BINARY, frame.data, frame.len);
    buf_free(&frame);
}

static void send_pulse(void *context)
{
    int64_t began = clock_steady_micros();

    if (topic_watched(TOPIC_PULSE))
        draw(context, TOPIC_PULSE, &drawn);
    else
        swarm_free(&drawn);
    listeners_pulse(context, draw);
    pulse_on = listeners_want_pulse();
    if (pulse_on)
        pulse_micros = clock_steady_micros() - began;
    else
        timer_cancel(pulse_timer);
}

static void send_health(void *context)
{
    struct keeper *keeper = context;
    struct sysinfo machine = {0};
    struct error err;

    health_on = listeners_want_events();
    if (!health_on) {
        timer_cancel(health_timer);
        return;
    }
    timer_every(health_timer, setting_int(SET_HEARTBEAT_INTERVAL) * SECOND);
    degraded = !route_resolve(keeper->db, NULL, &err);

    json_t *swarm = swarm_figures(keeper->db);
    if (!db_check(keeper->db, &err) || sysinfo(&machine) != 0)
        return;
    double load = (double)machine.loads[0] / (1 << SI_LOAD_SHIFT) / get_nprocs();
    double unit = machine.mem_unit / GIB;
    event_send_all(
        keeper, "engine:health",
        OBJECT(KV("uptime", (clock_steady() - keeper->started_at) / SECOND),
               KV("agentCount", json_get(swarm, "agents")),
               KV("activeAgents", json_get(swarm, "active_agents")),
               KV("maxDepth", json_get(swarm, "max_depth")), KV("tpm", tokens_a_minute()),
               KV("recruitCount", json_get(swarm, "recruits")),
               KV("cpu", load < 1 ? load * 100 : 100.0),
               KV("memory", (double)(machine.totalram - machine.freeram) * unit),
               KV("maxMemory", (double)machine.totalram * unit), KV("latency", keeper->turn_ms),
               KV("pulse_ms", (double)pulse_micros / 1000), KV("timestamp", json_time(clock_now())),
               KV("initialization", discovery_has_settled() ? "ready" : "starting"),
               KV("degraded", degraded)));
    event_send_all(keeper, "telemetry:metrics", OBJECT(KV("metrics", spans_tool_latency())));
}

void pulse_wake(void)
{
    if (!health_on && listeners_want_events())
        timer_soon(health_timer);
    if (!pulse_on && listeners_want_pulse()) {
        pulse_on = true;
        timer_every(pulse_timer, PULSE_MS);
    }
}

void pulse_start(struct keeper *keeper)
{
    pulse_timer = timer_new(send_pulse, keeper);
    health_timer = timer_new(send_health, keeper);
}

void pulse_stop(void)
{
    swarm_free(&drawn);
    timer_free(pulse_timer);
    timer_free(health_timer);
}
