/* protocol.h - a provider protocol is one file: it builds a request and decodes a stream.
 * None of them does any I/O. */
#ifndef TP_PROTOCOL_H
#define TP_PROTOCOL_H

#include "engine-worker/providers/ask.h"
#include "engine-worker/providers/reply.h"
#include "lib/fields.h"

struct protocol {
    const char *wire;
    const char *path;
    bool events; /* streams server-sent events; otherwise a JSON object on each line */

    /* The body that asks for the run's next turn, with at most ask->max_output tokens. */
    json_t *(*build)(const struct ask *ask, const json_t *route);

    /* Takes in one piece of the stream. */
    void (*decode)(struct reply *reply, const json_t *piece);
};

extern const struct protocol openai_protocol, ollama_protocol;

/* The protocol that a route speaks. */
const struct protocol *protocol_of(const json_t *route);

/* Takes in one line or event of a stream, whatever it holds. */
void protocol_decode(const struct protocol *protocol, struct reply *reply, const char *bytes,
                     size_t len);

/* The rest is shared by the protocols' files. */

/* How a protocol writes a model's turn with its calls, and one call's result. */
struct dialect {
    json_t *(*turn)(const struct ask_turn *turn, const json_t *route);
    json_t *(*result)(const struct ask_call *call);
};

/* The run so far as chat messages. */
json_t *protocol_messages(const struct ask *ask, const json_t *route,
                          const struct dialect *dialect);
json_t *protocol_message(const char *role, const char *content);

/* The offered tools as OpenAI declares them; NULL if there are none. */
json_t *protocol_tools(const struct ask *ask);

/* A past call as it may be sent back: servers refuse odd names, and arguments that are not an
 * object, even in history. The call's result tells the model what was wrong with it. */
const char *protocol_call_name(const struct ask_call *call);
json_t *protocol_call_arguments(const struct ask_call *call);

/* Copies those of these members of `from` that it has. names ends with NULL. */
void protocol_copy(json_t *into, const json_t *from, const char *const *names);

#endif
