/* protocol.h - a provider protocol is one file: it builds a request and decodes a stream.
 * None of them does any I/O. */
#ifndef TP_PROTOCOL_H
#define TP_PROTOCOL_H

#include "engine-worker/providers/ask.h"
#include "engine-worker/providers/reply.h"
#include "lib/fields.h"

struct protocol {
    const char *wire;
    bool events; /* streams server-sent events; otherwise a JSON object on each line */

    /* Where a model call goes, after the route's base_url. */
    const char *(*path)(const json_t *route);

    /* The body that asks for the run's next turn, with at most ask->max_output tokens. */
    json_t *(*build)(const struct ask *ask, const json_t *route);

    /* Takes in one piece of the stream, or a whole reply from a server that did not stream. */
    void (*decode)(struct reply *reply, const json_t *piece);
};

extern const struct protocol openai_protocol, ollama_protocol, anthropic_protocol, gemini_protocol,
    responses_protocol;

/* The protocol that a route speaks. */
const struct protocol *protocol_of(const json_t *route);

/* The path of an endpoint such as "/models", after the route's base_url. It begins with the API's
 * version if that address lacks one. */
const char *protocol_path(const json_t *route, const char *endpoint);

/* An address may be given as that of the model call itself. These copy a route, and take that off;
 * the second takes off the API's version too. Both keep the query. In scope; they borrow from it.
 */
json_t *protocol_api_route(const json_t *route);
json_t *protocol_server_route(const json_t *route);

/* Takes in one line or event of a stream, whatever it holds. `event` is its name, or empty. */
void protocol_decode(const struct protocol *protocol, struct reply *reply, const char *event,
                     const char *bytes, size_t len);

#endif
