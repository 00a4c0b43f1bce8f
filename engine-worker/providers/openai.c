/* OpenAI's chat completions, which most providers and local servers also speak. */
#include "engine-worker/providers/constrained.h"
#include "engine-worker/providers/protocol.h"
#include "lib/text.h"

static json_t *write_turn(const struct ask_turn *turn, const json_t *route)
{
    json_t *message = protocol_message("assistant", text_or(turn->text, NULL));
    json_t *calls = json_array();

    for (size_t i = 0; i < turn->call_count; i++) {
        const struct ask_call *call = &turn->calls[i];
        json_t *function = OBJECT(KV("name", protocol_call_name(call)),
                                  KV("arguments", json_text(protocol_call_arguments(call))));
        json_t *item = OBJECT(KV("id", call->id), KV("type", "function"), KV("function", function));

        if (call->extra)
            PUT(item, "extra_content", json_read(call->extra));
        PUSH(calls, item);
    }
    PUT(message, "tool_calls", calls);
    if (json_bool(json_get(route, "quirks"), "replay_reasoning"))
        PUT(message, "reasoning_content", text_or(turn->reasoning, ""));
    return message;
}

static json_t *write_result(const struct ask_call *call)
{
    return OBJECT(KV("role", "tool"), KV("tool_call_id", call->id), KV("content", call->result));
}

static json_t *build(const struct ask *ask, const json_t *route)
{
    static const struct dialect dialect = {write_turn, write_result};
    static const char *const ours[] = {"max_tokens", "max_completion_tokens", "n", "best_of",
                                       "tools"};
    const json_t *quirks = json_get(route, "quirks");
    const json_t *options = ask->options;
    json_t *body = json_merge(json_object(), json_get(quirks, "body"));

    /* Extra parameters may not make a call cost more than was held for it. */
    json_merge(body, json_get(options, "extra_parameters"));
    for (size_t i = 0; i < COUNT(ours); i++)
        (void)json_object_del(body, ours[i]);

    protocol_copy(body, options, CHOICES("temperature", "top_p"));
    PUT(body, "model", json_get(route, "model"));
    PUT(body, "messages", protocol_messages(ask, route, &dialect));
    PUT(body, text_or(json_str(quirks, "max_tokens_field"), "max_tokens"), ask->max_output);
    PUT(body, "stream", json_true());
    if (!json_bool(quirks, "no_stream_options"))
        PUT(body, "stream_options", OBJECT(KV("include_usage", json_true())));

    if (constrained_applies(ask, route)) {
        json_t *format = OBJECT(KV("name", "step"), KV("schema", constrained_schema(ask)));
        PUT(body, "response_format", OBJECT(KV("type", "json_schema"), KV("json_schema", format)));
    } else {
        protocol_copy(body, OBJECT(KV("tools", protocol_tools(ask))), CHOICES("tools"));
    }
    return body;
}

/* A new id is a new call, even if its index repeats. With neither, the last call goes on. */
static struct reply_call *call_for(struct reply *reply, const json_t *delta)
{
    const char *id = text_or(json_str(delta, "id"), NULL);
    int64_t index = json_is_integer(json_get(delta, "index")) ? json_int(delta, "index") : -1;
    struct reply_call *call = reply->calls ? reply->calls->prev : NULL;

    while (call && index >= 0 && call->index != index)
        call = call == reply->calls ? NULL : call->prev;
    if (call && (!id || call->id.len == 0 || text_is(call->id.data, id)))
        return call;
    return reply_add_call(reply, index);
}

static void decode_call(struct reply *reply, const json_t *delta)
{
    const json_t *function = json_get(delta, "function");
    const json_t *arguments = json_get(function, "arguments");
    struct reply_call *call = call_for(reply, delta);

    if (!call)
        return;
    if (call->id.len == 0)
        reply_add(reply, &call->id, json_get(delta, "id"));
    if (call->name.len == 0)
        reply_add(reply, &call->name, json_get(function, "name"));
    if (call->extra.len == 0 && json_get(delta, "extra_content"))
        reply_add(reply, &call->extra, JSON(json_text(json_get(delta, "extra_content"))));
    reply_add(reply, &call->arguments,
              json_is_object(arguments) ? JSON(json_text(arguments)) : arguments);
}

static void decode_usage(struct reply *reply, const json_t *usage)
{
    if (!json_is_integer(json_get(usage, "prompt_tokens")))
        return;
    reply->has_usage = true;
    reply->input_tokens = max64(json_int(usage, "prompt_tokens"), 0);

    /* Some providers count reasoning only in the total. */
    reply->output_tokens = max64(json_int(usage, "completion_tokens"),
                                 max64(json_int(usage, "total_tokens"), 0) - reply->input_tokens);
}

static void decode_finish(struct reply *reply, const char *reason)
{
    if (text_blank(reason))
        return;
    reply->complete = true;
    reply->cut_off = text_is(reason, "length");
    reply->refused = text_is(reason, "content_filter");
    if (text_is(reason, "error") || text_is(reason, "aborted") ||
        text_is(reason, "insufficient_system_resource"))
        reply_fail(reply, strf("it stopped with the reason \"%s\"", reason));
}

static void decode(struct reply *reply, const json_t *chunk)
{
    const json_t *choice = json_array_get(json_get(chunk, "choices"), 0);
    const json_t *delta = json_get(choice, "delta");
    const json_t *reasoning = json_get(delta, "reasoning_content");

    reply_add(reply, &reply->text, json_get(delta, "content"));
    EACH (part, json_get(delta, "content"))
        reply_add(reply, &reply->text, json_get(part, "text"));
    reply_add(reply, &reply->text, json_get(delta, "refusal"));
    reply_add(reply, &reply->reasoning, reasoning ? reasoning : json_get(delta, "reasoning"));
    EACH (call, json_get(delta, "tool_calls"))
        decode_call(reply, call);
    decode_finish(reply, json_str(choice, "finish_reason"));
    decode_usage(reply, json_get(json_get(chunk, "x_groq"), "usage"));
    decode_usage(reply, json_get(chunk, "usage"));
    if (json_get(json_get(chunk, "x_groq"), "error"))
        reply_fail(reply, json_str(json_get(chunk, "x_groq"), "error"));
}

const struct protocol openai_protocol = {"openai", "/chat/completions", true, build, decode};
