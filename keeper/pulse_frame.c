#include "keeper/pulse_frame.h"

#include <msgpack.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <utlist.h>

#include "keeper/workers.h"
#include "lib/clock.h"
#include "lib/order.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/leases.h"

#define FULL 100
#define MOST_LOSS 90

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

/* Keys and zeroes never change, so they are written ready packed. A number below 128 is its own
 * byte. */
#define PACKED(at, literal) mempcpy(at, literal, sizeof(literal) - 1)
#define ZERO "\xca\0\0\0\0"
#define MOST_ID_BYTES 255
#define MOST_ITEM_BYTES (2 * MOST_ID_BYTES + 100)

static char *put_id(char *at, const char *id)
{
    size_t len = strnlen(id, MOST_ID_BYTES); /* none is half as long */

    *at++ = '\xd9';
    *at++ = (char)len;
    return mempcpy(at, id, len);
}

static char *put_percent(char *at, int64_t number)
{
    *at = (char)max64(0, min64(number, FULL));
    return at + 1;
}

static void add_node(struct items *nodes, const char *id, enum node_status status, int64_t battery,
                     int64_t signal)
{
    char item[MOST_ITEM_BYTES];
    char *at = put_id(PACKED(item, "\x87\xa2id"), id);

    at = put_percent(PACKED(at, "\xa1x" ZERO "\xa1y" ZERO "\xa6status"), status);
    at = put_percent(PACKED(at, "\247battery"), battery);
    at = put_percent(PACKED(at, "\xa6signal"), signal);
    at = PACKED(at, "\xa8progress" ZERO);
    buf_add(&nodes->bytes, item, (size_t)(at - item));
    nodes->count++;
}

static void add_edge(struct items *edges, const char *source, const char *target)
{
    char item[MOST_ITEM_BYTES];
    char *at = put_id(PACKED(item, "\x82\xa6source"), source);

    at = put_id(PACKED(at, "\xa6target"), target);
    buf_add(&edges->bytes, item, (size_t)(at - item));
    edges->count++;
}

static const struct swarm_run *find_run(const struct swarm *swarm, int64_t id)
{
    return swarm->runs
               ? bsearch(&id, swarm->runs, swarm->run_count, sizeof *swarm->runs, order_int64)
               : NULL;
}

/* By each run's place: 0 while its worker's heartbeats are on time, rising to 90 as its lease runs
 * out. */
static int64_t *signal_losses(const struct keeper *keeper, const struct swarm *swarm)
{
    int64_t *losses = scope_alloc(swarm->run_count * sizeof *losses);
    const struct worker *worker;

    LL_FOREACH (keeper->workers, worker) {
        int64_t loss = FULL * (clock_steady() - worker->silent_since - heartbeat_ms()) / lease_ms();

        EACH (lease, loss > 0 ? leases_of(keeper->db, worker->id) : NULL) {
            const struct swarm_run *run = find_run(swarm, json_int(lease, "run"));
            if (run)
                losses[run - swarm->runs] = min64(loss, MOST_LOSS);
        }
    }
    return losses;
}

static void add_run(struct frame *frame, const struct swarm *swarm, const struct swarm_run *run,
                    int64_t signal)
{
    const struct swarm_run *parent = run->parent ? find_run(swarm, run->parent) : NULL;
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

void pulse_frame(const struct keeper *keeper, const struct swarm *swarm, bool degraded,
                 struct buf *out)
{
    struct agent *agents = scope_alloc(swarm->agent_count * sizeof *agents);
    struct frame frame = {NULL, {BUF(out->ceiling)}, {BUF(out->ceiling)}, json_object()};
    struct items registered = {BUF(out->ceiling)};
    const int64_t *losses = signal_losses(keeper, swarm);
    msgpack_packer packer = {out, write_to_buf};

    for (size_t i = 0; i < swarm->agent_count; i++) {
        agents[i] = (struct agent){&swarm->agents[i], .signal = FULL};
        HASH_ADD_KEYPTR(hh, frame.agents, swarm->agents[i].id, strlen(swarm->agents[i].id),
                        &agents[i]);
    }
    for (size_t i = 0; i < swarm->run_count; i++)
        add_run(&frame, swarm, &swarm->runs[i], FULL - losses[i]);
    for (const struct agent *agent = agents; agent < agents + swarm->agent_count; agent++)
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
