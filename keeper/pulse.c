#include "keeper/pulse.h"

#include <stdlib.h>
#include <sys/sysinfo.h>
#include <utlist.h>

#include "keeper/discovery.h"
#include "keeper/events.h"
#include "keeper/spans.h"
#include "keeper/workers.h"
#include "lib/loop.h"
#include "lib/pack.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "lib/topics.h"
#include "sql/store/routes.h"
#include "sql/store/swarm.h"

#define PULSE_MS 100
#define PULSE_TAG "\x02"
#define GIB (1024.0 * MIB)

enum node_status { NODE_IDLE, NODE_BUSY, NODE_ERROR, NODE_DEGRADED, NODE_MISSION };

static struct timer *pulse_timer, *health_timer;
static bool pulse_on, health_on;
static bool degraded;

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

static json_t *node(const char *id, enum node_status status, int64_t battery)
{
    return OBJECT(KV("id", id), KV("x", 0.0), KV("y", 0.0), KV("status", (int)status),
                  KV("battery", battery), KV("signal", 100), KV("progress", 0.0));
}

/* 100 while a worker's heartbeats are on time, falling to 10 as its leases run out. */
static int64_t signal_of(const struct keeper *keeper, const char *id)
{
    const struct worker *worker;

    LL_FOREACH (keeper->workers, worker)
        if (text_is(worker->id, id))
            return max64(
                10,
                min64(100, 100 - 100 * (clock_steady() - worker->silent_since - heartbeat_ms()) /
                                     lease_ms()));
    return 10;
}

static enum node_status status_of(const json_t *agent)
{
    const char *status = json_str(agent, "status");

    if (text_is(status, "suspended"))
        return NODE_DEGRADED;
    if (!text_is(status, "idle"))
        return NODE_BUSY;
    return json_int(agent, "failure_count") > 0 ? NODE_ERROR : degraded ? NODE_DEGRADED : NODE_IDLE;
}

static json_t *graph(struct keeper *keeper)
{
    json_t *nodes = json_object();
    json_t *edges = json_object();

    EACH (agent, swarm_agents(keeper->db))
        PUT(nodes, json_str(agent, "id"),
            node(json_str(agent, "id"), status_of(agent), json_int(agent, "battery")));
    EACH (run, swarm_runs(keeper->db)) {
        const char *id = json_str(run, "node");
        const char *above = json_str(run, "parent_node");

        if (text_is(above, json_str(run, "mission_id")))
            PUT(nodes, above, node(above, NODE_MISSION, json_int(run, "battery")));
        if (!json_get(nodes, id))
            PUT(nodes, id,
                node(id, NODE_BUSY,
                     json_int(json_get(nodes, json_str(run, "payer_id")), "battery")));
        if (json_get(run, "worker"))
            PUT(json_get(nodes, id), "signal", signal_of(keeper, json_str(run, "worker")));
        PUT(edges, strf("%s\n%s", above, id), OBJECT(KV("source", above), KV("target", id)));
    }
    return OBJECT(KV("timestamp", clock_now()), KV("nodes", json_values(nodes)),
                  KV("edges", json_values(edges)));
}

static void send_pulse(void *context)
{
    struct keeper *keeper = context;
    struct buf frame = BUF(32 * MIB);
    struct error err;

    pulse_on = topic_watched(TOPIC_PULSE);
    if (!pulse_on) {
        timer_cancel(pulse_timer);
        return;
    }
    db_begin_read(keeper->db);
    buf_puts(&frame, PULSE_TAG);
    pack_json(&frame, graph(keeper));
    if (db_commit(keeper->db, &err) && !frame.full)
        topic_publish(keeper->bus, TOPIC_PULSE, FRAME_BINARY, frame.data, frame.len);
    buf_free(&frame);
}

static void send_health(void *context)
{
    struct keeper *keeper = context;
    struct sysinfo machine = {0};
    struct error err;

    health_on = topic_watched(TOPIC_EVENTS);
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
    event_send(keeper, "engine:health",
               OBJECT(KV("uptime", (clock_steady() - keeper->started_at) / SECOND),
                      KV("agentCount", json_get(swarm, "agents")),
                      KV("activeAgents", json_get(swarm, "active_agents")),
                      KV("maxDepth", json_get(swarm, "max_depth")), KV("tpm", tokens_a_minute()),
                      KV("recruitCount", json_get(swarm, "recruits")),
                      KV("cpu", load < 1 ? load * 100 : 100.0),
                      KV("memory", (double)(machine.totalram - machine.freeram) * unit),
                      KV("maxMemory", (double)machine.totalram * unit),
                      KV("latency", keeper->turn_ms), KV("timestamp", json_time(clock_now())),
                      KV("initialization", discovery_has_settled() ? "ready" : "starting"),
                      KV("degraded", degraded)));
    event_send(keeper, "telemetry:metrics", OBJECT(KV("metrics", spans_tool_latency())));
}

void pulse_wake(void)
{
    if (!health_on && topic_watched(TOPIC_EVENTS))
        timer_soon(health_timer);
    if (!pulse_on && topic_watched(TOPIC_PULSE)) {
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
    timer_free(pulse_timer);
    timer_free(health_timer);
}
