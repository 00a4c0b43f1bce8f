/* engine.c - /v1/engine: health, the two ways to stop, and the WebSocket. */
#include <signal.h>
#include <stdlib.h>
#include <strings.h>

#include "fcgi/access.h"
#include "fcgi/bus.h"
#include "handlers/resources.h"
#include "handlers/speech.h"
#include "lib/errands.h"
#include "lib/text.h"
#include "lib/topics.h"
#include "sql/store/approvals.h"
#include "sql/store/evals.h"
#include "sql/store/job_runs.h"
#include "sql/store/leases.h"
#include "sql/store/live_sessions.h"
#include "sql/store/routes.h"
#include "sql/store/speech_cache.h"
#include "sql/store/swarm.h"

#define HEALTH_PATH "/v1/engine/health"
#define PULSE_PROTOCOL "tadpole-pulse-v1"

#define KEEPER_SILENT                                                                              \
    "The keeper has not reported, so tasks are stored but not started. If this lasts, see what "   \
    "\"tadpole up\" has logged."

/* Scripts written for 1.x compare the status with this exact word. */
static bool health(struct request *req)
{
    struct error why;
    const json_t *report = bus_link_get(req->bus, KEY_STATUS);
    const json_t *route = route_resolve(req->db, NULL, &why);
    const json_t *figures = swarm_figures(req->db);
    const char *reason = !report ? KEEPER_SILENT : route ? NULL : why.detail;

    return reply_json(
        req,
        OBJECT(KV("status", "tadpole_online_rust"), KV("version", TADPOLE_VERSION),
               KV("heartbeat", json_time(clock_now())),
               KV("active_agents", json_int(figures, "active_agents")),
               KV("features", request_split("missions,clusters,sse,pulse,openapi")),
               KV("agents", json_int(figures, "agents")), KV("ready", json_bool(report, "ready")),
               KV("workers", json_int(report, "workers")),
               KV("queue_depth", leases_queue_depth(req->db)), KV("degraded", json_boolean(reason)),
               KV("degraded_reason", reason),
               KV("default_model",
                  route ? members_copy(json_object(), route, NAMES("provider", "model")) : NULL),
               KV("_links", OBJECT(KV("self", reply_link("GET", HEALTH_PATH)),
                                   KV("openapi", reply_link("GET", "/v1/openapi.json"))))));
}

static bool halt(struct request *req)
{
    int64_t agents = json_int(swarm_figures(req->db), "active_agents");
    int64_t questions = approvals_count(req->db, true);
    int64_t missions = runs_end(req->db, runs_leading(req->db), OUTCOME_CANCELLED,
                                "The operator stopped all missions with the kill switch.");
    const json_t *outcome = OBJECT(KV("halted_agents", agents), KV("cleared_oversight", questions),
                                   KV("cancelled_missions", missions));

    approvals_cancel(req->db, 0);
    jobs_drop_queued(req->db);
    live_sessions_end(req->db,
                      errand_failure(FAULT_CANCELLED, "The kill switch ended the session."));
    speech_stop(req->db, "The kill switch stopped it.");
    (void)evals_cancel(req->db, NULL);
    request_announce(req, "engine:kill", outcome);
    return reply_ok(req, outcome);
}

/* 0 if there is none. */
static pid_t supervisor(void)
{
    int64_t pid = 0;
    bool given = text_to_int(text_or(getenv("TADPOLE_SUPERVISOR"), ""), &pid);

    return given && pid > 0 && pid <= INT32_MAX ? (pid_t)pid : 0;
}

static void stop_supervisor(void)
{
    (void)kill(supervisor(), SIGTERM);
}

static bool shut_down(struct request *req)
{
    const json_t *notice = OBJECT(
        KV("message", "The engine is stopping. Unfinished missions carry on at the next start."));

    if (!supervisor())
        return fail(
            &req->err, ERR_CONFLICT,
            "This server was not started by \"tadpole up\". Stop it the way it was started.");
    req->afterwards = stop_supervisor;
    request_announce(req, "engine:shutdown", notice);
    return reply_ok(req, notice);
}

static bool open_socket(struct request *req)
{
    const json_t *offers = request_protocols(req);

    if (!text_is(req->method, "HEAD") && !request_check_upgrade(req))
        return false;

    const char *own = req->caller.clusters ? access_pass(req) : NULL;
    const char *events =
        strf("%s," TOPIC_ASKER "%s", own ? strf(TOPIC_OWN_EVENTS "%s", own) : TOPIC_EVENTS,
             speech_owner(req));
    const char *pulse = own ? strf(TOPIC_OWN_PULSE "%s", own) : TOPIC_PULSE;
    return reply_socket(req,
                        json_holds(offers, PULSE_PROTOCOL) ? strf("%s,%s", events, pulse) : events,
                        json_string_value(json_array_get(offers, 0)));
}

static const struct field health_fields[] = {
    STATUS_FIELD,
    {"version", FIELD_LINE},
    {"heartbeat", FIELD_LINE, "The time now."},
    {"agents", FIELD_INT, "How many are registered."},
    {"active_agents", FIELD_INT, "How many have an unfinished run, ephemeral ones included."},
    {"features", FIELD_LINES},
    {"ready", FIELD_BOOL, "Whether the engine has finished starting.", .required = true},
    {"workers", FIELD_INT},
    {"queue_depth", FIELD_INT, "Runs that wait for a worker."},
    {"degraded", FIELD_BOOL, .required = true},
    {"degraded_reason", FIELD_TEXT, .nullable = true},
    {"default_model", FIELD_OBJECT, "{provider, model}, for agents that name none.",
     .nullable = true},
    LINKS_FIELD,
    {NULL},
};

static const struct field halt_fields[] = {
    STATUS_FIELD,
    {"halted_agents", FIELD_INT},
    {"cancelled_missions", FIELD_INT},
    {"cleared_oversight", FIELD_INT},
    {NULL},
};

const struct route engine_routes[] = {
    {"GET", HEALTH_PATH, "get_health", "Whether the engine can work, and if not, why.",
     .is_public = true, .reply = health_fields, .handle = health},
    {"POST", "/v1/engine/kill", "kill_missions", "Cancel every unfinished mission.",
     .role = ROLE_OPERATOR, .reply = halt_fields, .handle = halt},
    {"POST", "/v1/engine/shutdown", "shut_down",
     "Stop the engine. Missions resume at its next start.", .reply = outcome_fields,
     .handle = shut_down},
    {"GET", "/v1/engine/ws", "open_websocket",
     "Events, and the pulse if " PULSE_PROTOCOL " is offered.", .role = ROLE_VIEWER,
     .about = ABOUT_SOME, .gives = GIVES_SOCKET, .status = HTTP_SWITCHING, .handle = open_socket},
    {NULL},
};
