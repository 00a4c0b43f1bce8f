/* link.h - this worker's connections to MCP servers. A link is one process, or one HTTP session.
 *
 * A request finds its server's link or opens one, which is kept until it has been idle for a while,
 * fails, or its server is reconfigured. Private requests have a link of their own. A request is
 * sent at most once, unless the server says that it has forgotten the session and so did not run
 * it. `server` is as the keeper's mcp.h describes. */
#ifndef TP_MCP_LINK_H
#define TP_MCP_LINK_H

#include "lib/json.h"

struct mcp_request;

/* Exactly one of the first three is set. Only `result` may still hold the server's secrets. */
struct mcp_answer {
    const json_t *result;
    const char *refusal; /* the server's own error */
    const char *failure; /* why there is no answer, in sentences */
    bool sent;           /* so it may have run */
    bool blocked;        /* by privacy */
    const char *protocol;
};

/* Called once, from the loop, in a scope, and never from within mcp_ask. It frees the request. */
typedef void mcp_answer_fn(void *context, const struct mcp_answer *answer);

struct mcp_question {
    const json_t *server;
    const char *cluster; /* whose work it is; may be NULL */
    const char *method;
    const json_t *params;
    const json_t *mirrored; /* {name: text}: arguments that HTTP repeats in headers; may be NULL */
    mcp_answer_fn *on_answer;
    void *context;
};

/* Copies what it needs. */
struct mcp_request *mcp_ask(const struct mcp_question *question);

/* Frees an unanswered request, with no callback, and tells the server. NULL is allowed. */
void mcp_cancel(struct mcp_request *request);

/* After a renewal: ends the links that are not in {id: revision}, and those with a network that
 * privacy now covers. `extent` is as for acts_note_privacy. */
void mcp_links_review(const json_t *revisions, const json_t *extent);

/* Call when no request is left, before egress_free. */
void mcp_links_free(void);

#endif
