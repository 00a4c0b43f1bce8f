/* OpenAI's chat completions, which most providers and local servers also speak. */
#include <string.h>

#include "engine-worker/providers/constrained.h"
#include "engine-worker/providers/dialogue.h"
#include "engine-worker/providers/gemini.h"
#include "engine-worker/providers/protocol.h"
#include "engine-worker/providers/quirks.h"
#include "lib/text.h"

static const char *path(const json_t *route)
{
    return protocol_path(route, "/chat/completions");
}

static json_t *write_user(const char *text, const struct image *images, size_t image_count)
{
    json_t *parts = json_array();

    if (image_count == 0)
        return dialogue_message("user", text);
    PUSH(parts, OBJECT(KV("type", "text"), KV("text", text)));
    for (size_t i = 0; i < image_count; i++)
        PUSH(parts, OBJECT(KV("type", "image_url"),
                           KV("image_url", OBJECT(KV("url", dialogue_image_url(&images[i]))))));
    return OBJECT(KV("role", "user"), KV("content", parts));
}

static json_t *write_answer(const char *text, const json_t *route)
{
    json_t *message = dialogue_message("assistant", text);

    if (quirk_on(route, "replay_reasoning"))
        PUT(message, "reasoning_content", "");
    return message;
}

static json_t *write_call(const struct ask_call *call, bool is_first, const json_t *route)
{
    json_t *function =
        OBJECT(KV("name", call->name), KV("arguments", json_text(dialogue_arguments(call))));
    json_t *item = OBJECT(KV("id", call->id), KV("type", "function"), KV("function", function));
    bool is_gemini = quirk_on(route, "thought_signatures") ||
                     text_ends(json_str(route, "base_url"), "/v1beta/openai");

    if (call->extra)
        PUT(item, "extra_content", json_read(call->extra));
    else if (is_first && is_gemini)
        PUT(item, "extra_content", gemini_extra(GEMINI_UNSIGNED));
    return item;
}

static void write_turn(json_t *messages, const struct ask_turn *turn, const json_t *route);
static const struct dialect dialect = {write_user, write_answer, write_turn,
                                       .system_is_message = true};

static void write_turn(json_t *messages, const struct ask_turn *turn, const json_t *route)
{
    json_t *message = write_answer(text_or(turn->text, NULL), route);
    json_t *images = dialogue_result_images(turn, &dialect);
    json_t *calls = json_array();

    PUT(message, "tool_calls", calls);
    if (turn->reasoning && quirk_on(route, "replay_reasoning"))
        PUT(message, "reasoning_content", turn->reasoning);
    PUSH(messages, message);
    for (const struct ask_call *call = turn->calls; call < turn->calls + turn->call_count; call++) {
        PUSH(calls, write_call(call, call == turn->calls, route));
        PUSH(messages,
             OBJECT(KV("role", "tool"), KV("tool_call_id", call->id), KV("content", call->result)));
    }
    if (images && quirk_on(route, "no_user_after_tool"))
        PUSH(messages, write_answer("Show me the images.", route));
    if (images)
        PUSH(messages, images);
}

static json_t *build(const struct ask *ask, const json_t *route)
{
    /* Some cloud models refuse any temperature, and none is small enough to need this. */
    bool steady = constrained_applies(ask, route) && json_bool(route, "local");
    json_t *usual = steady ? OBJECT(KV("temperature", constrained_temperature(ask))) : NULL;
    json_t *body = quirks_parameters(ask, route, usual, CHOICES("temperature", "top_p"));
    const char *limit = json_string_value(quirk(route, "max_tokens_field"));
    json_t *schema = constrained_schema(ask, route);
    json_t *tools = json_array();

    PUT(body, "model", json_get(route, "model"));
    PUT(body, "messages", dialogue_messages(ask, route, &dialect));
    PUT(body, text_is(limit, "max_completion_tokens") ? limit : "max_tokens", ask->max_output);
    PUT(body, "stream", json_true());
    if (!quirks_omit(route, "stream_options"))
        PUT(body, "stream_options", OBJECT(KV("include_usage", json_true())));

    /* Each of Inception's diffusing chunks would replace the text, not add to it. */
    (void)quirks_take(body, "diffusing");
    if (schema)
        PUT(body, "response_format",
            OBJECT(KV("type", "json_schema"),
                   KV("json_schema", OBJECT(KV("name", "step"), KV("schema", schema)))));
    EACH (tool, dialogue_tools(ask, route))
        PUSH(tools, OBJECT(KV("type", "function"), KV("function", tool)));
    if (json_array_size(tools) > 0)
        PUT(body, "tools", tools);
    return body;
}

