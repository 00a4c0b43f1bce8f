/* egress.h - the one door out. Every request that the engine makes to anything starts here.
 *
 * Only HTTP, HTTPS and their WebSockets are spoken, redirects are never followed, replies are
 * bounded, and a proxy from the environment is never used for a local service. A private request
 * uses no proxy, and goes only to a local provider at a local address: the one really connected to,
 * whatever its name.
 */
#ifndef TP_EGRESS_H
#define TP_EGRESS_H

#include "lib/json.h"

struct egress;

struct egress_outcome {
    long status;                  /* 0 if no reply began */
    const char *failure;          /* NULL if the whole reply came */
    bool sent;                    /* false only if the request cannot have reached the server */
    bool blocked;                 /* by privacy or the guard, before anything was sent */
    const char *body;             /* unless it went to on_data */
    const char *headers;          /* on a route, only those about limits; see egress_header */
    int64_t ms, first_ms;         /* until the end, and until the body began or else the end */
    const struct egress *request; /* for egress_redact */
};

struct egress_request {
    const json_t *route; /* see the store's routes.h. Its wire and quirks say how the key is sent */
    const char *path;
    const json_t *body; /* NULL for GET */
    int64_t silence_ms; /* how long to wait for the end, or for egress_extend */

    /* Gets a 2xx reply as it arrives; may be NULL. Returning false ends the request. */
    bool (*on_data)(void *context, const char *bytes, size_t len);

    /* Called once, from the loop, in a scope. Secrets have been removed from the outcome. The
     * request is freed afterwards. */
    void (*on_done)(void *context, const struct egress_outcome *outcome);
    void *context;

    /* Asked once connected, which may be much later. While it says no, the request waits
     * unsent, within its `silence_ms`. May be NULL. */
    bool (*may_send)(void);

    /* In place of a route and a path. ${NAME} in the URL and the headers is filled from `secrets`
     * (see sealed.h). A private request reaches only local addresses. */
    const char *url;
    const json_t *headers, *secrets;
    bool private;

    /* For a URL that a model or a page chose: it reaches only what lib/reach.h allows, given this
     * list. It has a connection of its own, and no proxy, which would hide the address from us. */
    bool guarded;
    const char *allowed;

    const char *method; /* if not GET or POST */
    const char *text;   /* a body that is not JSON, or is to be sent exactly so */
    size_t text_len;    /* if it may hold a NUL */

    /* Gets the status and the headers, before the first of the body. May be NULL. */
    void (*on_head)(void *context, const struct egress_outcome *so_far);

    /* For socket.h: the request only connects, and then calls this in place of on_done. It lasts
     * until it is cancelled. */
    void (*on_connected)(void *context);
};

MUST_USE bool egress_init(struct error *err);

/* Also cancels whatever is still going on. */
void egress_free(void);

/* Copies what it needs. On failure: NULL, and on_done is not called; ERR_FORBIDDEN means blocked.
 */
struct egress *egress_start(const struct egress_request *request, struct error *err);

/* Allows this much more time from now. */
void egress_extend(struct egress *egress, int64_t ms);

/* The value of one of the outcome's headers, in scope; or NULL. */
const char *egress_header(const struct egress_outcome *outcome, const char *name);

/* Text from the server with the request's secrets blanked out, in scope. egress may be NULL. */
const char *egress_redact(const struct egress *egress, const char *text);

/* Frees the request without calling on_done. Not from its own callbacks. */
void egress_cancel(struct egress *egress);

#endif
