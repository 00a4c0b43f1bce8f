/* Anthropic's Messages. */
#include "engine-worker/providers/dialogue.h"
#include "engine-worker/providers/protocol.h"
#include "engine-worker/providers/quirks.h"
#include "lib/text.h"

#define LEAST_THINKING_TOKENS 1024

static const char *path(const json_t *route)
{
    return protocol_path(route, "/messages");
}

static json_t *text_block(const char *text)
{
    return OBJECT(KV("type", "text"), KV("text", text));
}

/* Blank text blocks are refused. */
static json_t *blocks_of(const char *text, const struct image *images, size_t image_count)
{
    json_t *blocks = json_array();

    for (size_t i = 0; i < image_count; i++) {
        json_t *source = OBJECT(KV("type", "base64"), KV("media_type", images[i].media_type),
                                KV("data", images[i].data));
        PUSH(blocks, OBJECT(KV("type", "image"), KV("source", source)));
    }
    if (!text_blank(text))
        PUSH(blocks, text_block(text));
    return blocks;
}

static json_t *write_user(const char *text, const struct image *images, size_t image_count)
{
    return OBJECT(KV("role", "user"), KV("content", blocks_of(text, images, image_count)));
}

static json_t *write_answer(const char *text, UNUSED const json_t *route)
{
    return OBJECT(KV("role", "assistant"), KV("content", blocks_of(text, NULL, 0)));
}

static json_t *write_result(const struct ask_call *call)
{
    json_t *result = OBJECT(KV("type", "tool_result"), KV("tool_use_id", call->id));

    if (call->image)
        PUT(result, "content", blocks_of(call->result, call->image, 1));
    else if (!text_blank(call->result))
        PUT(result, "content", call->result);
    if (call->failed)
        PUT(result, "is_error", json_true());
    return result;
}

static void write_turn(json_t *messages, const struct ask_turn *turn, UNUSED const json_t *route)
{
    json_t *text = text_blank(turn->text) ? NULL : text_block(turn->text);
    json_t *calls = json_array();
    json_t *results = json_array();

    for (const struct ask_call *call = turn->calls; call < turn->calls + turn->call_count; call++) {
        PUSH(calls, OBJECT(KV("type", "tool_use"), KV("id", call->id), KV("name", call->name),
                           KV("input", dialogue_arguments(call))));
        PUSH(results, write_result(call));
    }
    PUSH(messages,
         OBJECT(KV("role", "assistant"),
                KV("content", dialogue_parts(turn, anthropic_protocol.wire, text, calls))));
    PUSH(messages, OBJECT(KV("role", "user"), KV("content", results)));
}

/* Thinking to a budget needs room under max_tokens. Nor can it start in the middle of a task:
 * the task's first reply has to open with the model's own thinking. */
static void fit_thinking(json_t *body, const struct ask *ask, const json_t *route)
{
    const json_t *thinking = json_get(body, "thinking");
    int64_t budget = max64(json_int(thinking, "budget_tokens"), LEAST_THINKING_TOKENS);
    bool too_late = json_get(body, "tools") && ask->turn_count > 0 && !ask->turns[0].raw;

    if (!text_is(json_str(thinking, "type"), "enabled"))
        return;
    if (quirk_on(route, "adaptive_thinking"))
        PUT(body, "thinking", OBJECT(KV("type", "adaptive")));
    else if (too_late || ask->max_output <= LEAST_THINKING_TOKENS)
        (void)quirks_take(body, "thinking");
    else
        PUT(body, "thinking",
            json_overlay(json_merge(json_object(), thinking),
                         OBJECT(KV("budget_tokens", min64(budget, ask->max_output - 1)))));
}

static json_t *build(const struct ask *ask, const json_t *route)
{
    static const struct dialect dialect = {write_user, write_answer, write_turn, .plain_ids = true};
    json_t *usual = OBJECT(KV("cache_control", OBJECT(KV("type", "ephemeral"))));
    json_t *body = quirks_parameters(ask, route, usual, CHOICES("temperature", "top_p", "top_k"));
    json_t *system = blocks_of(dialogue_system(ask, route), NULL, 0);
    json_t *tools = json_array();

    PUT(body, "model", json_get(route, "model"));
    PUT(body, "max_tokens", ask->max_output);
    PUT(body, "messages", dialogue_messages(ask, route, &dialect));
    PUT(body, "stream", json_true());

    /* The request's own mark caches this run so far. This one serves the agent's other runs. */
    if (json_array_size(system) > 0) {
        if (json_get(body, "cache_control"))
            PUT(json_array_get(system, 0), "cache_control", json_get(body, "cache_control"));
        PUT(body, "system", system);
    }
    EACH (tool, dialogue_tools(ask, route))
        PUSH(tools, OBJECT(KV("name", json_get(tool, "name")),
                           KV("description", json_get(tool, "description")),
                           KV("input_schema", json_get(tool, "parameters"))));
    if (json_array_size(tools) > 0)
        PUT(body, "tools", tools);

    fit_thinking(body, ask, route);
    if (json_get(body, "thinking") &&
        !text_is(json_str(json_get(body, "thinking"), "type"), "disabled")) {
        (void)quirks_take(body, "temperature");
        (void)quirks_take(body, "top_k");
    }
    return body;
}

