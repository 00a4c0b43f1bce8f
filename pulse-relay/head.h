/* head.h - the HTTP request that nginx opens a connection with, and the grant in it.
 *
 * A handler has already authorised the request. nginx says what was granted in these headers:
 *
 *   X-Tadpole-Mode       ws, sse, http or talk. For http, the stored topic holds the whole
 *                        response, head and all. talk is a WebSocket that goes both ways (talk.h),
 *                        and whose stored topic holds its last message
 *   X-Tadpole-Topics     opaque names, with commas between
 *   X-Tadpole-Protocol   optional: the WebSocket subprotocol to echo
 *   X-Tadpole-After      for http and talk, and otherwise optional: the first topic is stored, and
 *                        is replayed from this cursor
 */
#ifndef TP_HEAD_H
#define TP_HEAD_H

#include <http_parser.h>

#include "lib/json.h"
#include "pulse-relay/wire.h"

enum mode { MODE_WEBSOCKET, MODE_EVENTS, MODE_HTTP, MODE_TALK };

/* Everything it points to is in scope. */
struct head {
    json_t *headers; /* by lower-case name */
    bool is_get;
    enum mode mode;
    json_t *topics;       /* at least one, all different */
    const char *protocol; /* or NULL */
    bool stored;
    int64_t after;
};

/* Parses a whole head, blank line included. On failure: false, and err says what is wrong. */
MUST_USE bool head_parse(struct head *head, const char *bytes, size_t len, struct error *err);

/* A header's value, by its lower-case name; "" if there is none. */
const char *head_get(const struct head *head, const char *name);

/* Answers with problem details and finishes the wire. Each of `headers` ends with CRLF. */
void head_refuse(struct wire *wire, enum http_status status, const char *headers,
                 const char *detail);

#endif
