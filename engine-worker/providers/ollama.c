/* Ollama's own chat protocol. Unlike its OpenAI-style one, it can set the context size, and can
 * refuse a prompt that is too long instead of silently dropping the start of it. */
#include "engine-worker/providers/constrained.h"
#include "engine-worker/providers/protocol.h"
#include "lib/settings.h"
#include "lib/text.h"

static json_t *write_turn(const struct ask_turn *turn, UNUSED const json_t *route)
{
    json_t *message = protocol_message("assistant", turn->text);
    json_t *calls = json_array();

    for (size_t i = 0; i < turn->call_count; i++) {
        const struct ask_call *call = &turn->calls[i];
        json_t *function = OBJECT(KV("name", protocol_call_name(call)),
                                  KV("arguments", protocol_call_arguments(call)));
        PUSH(calls, OBJECT(KV("id", call->id), KV("function", function)));
    }
    PUT(message, "tool_calls", calls);
    if (turn->reasoning)
        PUT(message, "thinking", turn->reasoning);
    return message;
}

static json_t *write_result(const struct ask_call *call)
{
    return OBJECT(KV("role", "tool"), KV("content", call->result),
                  KV("tool_name", protocol_call_name(call)), KV("tool_call_id", call->id));
}

static json_t *build(const struct ask *ask, const json_t *route)
{
    static const struct dialect dialect = {write_turn, write_result};
    const json_t *given = ask->options;
    int64_t window = json_int(route, "context_window");
    int64_t context = setting_int(SET_OLLAMA_CONTEXT);

    /* One steady size for every agent: a change makes Ollama load the model again. */
    json_t *options = OBJECT(KV("num_ctx", window > 0 ? min64(window, context) : context));
    json_t *body =
        OBJECT(KV("model", json_get(route, "model")),
               KV("messages", protocol_messages(ask, route, &dialect)), KV("stream", json_true()),
               KV("truncate", json_false()), KV("shift", json_false()), KV("options", options));

    if (constrained_applies(ask, route)) {
        /* A call has to repeat names from the prompt exactly, which the usual penalty punishes.
         * Only a retry samples, since the same reply would fail the same way. */
        PUT(options, "repeat_penalty", 1.0);
        PUT(options, "temperature", ask->failures > 0 ? 0.3 : 0.0);
        PUT(body, "format", constrained_schema(ask));
    } else {
        protocol_copy(body, OBJECT(KV("tools", protocol_tools(ask))), CHOICES("tools"));
    }
    protocol_copy(body, json_get(given, "extra_parameters"), CHOICES("think", "keep_alive"));
    json_merge(options, json_get(given, "extra_parameters"));
    protocol_copy(options, given, CHOICES("temperature", "top_p", "top_k"));
    PUT(options, "num_predict", ask->max_output);
    return body;
}

static void decode(struct reply *reply, const json_t *line)
{
    const json_t *message = json_get(line, "message");

    reply_add(reply, &reply->text, json_get(message, "content"));
    reply_add(reply, &reply->reasoning, json_get(message, "thinking"));
    EACH (item, json_get(message, "tool_calls")) {
        const json_t *function = json_get(item, "function");
        const json_t *arguments = json_get(function, "arguments");
        struct reply_call *call = reply_add_call(reply, -1);
        if (!call)
            return;
        reply_add(reply, &call->id, json_get(item, "id"));
        reply_add(reply, &call->name, json_get(function, "name"));
        reply_add(reply, &call->arguments,
                  !arguments || json_is_string(arguments) ? arguments : JSON(json_text(arguments)));
    }
    if (json_bool(line, "done")) {
        reply->complete = reply->has_usage = true;
        reply->cut_off = text_is(json_str(line, "done_reason"), "length");
        reply->input_tokens = json_int(line, "prompt_eval_count");
        reply->output_tokens = json_int(line, "eval_count");
    }
}

const struct protocol ollama_protocol = {"ollama", "/api/chat", false, build, decode};
