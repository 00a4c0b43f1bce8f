#include "fcgi/router.h"

#include "fcgi/access.h"
#include "fcgi/auth.h"
#include "fcgi/bus.h"
#include "fcgi/cors.h"
#include "fcgi/input.h"
#include "fcgi/match.h"
#include "fcgi/reply.h"
#include "fcgi/sharing.h"
#include "fcgi/throttle.h"
#include "fcgi/vault.h"
#include "lib/log.h"
#include "lib/messages.h"
#include "lib/text.h"
#include "sql/acting.h"
#include "sql/db.h"
#include "sql/store/audit.h"
#include "sql/store/credentials.h"

/* What a request must pass, in order. Until match_check, req->route may be NULL: a stranger is not
 * told which routes exist. */
static bool (*const gates[])(struct request *req) = {
    throttle_check, cors_check_socket, auth_check, match_check, access_check_route, input_read,
};

static bool admit(struct request *req)
{
    for (size_t i = 0; i < COUNT(gates); i++)
        if (!gates[i](req))
            return false;
    return true;
}

static bool writes(const struct route *route)
{
    return !route->no_transaction && (route->get_writes || !text_is(route->method, "GET"));
}

/* For listeners who are limited to some clusters; NULL if nobody is. It is worked out before the
 * handler runs, which may delete what the path names. */
static json_t *announcement_for(struct request *req)
{
    const struct route *route = req->route;

    if (text_is(route->method, "GET") || route->takes == TAKES_JSON_RPC ||
        !credentials_any_limited(req->db))
        return NULL;
    return OBJECT(KV("type", "announce"), KV("cluster_id", access_cluster(req)),
                  KV("events", req->events));
}

void router_audit(struct request *req, const json_t *content)
{
    audit_change(req->db, strf("%s %s", req->method, req->path), content);
}

bool router_audit_first(struct request *req, const json_t *content)
{
    bool in_transaction = writes(req->route);

    if (!in_transaction)
        db_begin(req->db);
    router_audit(req, content);
    req->audited_first =
        in_transaction ? db_commit_so_far(req->db, &req->err) : db_commit(req->db, &req->err);
    return req->audited_first;
}

static void audit_failure(struct request *req)
{
    struct error err;

    db_begin(req->db);
    audit_change(req->db, strf("failed %s %s", req->method, req->path),
                 OBJECT(KV("error", req->err.detail)));
    if (!db_commit(req->db, &err))
        log_warn("cannot audit that request %s failed: %s", req->id, err.detail);
}

/* What must be stored together with a change belongs here, after the handler. */
static bool handle(struct request *req, void *announcement)
{
    const struct route *route = req->route;

    req->reply.status = route_status(route);
    *(const json_t **)announcement = announcement_for(req);
    bool ok = access_check_subject(req) && (writes(route) ? vault_guard(req) : route->handle(req));
    if (ok && writes(route) && !route->audits_itself && !req->audited_first)
        router_audit(req, req->body);
    return ok;
}

static bool transact(struct request *req, const json_t **announcement)
{
    const struct route *route = req->route;

    if (route->shares_commit)
        return sharing_transact(req, handle, announcement);
    if (writes(route))
        db_begin(req->db);
    else if (!route->no_transaction)
        db_begin_read(req->db);

    bool ok = handle(req, announcement);
    if (ok && writes(route))
        return db_commit(req->db, &req->err);

    /* After a failed statement the handler saw no rows, so its own verdict means nothing. */
    db_rollback(req->db);
    return db_check(req->db, &req->err) && ok;
}

static void publish(struct request *req, const json_t *announcement, bool alert_workers)
{
    if (!text_is(req->route->method, "GET") && !req->route->only_reads &&
        req->route->takes != TAKES_JSON_RPC)
        request_announce(req, "engine:changed",
                         OBJECT(KV("method", req->method), KV("path", req->path)));
    EACH (event, req->events)
        bus_link_announce(req->bus, event);
    if (announcement && json_array_size(req->events) > 0)
        bus_link_send(req->bus, CHANNEL_KEEPER, announcement);
    if (writes(req->route))
        bus_link_tell(req->bus, CHANNEL_KEEPER, "nudge");
    if (alert_workers)
        bus_link_tell(req->bus, CHANNEL_WORKERS, "poll");
}

bool router_perform(struct request *req)
{
    const struct caller *caller = &req->caller;
    const json_t *announcement = NULL;
    struct acting before =
        db_act(req->db, (struct acting){caller->name,
                                        caller->clusters ? json_text(caller->clusters) : NULL});
    bool ok = access_check_route(req) && transact(req, &announcement);

    if (!ok && req->audited_first && !req->change_made)
        audit_failure(req);
    (void)db_act(req->db, before);
    bool alert_workers = db_take_worker_alert(req->db);
    if (ok)
        publish(req, announcement, alert_workers);
    return ok;
}

bool router_transact(struct request *req, bool (*step)(struct request *req), json_t *body)
{
    struct route route = *req->route;
    struct request inner = *req;

    route.no_transaction = false;
    route.audits_itself = route.only_reads = true; /* the outer request announces the change */
    route.handle = step;
    inner.route = &route;
    inner.body = body;
    inner.events = json_array();

    bool ok = router_perform(&inner);
    req->reply = inner.reply;
    req->err = inner.err;
    return ok;
}

static bool dispatch(struct request *req)
{
    match_route(req);
    return admit(req) && router_perform(req);
}

/* nginx takes 401 as the only refusal and drops its body, so the real reply goes in headers. */
static void precheck(struct request *req)
{
    req->reply.status = HTTP_NO_CONTENT;
    match_route(req);
    if (throttle_check(req) && auth_check(req) && (!req->route || access_check_route(req)))
        return;
    req->path = text_clip(req->path, 2 * KIB);
    reply_problem(req);
    reply_header(req, "X-Tadpole-Status", strf("%d", req->reply.status));
    reply_header(req, "X-Tadpole-Problem", req->reply.text);
    req->reply.status = error_status(ERR_UNAUTHORIZED);
}

void router_serve(struct request *req)
{
    cors_label(req);
    if (req->is_precheck) {
        precheck(req);
        return;
    }
    if (cors_is_preflight(req) ? cors_answer_preflight(req) : dispatch(req))
        return;
    req->afterwards = NULL;
    reply_problem(req);
}