static void decode_block(struct reply *reply, int64_t index, const json_t *block)
{
    const char *type = json_str(block, "type");

    if (text_is(type, "tool_use")) {
        struct reply_call *call = reply_add_call(reply, index);
        if (!call || !reply_add_part(reply, -1, NULL, NULL))
            return;
        reply_add(reply, &call->id, json_get(block, "id"));
        reply_add(reply, &call->name, json_get(block, "name"));
        if (json_object_size(json_get(block, "input")) > 0)
            reply_add_arguments(reply, call, json_get(block, "input"));
    } else if (text_is(type, "text")) {
        reply_add(reply, &reply->text, json_get(block, "text"));
        (void)reply_add_part(reply, index, text_block(json_str(block, "text")), "text");
    } else if (text_is(type, "thinking") || text_is(type, "redacted_thinking")) {
        reply->is_signed = true;
        reply_add(reply, &reply->reasoning, json_get(block, "thinking"));
        (void)reply_add_part(reply, index, block, "thinking");
    }
}

static void decode_delta(struct reply *reply, int64_t index, const json_t *delta)
{
    struct reply_part *part = reply_find_part(reply, index);
    struct reply_call *call = reply_find_call(reply, index);

    reply_add(reply, &reply->text, json_get(delta, "text"));
    reply_add(reply, &reply->reasoning, json_get(delta, "thinking"));
    if (call)
        reply_add(reply, &call->arguments, json_get(delta, "partial_json"));
    if (part && part->text_key) {
        reply_keep(reply, &part->text, json_get(delta, part->text_key));
        reply_keep(reply, &part->signature, json_get(delta, "signature"));
    }
}

static int64_t latest(struct reply *reply, const json_t *usage, const char *key, int64_t before)
{
    return json_get(usage, key) ? reply_count(reply, usage, key) : before;
}

/* Each count replaces the last. input_tokens leaves out what was read from or put in the cache. */
static void decode_usage(struct reply *reply, const json_t *usage)
{
    struct tokens *tokens = &reply->tokens;
    int64_t plain =
        latest(reply, usage, "input_tokens", tokens->input - tokens->cached - tokens->cache_write);

    tokens->cached = latest(reply, usage, "cache_read_input_tokens", tokens->cached);
    tokens->cache_write = latest(reply, usage, "cache_creation_input_tokens", tokens->cache_write);
    tokens->input = plain + tokens->cached + tokens->cache_write;
    tokens->output = latest(reply, usage, "output_tokens", tokens->output);
    tokens->reasoning = latest(reply, json_get(usage, "output_tokens_details"), "thinking_tokens",
                               tokens->reasoning);
}

/* Only the provider's own tools pause a turn, and none is offered. So a pause is a fault. */
static void decode_end(struct reply *reply, const char *reason, const json_t *usage)
{
    reply_stop(reply,
               text_is(reason, "max_tokens")                      ? STOP_OUTPUT_LIMIT
               : text_is(reason, "model_context_window_exceeded") ? STOP_WINDOW_FULL
               : text_is(reason, "refusal")                       ? STOP_REFUSED
               : text_is(reason, "pause_turn")                    ? STOP_FAULT
                                                                  : STOP_DONE,
               reason);
    decode_usage(reply, usage);
    reply->has_usage = reply->has_usage || json_get(usage, "output_tokens");
}

static void decode(struct reply *reply, const json_t *event)
{
    const char *type = json_str(event, "type");
    const json_t *delta = json_get(event, "delta");

    if (text_is(type, "message_start")) {
        decode_usage(reply, json_get(json_get(event, "message"), "usage"));
    } else if (text_is(type, "content_block_start")) {
        decode_block(reply, json_int(event, "index"), json_get(event, "content_block"));
    } else if (text_is(type, "content_block_delta")) {
        decode_delta(reply, json_int(event, "index"), delta);
    } else if (text_is(type, "message_delta")) {
        decode_end(reply, json_str(delta, "stop_reason"), json_get(event, "usage"));
    } else if (text_is(type, "message_stop")) {
        reply->complete = true;
    } else if (text_is(type, "message")) {
        EACH (block, json_get(event, "content"))
            decode_block(reply, (int64_t)block_index, block);
        decode_end(reply, json_str(event, "stop_reason"), json_get(event, "usage"));
        reply->complete = true;
    }
}

const struct protocol anthropic_protocol = {"anthropic", true, path, build, decode};
