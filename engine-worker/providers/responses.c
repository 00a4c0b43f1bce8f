/* OpenAI's Responses, which Perplexity's Agent API also speaks. Every request holds the whole run,
 * and the provider is asked to store nothing. */
#include <string.h>

#include "engine-worker/providers/constrained.h"
#include "engine-worker/providers/dialogue.h"
#include "engine-worker/providers/protocol.h"
#include "engine-worker/providers/quirks.h"
#include "lib/text.h"

/* Without its slash, a path could change the host that gets the key. */
static const char *path(const json_t *route)
{
    const char *own = json_string_value(quirk(route, "path"));

    return protocol_path(route, text_starts(own, "/") ? own : "/responses");
}

static json_t *message(const char *role, json_t *content)
{
    return OBJECT(KV("type", "message"), KV("role", role), KV("content", content));
}

static json_t *write_user(const char *text, const struct image *images, size_t image_count)
{
    json_t *parts = json_array();

    PUSH(parts, OBJECT(KV("type", "input_text"), KV("text", text)));
    for (size_t i = 0; i < image_count; i++)
        PUSH(parts,
             OBJECT(KV("type", "input_image"), KV("image_url", dialogue_image_url(&images[i]))));
    return message("user", image_count > 0 ? parts : JSON(text));
}

static json_t *write_answer(const char *text, UNUSED const json_t *route)
{
    return message("assistant", JSON(text));
}

static void write_turn(json_t *input, const struct ask_turn *turn, const json_t *route);
static const struct dialect dialect = {write_user, write_answer, write_turn, .plain_ids = true};

static void write_turn(json_t *input, const struct ask_turn *turn, const json_t *route)
{
    json_t *text = text_blank(turn->text) ? NULL : write_answer(turn->text, route);
    json_t *images = dialogue_result_images(turn, &dialect);
    json_t *calls = json_array();

    for (const struct ask_call *call = turn->calls; call < turn->calls + turn->call_count; call++) {
        const char *signature = json_str(json_read(call->extra), "thought_signature");
        json_t *item =
            OBJECT(KV("type", "function_call"), KV("call_id", call->id), KV("name", call->name),
                   KV("arguments", json_text(dialogue_arguments(call))));
        if (signature)
            PUT(item, "thought_signature", signature);
        PUSH(calls, item);
    }
    EACH (item, dialogue_parts(turn, responses_protocol.wire, text, calls))
        PUSH(input, item);
    for (const struct ask_call *call = turn->calls; call < turn->calls + turn->call_count; call++)
        PUSH(input, OBJECT(KV("type", "function_call_output"), KV("call_id", call->id),
                           KV("output", call->result)));
    if (images)
        PUSH(input, images);
}

static json_t *build(const struct ask *ask, const json_t *route)
{
    json_t *usual = json_read("{\"include\":[\"reasoning.encrypted_content\"]}");
    json_t *body = quirks_parameters(ask, route, usual, CHOICES("temperature", "top_p"));
    const char *system = dialogue_system(ask, route);
    json_t *schema = constrained_schema(ask, route);
    json_t *tools = dialogue_tools(ask, route);

    PUT(body, "model", json_get(route, "model"));
    PUT(body, "input", dialogue_messages(ask, route, &dialect));
    PUT(body, "max_output_tokens", ask->max_output);
    PUT(body, "stream", json_true());
    if (!quirks_omit(route, "store"))
        PUT(body, "store", json_false());
    if (system)
        PUT(body, "instructions", system);

    /* Strict is the default here, and would make every optional argument required. */
    EACH (tool, tools)
        json_merge(tool, OBJECT(KV("type", "function"), KV("strict", json_false())));
    if (tools)
        PUT(body, "tools", tools);
    if (schema)
        PUT(body, "text",
            OBJECT(KV("format", OBJECT(KV("type", "json_schema"), KV("name", "step"),
                                       KV("strict", json_false()), KV("schema", schema)))));
    return body;
}

static void decode_call(struct reply *reply, int64_t index, const json_t *item)
{
    struct reply_call *call = reply_find_call(reply, index);
    const json_t *signature = json_get(item, "thought_signature");

    if (!call &&
        (!(call = reply_add_call(reply, index)) || !reply_add_part(reply, index, NULL, NULL)))
        return;
    if (call->id.len == 0)
        reply_add(reply, &call->id, json_get(item, "call_id"));
    if (call->name.len == 0)
        reply_add(reply, &call->name, json_get(item, "name"));
    if (signature && call->extra.len == 0)
        reply_keep(reply, &call->extra,
                   JSON(json_text(OBJECT(KV("thought_signature", signature)))));

    /* An item holds all of its arguments so far. */
    if (!text_blank(json_str(item, "arguments"))) {
        reply->bytes -= call->arguments.len;
        buf_clear(&call->arguments);
        reply_add_arguments(reply, call, json_get(item, "arguments"));
    }
}

