#include "engine-worker/providers/protocol.h"

#include <ctype.h>
#include <string.h>

#include "engine-worker/providers/constrained.h"
#include "engine-worker/providers/failure.h"
#include "lib/text.h"

#define MOST_NAME_BYTES 64

const struct protocol *protocol_of(const json_t *route)
{
    return text_is(json_str(route, "wire"), ollama_protocol.wire) ? &ollama_protocol
                                                                  : &openai_protocol;
}

void protocol_decode(const struct protocol *protocol, struct reply *reply, const char *bytes,
                     size_t len)
{
    if (protocol->events && text_starts(bytes, "[DONE]")) {
        reply->complete = true;
        return;
    }
    const char *text = text_repair(bytes, len);
    json_t *piece = json_loads(text, JSON_ALLOW_NUL, NULL);

    reply->abandoned = reply->abandoned || json_get(piece, "error");
    if (!json_is_object(piece))
        reply_fail(reply, strf("it sent something that is not JSON: %s", text));
    else if (json_get(piece, "error"))
        reply_fail(reply, failure_message(piece));
    else
        protocol->decode(reply, piece);
}

json_t *protocol_message(const char *role, const char *content)
{
    return OBJECT(KV("role", role), KV("content", content));
}

json_t *protocol_messages(const struct ask *ask, const json_t *route, const struct dialect *dialect)
{
    if (constrained_applies(ask, route))
        return constrained_messages(ask);

    json_t *messages = json_array();
    PUSH(messages, protocol_message("system", ask->system));
    EACH (exchange, ask->history) {
        PUSH(messages, protocol_message("user", json_str(exchange, "message")));
        PUSH(messages, protocol_message("assistant", json_str(exchange, "answer")));
    }
    PUSH(messages, protocol_message("user", ask->task));
    for (const struct ask_turn *turn = ask->turns; turn < ask->turns + ask->turn_count; turn++) {
        PUSH(messages, dialect->turn(turn, route));
        for (size_t i = 0; i < turn->call_count; i++)
            PUSH(messages, dialect->result(&turn->calls[i]));
    }
    return messages;
}

json_t *protocol_tools(const struct ask *ask)
{
    json_t *declared = json_array();

    EACH (tool, ask->tools)
        PUSH(declared, OBJECT(KV("type", "function"), KV("function", tool)));
    return json_array_size(declared) > 0 ? declared : NULL;
}

const char *protocol_call_name(const struct ask_call *call)
{
    char *name = strf("%.*s", MOST_NAME_BYTES, text_or(call->name, "unnamed"));

    for (char *c = name; *c; c++)
        if (!isalpha((unsigned char)*c) && (c == name || !strchr("0123456789-", *c)))
            *c = '_';
    return name;
}

json_t *protocol_call_arguments(const struct ask_call *call)
{
    json_t *arguments = json_read(call->arguments);
    return json_is_object(arguments) ? arguments : json_object();
}

void protocol_copy(json_t *into, const json_t *from, const char *const *names)
{
    for (; *names; names++)
        if (json_get(from, *names))
            PUT(into, *names, json_get(from, *names));
}
