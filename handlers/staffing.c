/* staffing.c - whether the engine is ready for work, and asking a worker to leave. */
#include <inttypes.h>

#include "fcgi/bus.h"
#include "handlers/resources.h"
#include "lib/messages.h"
#include "lib/text.h"
#include "sql/store/leases.h"

/* Unlike health, it answers by its status, which is all that a load balancer reads. */
static bool get_readiness(struct request *req)
{
    const json_t *report = bus_link_get(req->bus, KEY_STATUS);
    int64_t workers = json_int(report, "workers");
    int64_t wanted = json_int(req->query, "workers");

    if (!report)
        return fail(&req->err, ERR_UNAVAILABLE,
                    "The keeper has not reported. Either it or Redis is down.");
    if (!json_bool(report, "ready"))
        return fail(&req->err, ERR_UNAVAILABLE, "The engine is waiting for its workers.");
    if (workers < wanted)
        return fail(&req->err, ERR_UNAVAILABLE,
                    "%" PRId64 " of the %" PRId64 " workers asked for are taking runs.", workers,
                    wanted);
    return reply_json(req, OBJECT(KV("ready", json_true()), KV("workers", workers),
                                  KV("queue_depth", leases_queue_depth(req->db))));
}

static bool drain_worker(struct request *req)
{
    const char *id = request_param(req, "id");

    EACH (worker, json_get(bus_link_get(req->bus, KEY_STATUS), "worker_list")) {
        if (!text_is(json_str(worker, "id"), id))
            continue;
        if (!json_bool(worker, "guest"))
            return fail(&req->err, ERR_CONFLICT,
                        "This worker is one of the engine's own, which would start another. Lower "
                        "their number instead.");
        bus_link_tell(req->bus, strf(CHANNEL_WORKER, id), "drain");
        return reply_ok(req, OBJECT(KV("message", "It will leave once its calls in flight end.")));
    }
    return fail(&req->err, ERR_NOT_FOUND, "No worker \"%s\" is taking runs.", text_clip(id, 100));
}

static const struct field readiness_query[] = {
    {"workers", FIELD_INT, "Be ready only with at least this many workers.", .max = 1000000},
    {NULL},
};

static const struct field readiness_fields[] = {
    {"ready", FIELD_BOOL, .required = true},
    {"workers", FIELD_INT, .required = true},
    {"queue_depth", FIELD_INT, .required = true},
    {NULL},
};

const struct route staffing_routes[] = {
    {"GET", "/v1/engine/ready", "get_readiness", "200 if the engine is ready, else 503 and why.",
     .is_public = true, .query = readiness_query, .reply = readiness_fields,
     .handle = get_readiness},
    {"POST", "/v1/engine/workers/{id}/drain", "drain_worker",
     "Ask a worker that joined to hand back its runs and exit.", .status = HTTP_ACCEPTED,
     .reply = outcome_fields, .handle = drain_worker},
    {NULL},
};
