#include "keeper/pulse_frame.h"

#include <msgpack.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <utlist.h>

#include "keeper/workers.h"
#include "lib/clock.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/swarm.h"

#define FULL 100

enum node_status { NODE_IDLE, NODE_BUSY, NODE_ERROR, NODE_DEGRADED, NODE_MISSION };

struct agent {
    const struct swarm_agent *row;
    bool busy;
    int64_t signal;
    UT_hash_handle hh;
};

/* The items of an array whose length is not yet known. */
struct items {
    struct buf bytes;
    size_t count;
};

struct frame {
    struct agent *agents;
    struct items nodes, edges;
    json_t *linked; /* the edges between agents so far, which several runs may share */
};

static int write_to_buf(void *buf, const char *bytes, size_t len)
{
    buf_add(buf, bytes, len);
    return 0; /* the buffer remembers a failure, so the packer's results need no checks */
}

static void pack_text(msgpack_packer *packer, const char *text)
{
    (void)msgpack_pack_str(packer, strlen(text));
    (void)msgpack_pack_str_body(packer, text, strlen(text));
}

/* The keys and the zeroes never change, so they are written ready packed. */
#define PACKED(buf, literal) buf_add(buf, literal, sizeof(literal) - 1)
#define ZERO "\xca\0\0\0\0"

static void add_node(struct items *nodes, const char *id, enum node_status status, int64_t battery,
                     int64_t signal)
{
    msgpack_packer packer = {&nodes->bytes, write_to_buf};

    PACKED(&nodes->bytes, "\x87\xa2id");
    pack_text(&packer, id);
    PACKED(&nodes->bytes, "\xa1x" ZERO "\xa1y" ZERO "\xa6status");
    (void)msgpack_pack_int(&packer, (int)status);
    PACKED(&nodes->bytes, "\xa7"
                          "battery");
    (void)msgpack_pack_int64(&packer, battery);
    PACKED(&nodes->bytes, "\xa6signal");
    (void)msgpack_pack_int64(&packer, signal);
    PACKED(&nodes->bytes, "\xa8progress" ZERO);
    nodes->count++;
}

static void add_edge(struct items *edges, const char *source, const char *target)
{
    msgpack_packer packer = {&edges->bytes, write_to_buf};

    PACKED(&edges->bytes, "\x82\xa6source");
    pack_text(&packer, source);
    PACKED(&edges->bytes, "\xa6target");
    pack_text(&packer, target);
    edges->count++;
}

/* 100 while a worker's heartbeats are on time, falling to 10 as its leases run out. */
static json_t *worker_signals(const struct keeper *keeper)
{
    json_t *signals = json_object();
    const struct worker *worker;

    LL_FOREACH (keeper->workers, worker) {
        int64_t late = clock_steady() - worker->silent_since - heartbeat_ms();
        PUT(signals, worker->id, min64(FULL, FULL - FULL * late / lease_ms()));
    }
    return signals;
}

static int by_id(const void *id, const void *run)
{
    int64_t a = *(const int64_t *)id;
    int64_t b = ((const struct swarm_run *)run)->id;

    return (a > b) - (a < b);
}

static void add_run(struct frame *frame, const struct swarm *swarm, const struct swarm_run *run,
                    int64_t signal)
{
    const struct swarm_run *parent =
        bsearch(&run->parent, swarm->runs, swarm->run_count, sizeof *run, by_id);
    struct agent *payer;

    HASH_FIND_STR(frame->agents, run->payer_id, payer);
    if (run->ephemeral) {
        add_node(&frame->nodes, run->node, NODE_BUSY, payer ? payer->row->battery : 0, signal);
    } else if (payer) {
        payer->busy = true;
        payer->signal = min64(payer->signal, signal);
    }
    if (run->mission_id) {
        add_node(&frame->nodes, run->mission_id, NODE_MISSION, run->battery, FULL);
        add_edge(&frame->edges, run->mission_id, run->node);
    }
    const char *link = parent && !run->ephemeral ? strf("%s\n%s", parent->node, run->node) : NULL;
    if (parent && !(link && json_get(frame->linked, link)))
        add_edge(&frame->edges, parent->node, run->node);
    if (link)
        PUT(frame->linked, link, json_true());
}

static enum node_status status_of(const struct agent *agent, bool degraded)
{
    return agent->row->suspended ? NODE_DEGRADED
           : agent->busy         ? NODE_BUSY
           : agent->row->failing ? NODE_ERROR
           : degraded            ? NODE_DEGRADED
                                 : NODE_IDLE;
}

static void pack_items(msgpack_packer *packer, struct items *first, struct items *second)
{
    struct buf *out = packer->data;

    (void)msgpack_pack_array(packer, first->count + second->count);
    buf_add(out, first->bytes.data, first->bytes.len);
    buf_add(out, second->bytes.data, second->bytes.len);
    out->full = out->full || first->bytes.full || second->bytes.full;
    buf_free(&first->bytes);
    buf_free(&second->bytes);
}

void pulse_frame(const struct keeper *keeper, bool degraded, struct buf *out)
{
    struct swarm swarm = swarm_read(keeper->db);
    struct agent *agents = scope_alloc(swarm.agent_count * sizeof *agents);
    struct frame frame = {NULL, {BUF(out->ceiling)}, {BUF(out->ceiling)}, json_object()};
    struct items registered = {BUF(out->ceiling)};
    const json_t *signals = worker_signals(keeper);
    msgpack_packer packer = {out, write_to_buf};

    for (size_t i = 0; i < swarm.agent_count; i++) {
        agents[i] = (struct agent){&swarm.agents[i], .signal = FULL};
        HASH_ADD_KEYPTR(hh, frame.agents, swarm.agents[i].id, strlen(swarm.agents[i].id),
                        &agents[i]);
    }
    for (const struct swarm_run *run = swarm.runs; run < swarm.runs + swarm.run_count; run++)
        add_run(&frame, &swarm, run,
                run->worker ? max64(json_int(signals, run->worker), 10) : FULL);
    for (const struct agent *agent = agents; agent < agents + swarm.agent_count; agent++)
        add_node(&registered, agent->row->id, status_of(agent, degraded), agent->row->battery,
                 agent->signal);
    HASH_CLEAR(hh, frame.agents);

    (void)msgpack_pack_map(&packer, 3);
    pack_text(&packer, "timestamp");
    (void)msgpack_pack_int64(&packer, clock_now());
    pack_text(&packer, "nodes");
    pack_items(&packer, &registered, &frame.nodes);
    pack_text(&packer, "edges");
    pack_items(&packer, &frame.edges, &(struct items){0});
}
