/* route.h - one row of the route table. It feeds routing, validation and the OpenAPI document.
 *
 * A handler checks, acts and fills in the reply. It frees nothing, sends nothing and opens no
 * transaction: see router.h. To refuse, it returns false with req->err set, and whatever it wrote
 * to the store is undone. Zero is the cautious value of each policy. */
#ifndef TP_ROUTE_H
#define TP_ROUTE_H

#include "lib/fields.h"

struct request;

enum http_success {
    HTTP_SWITCHING = 101,
    HTTP_OK = 200,
    HTTP_CREATED = 201,
    HTTP_ACCEPTED = 202,
    HTTP_NO_CONTENT = 204,
};

enum route_takes {
    TAKES_FIELDS,   /* a JSON object if the row has `body`, else nothing */
    TAKES_ANY_JSON, /* unchecked */
    TAKES_BYTES,    /* which the handler reads itself */
    TAKES_FORM,     /* likewise, with upload.h */
    TAKES_JSON_RPC, /* likewise, with input_json. Whatever it changes goes through router_perform */
};

/* For the first four, `reply` describes the object or each item. */
enum route_gives {
    GIVES_OBJECT,
    GIVES_OBJECT_OR_EVENTS,
    GIVES_LIST,
    GIVES_PAGE,
    GIVES_BYTES,
    GIVES_EVENTS,
    GIVES_SOCKET,
};

/* Each role may do all that those after it may. */
enum role {
    ROLE_ADMIN,    /* configures the engine and its people */
    ROLE_OPERATOR, /* runs missions, and changes what is in clusters */
    ROLE_APPROVER, /* decides what waits for a person */
    ROLE_VIEWER,   /* reads */
};

/* How a route finds its cluster, for a caller who is limited to some. See access.h. */
enum route_about {
    ABOUT_ENGINE,  /* all clusters at once, so such a caller is refused */
    ABOUT_NOTHING, /* it tells of no cluster and changes none */
    ABOUT_SOME,    /* its handler keeps to the caller's clusters */
    ABOUT_CLUSTER, /* this and the rest are what the path's {id} names */
    ABOUT_AGENT,
    ABOUT_MISSION,
    ABOUT_APPROVAL,
    ABOUT_LESSON,
    ABOUT_JOB,
    ABOUT_SOURCE,
};

/* A table ends with a row whose path is NULL. */
struct route {
    const char *method;
    const char *path; /* "{name}" is one segment; a last "{name*}" is all that remain */
    const char *name; /* unique: the operation's id */
    const char *summary;
    enum role role; /* the least that may use it */
    enum route_about about;
    bool is_public;      /* it needs no token, so has no role */
    bool speaks_openai;  /* its errors have OpenAI's shape */
    bool no_transaction; /* it may wait on the disk, so it holds no lock and only reads the store */
    bool get_writes;     /* a GET that needs the write transaction, to queue an errand */
    bool shares_commit;  /* it is quick, and changes nothing but the store; see sharing.h */
    bool only_reads;     /* a POST that changes nothing, so no change is announced */
    bool body_optional;  /* no body at all counts as {} */
    bool audits_itself; /* else the router adds an audit entry with the body, if the route writes */
    const struct field *headers, *query, *body, *reply;
    enum route_takes takes;
    enum route_gives gives;
    const char *media_type;   /* of its bytes, or of what it may give in place of an object */
    bool may_defer;           /* it may answer 202 instead, with an object that says what follows */
    enum http_success status; /* 0 for HTTP_OK */
    bool (*handle)(struct request *req);
};

struct resource {
    const char *name;
    const struct route *routes;
};

/* The whole table, ending with a NULL name. The first row that fits a request gets it. */
extern const struct resource resources[];

static inline int route_status(const struct route *route)
{
    return route->status ? (int)route->status : HTTP_OK;
}

#endif