static void decode_text(struct reply *reply, int64_t index, const json_t *text)
{
    struct reply_part *part = reply_find_part(reply, index);

    if (!part)
        part = reply_add_part(reply, index, message("assistant", JSON("")), "content");
    reply_add(reply, &reply->text, text);
    if (part && part->text_key)
        reply_keep(reply, &part->text, text);
}

/* An item may come in pieces, then whole, then again in the finished response; or only in one of
 * those ways. */
static void decode_item(struct reply *reply, int64_t index, const json_t *item, bool with_text)
{
    const char *type = json_str(item, "type");

    if (text_is(type, "function_call"))
        decode_call(reply, index, item);
    if (reply_find_part(reply, index))
        return;
    if (text_is(type, "reasoning") && json_get(item, "encrypted_content")) {
        reply->is_signed = true;
        (void)reply_add_part(reply, index, item, NULL);
    } else if (text_is(type, "message") && with_text) {
        EACH (part, json_get(item, "content"))
            decode_text(reply, index, json_get(part, json_get(part, "text") ? "text" : "refusal"));
    }
}

static void decode_usage(struct reply *reply, const json_t *usage)
{
    const json_t *details = json_get(usage, "input_tokens_details");

    reply->has_usage = json_get(usage, "input_tokens") != NULL;
    reply->tokens = (struct tokens){
        .input = reply_count(reply, usage, "input_tokens"),
        .output = reply_count(reply, usage, "output_tokens"),
        .cached = max64(reply_count(reply, details, "cached_tokens"),
                        reply_count(reply, details, "cache_read_input_tokens")),
        .cache_write = max64(reply_count(reply, details, "cache_write_tokens"),
                             reply_count(reply, details, "cache_creation_input_tokens")),
        .reasoning =
            reply_count(reply, json_get(usage, "output_tokens_details"), "reasoning_tokens"),
    };
}

static void decode_end(struct reply *reply, const json_t *response)
{
    const char *status = json_str(response, "status");
    const char *reason = json_str(json_get(response, "incomplete_details"), "reason");
    bool had_text = reply->text.len > 0, had_calls = reply->calls != NULL;

    /* Items are not always numbered here as they were in the stream, so none is taken twice. */
    EACH (item, json_get(response, "output"))
        if (!had_calls && (!had_text || text_is(json_str(item, "type"), "function_call")))
            decode_item(reply, -1 - (int64_t)item_index, item, true);
    decode_usage(reply, json_get(response, "usage"));
    reply->complete = true;
    if (json_get(response, "error"))
        reply_abandon(reply, OBJECT(KV("error", json_get(response, "error"))));
    else if (text_is(reason, "content_filter"))
        reply_stop(reply, STOP_REFUSED, reason);
    else if (text_is(status, "incomplete"))
        reply_stop(reply, STOP_OUTPUT_LIMIT, reason);
    else if (status && !text_is(status, "completed") && !text_is(status, "requires_action"))
        reply_stop(reply, STOP_FAULT, status);
}

static void decode(struct reply *reply, const json_t *event)
{
    const char *type = json_str(event, "type");
    const json_t *delta = json_get(event, "delta");
    const json_t *item = json_get(event, "item");
    int64_t index = json_int(event, "output_index");

    if (text_is(type, "response.output_text.delta") || text_is(type, "response.refusal.delta")) {
        decode_text(reply, index, delta);
    } else if (text_starts(type, "response.reasoning")) {
        reply_add(reply, &reply->reasoning, delta);
    } else if (text_is(type, "response.function_call_arguments.delta")) {
        struct reply_call *call = reply_find_call(reply, index);
        if (call)
            reply_add_arguments(reply, call, delta);
    } else if (text_is(type, "response.output_item.added")) {
        if (text_is(json_str(item, "type"), "function_call"))
            decode_call(reply, index, item);
    } else if (text_is(type, "response.output_item.done")) {
        decode_item(reply, index, item, reply->text.len == 0);
    } else if (text_is(type, "response.completed") || text_is(type, "response.incomplete") ||
               text_is(type, "response.failed") || text_is(type, "response.cancelled")) {
        json_t *response = OBJECT(KV("status", type + strlen("response.")));
        decode_end(reply, json_merge(response, json_get(event, "response")));
    } else if (text_is(json_str(event, "object"), "response")) {
        decode_end(reply, event);
    }
}

const struct protocol responses_protocol = {"responses", true, path, build, decode};
