/* request.h - one request, from its arrival to its reply. All that it points to, apart from the
 * thread's connections, lives in the request's scope. */
#ifndef TP_REQUEST_H
#define TP_REQUEST_H

#include "fcgi/route.h"

struct reply {
    int status;
    json_t *headers;
    const char *text; /* the body, unless it is a file */
    int file;         /* or -1; closed by reply_send */
    int64_t file_size;
};

/* Who asks. On a public route, nobody: the name is NULL. */
struct caller {
    const char *name; /* as the audit log gives it */
    enum role role;
    const json_t *clusters; /* the ids that it is limited to, or NULL for all */
    const char *person;     /* NULL for the access token, and for a token that is nobody's */
    const char *credential; /* the id of its session or API token; NULL for the access token */
    bool is_session;
};

struct request {
    struct FCGX_Request *fcgx;
    struct db *db;
    struct bus_link *bus;

    const char *method;
    const char *path, *query_text; /* as sent: still percent-encoded */
    const char *id, *trace_id;
    const char *address; /* the client's */
    const char *resumed; /* the errand that it has waited for, if it comes a second time */
    bool is_precheck;    /* nginx asks whether to take an upload's body; see router.h */

    /* Set by the router. The last three hold only what the route declares, in snake_case. */
    const struct route *route;
    struct caller caller;
    bool audited_first, change_made; /* see router_audit_first */
    json_t *params;
    json_t *headers, *query, *body;

    /* Set by the handler. Events go out, and `afterwards` runs, only if the request succeeds. */
    struct reply reply;
    struct error err;
    json_t *warnings, *events;
    void (*afterwards)(void); /* once the reply has been sent */
};

/* Fills in a request whose connections are set. */
void request_open(struct request *req);

/* A header by its usual name, or NULL if it is absent or empty. Not checked to be text. */
const char *request_header(const struct request *req, const char *name);

/* The items of a list with commas between, trimmed. Empty for NULL. */
json_t *request_split(const char *list);

/* Refuses a request that does not ask for a WebSocket. */
MUST_USE bool request_check_upgrade(struct request *req);

/* The WebSocket subprotocols that it offers. */
json_t *request_protocols(const struct request *req);

/* The decoded part of the path that the route calls {name}. */
const char *request_param(const struct request *req, const char *name);

/* The trace id in a W3C traceparent, or NULL if it is not well-formed. */
const char *request_trace_id(const char *traceparent);

/* The length that the body should have, and its next bytes: 0 at the end. */
int64_t request_length(const struct request *req);
size_t request_read(struct request *req, char *bytes, size_t most);

/* Reads all of the body into room for request_length bytes. */
MUST_USE bool request_read_all(struct request *req, char *bytes);

/* Notes something that was accepted but will not work as the client may expect. */
void request_warn(struct request *req, const char *format, ...) PRINTF(2, 3);

/* Queues a WebSocket event holding the members of `members`. */
void request_announce(struct request *req, const char *type, const json_t *members);

/* Adds the field at fault to an error that is not ERR_INVALID. Returns false. */
bool request_blame(struct request *req, const char *pointer);

#endif