/* A new id is a new call, even if its index repeats. With neither, the last call goes on. */
static struct reply_call *call_for(struct reply *reply, const json_t *delta)
{
    const char *id = text_or(json_str(delta, "id"), NULL);
    int64_t index = json_is_integer(json_get(delta, "index")) ? json_int(delta, "index") : -1;
    struct reply_call *call = index >= 0     ? reply_find_call(reply, index)
                              : reply->calls ? reply->calls->prev
                                             : NULL;

    if (call && (!id || call->id.len == 0 || text_is(call->id.data, id)))
        return call;
    return reply_add_call(reply, index);
}

static void decode_call(struct reply *reply, struct reply_call *call, const json_t *delta)
{
    const json_t *function = json_get(delta, "function");

    if (!call)
        return;
    if (call->id.len == 0)
        reply_add(reply, &call->id, json_get(delta, "id"));
    if (call->name.len == 0)
        reply_add(reply, &call->name, json_get(function, "name"));
    if (call->extra.len == 0 && json_get(delta, "extra_content"))
        reply_keep(reply, &call->extra, JSON(json_text(json_get(delta, "extra_content"))));
    reply_add_arguments(reply, call, json_get(function, "arguments"));
}

static void decode_usage(struct reply *reply, const json_t *usage)
{
    const json_t *details = json_get(usage, "prompt_tokens_details");

    if (!json_get(usage, "prompt_tokens"))
        return;

    /* Some providers count reasoning only in the total. */
    int64_t input = reply_count(reply, usage, "prompt_tokens");
    reply->has_usage = true;
    reply->tokens = (struct tokens){
        .input = input,
        .output = max64(reply_count(reply, usage, "completion_tokens"),
                        reply_count(reply, usage, "total_tokens") - input),
        .cached = max64(reply_count(reply, details, "cached_tokens"),
                        reply_count(reply, usage, "prompt_cache_hit_tokens")),
        .cache_write = reply_count(reply, details, "cache_write_tokens"),
        .reasoning =
            reply_count(reply, json_get(usage, "completion_tokens_details"), "reasoning_tokens"),
    };
}

static void decode_finish(struct reply *reply, const char *reason)
{
    if (text_blank(reason))
        return;

    bool fault = text_is(reason, "error") || text_is(reason, "aborted") ||
                 text_is(reason, "insufficient_system_resource") ||
                 strcasestr(reason, "malformed_function_call");
    reply->complete = true;
    reply_stop(reply,
               fault                                   ? STOP_FAULT
               : text_is(reason, "length")             ? STOP_OUTPUT_LIMIT
               : text_is(reason, "model_length")       ? STOP_WINDOW_FULL
               : text_starts(reason, "content_filter") ? STOP_REFUSED
                                                       : STOP_DONE,
               reason);
}

static void decode(struct reply *reply, const json_t *chunk)
{
    const json_t *choice = json_array_get(json_get(chunk, "choices"), 0);
    const json_t *whole = json_get(choice, "delta") ? NULL : json_get(choice, "message");
    const json_t *delta = whole ? whole : json_get(choice, "delta");
    const json_t *reasoning = json_get(delta, "reasoning_content");
    const json_t *groq = json_get(chunk, "x_groq");

    reply_add(reply, &reply->text, json_get(delta, "content"));
    EACH (part, json_get(delta, "content")) {
        reply_add(reply, &reply->text, json_get(part, "text"));
        EACH (thought, json_get(part, "thinking"))
            reply_add(reply, &reply->reasoning, json_get(thought, "text"));
    }
    reply_add(reply, &reply->text, json_get(delta, "refusal"));
    reply_add(reply, &reply->reasoning, reasoning ? reasoning : json_get(delta, "reasoning"));
    EACH (call, json_get(delta, "tool_calls"))
        decode_call(reply, whole ? reply_add_call(reply, -1) : call_for(reply, call), call);
    decode_finish(reply, json_str(choice, "finish_reason"));
    decode_usage(reply, json_get(groq, "usage"));
    decode_usage(reply, json_get(chunk, "usage"));
    if (json_get(groq, "error") || json_get(choice, "error"))
        reply_abandon(reply, json_get(groq, "error") ? groq : choice);
}

const struct protocol openai_protocol = {"openai", true, path, build, decode};
