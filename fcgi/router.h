/* router.h - takes a request through its life.
 *
 *   match -> gates -> begin -> handler -> commit -> publish -> (the caller sends the reply)
 *
 *   1. Input is read and checked before the transaction opens, so the write lock never waits on a
 *      client.
 *   2. A GET runs in a read transaction and any other method in a write transaction, which commits
 *      only if the handler succeeds. So a refusal changes nothing.
 *   3. No byte of the reply is sent, and nothing is published, before the commit is on disk.
 *   4. The connection acts for the caller, within their clusters; see access.h.
 *
 * Before it takes an upload's body, nginx sends the head alone as a precheck, which meets only the
 * throttle and the checks of token and role. */
#ifndef TP_ROUTER_H
#define TP_ROUTER_H

#include "fcgi/request.h"

/* Leaves req->reply ready to send, and no transaction open. */
void router_serve(struct request *req);

/* Runs req->route for a request that has been admitted: its transaction, audit entry and events.
 * A route with no transaction may call this for a request of its own making, whose row must allow
 * the caller too. */
MUST_USE bool router_perform(struct request *req);

/* For a route with no transaction: runs `step` in a write transaction, with `body` as the
 * request's. `step` audits itself. Its reply and its error become the request's. */
MUST_USE bool router_transact(struct request *req, bool (*step)(struct request *req), json_t *body);

/* Adds an audit entry under the request's method and path. `content` may be NULL. */
void router_audit(struct request *req, const json_t *content);

/* The same, just before a change that no rollback could undo, such as a file's. The entry is on
 * disk when this returns true, so refuse what can be refused first. The route's transaction, if it
 * has one, commits with it and goes on. If the request then fails, a second entry says so,
 * unless the handler has set req->change_made. */
MUST_USE bool router_audit_first(struct request *req, const json_t *content);

#endif
