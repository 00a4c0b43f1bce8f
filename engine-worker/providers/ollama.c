/* Ollama's own chat protocol. Unlike its OpenAI-style one, it can set the context size, and can
 * refuse a prompt that is too long instead of silently dropping the start of it. */
#include <string.h>

#include "engine-worker/providers/constrained.h"
#include "engine-worker/providers/dialogue.h"
#include "engine-worker/providers/protocol.h"
#include "engine-worker/providers/quirks.h"
#include "lib/settings.h"
#include "lib/text.h"

#define MOST_REFERENCES 64

static const char *path(UNUSED const json_t *route)
{
    return "/api/chat";
}

static json_t *write_user(const char *text, const struct image *images, size_t image_count)
{
    json_t *message = dialogue_message("user", text);
    json_t *listed = json_array();

    for (size_t i = 0; i < image_count; i++)
        PUSH(listed, images[i].data);
    if (image_count > 0)
        PUT(message, "images", listed);
    return message;
}

static json_t *write_answer(const char *text, UNUSED const json_t *route)
{
    return dialogue_message("assistant", text);
}

static void write_turn(json_t *messages, const struct ask_turn *turn, const json_t *route);
static const struct dialect dialect = {write_user, write_answer, write_turn,
                                       .system_is_message = true};

static void write_turn(json_t *messages, const struct ask_turn *turn, const json_t *route)
{
    json_t *message = write_answer(turn->text, route);
    json_t *images = dialogue_result_images(turn, &dialect);
    json_t *calls = json_array();

    PUT(message, "tool_calls", calls);
    if (turn->reasoning)
        PUT(message, "thinking", turn->reasoning);
    PUSH(messages, message);
    for (const struct ask_call *call = turn->calls; call < turn->calls + turn->call_count; call++) {
        json_t *function =
            OBJECT(KV("name", call->name), KV("arguments", dialogue_arguments(call)));
        PUSH(calls, OBJECT(KV("id", call->id), KV("function", function)));
        PUSH(messages, OBJECT(KV("role", "tool"), KV("content", call->result),
                              KV("tool_name", call->name), KV("tool_call_id", call->id)));
    }
    if (images)
        PUSH(messages, images);
}

/* Ollama drops $ref, so each is replaced by what it names. *left ends a schema that holds itself.
 */
static json_t *inlined(json_t *schema, const json_t *root, int *left)
{
    json_t *copy = json_is_array(schema) ? json_array() : json_object();
    const char *reference = json_str(schema, "$ref");
    const char *key;
    json_t *value;

    if (!json_is_array(schema) && !json_is_object(schema))
        return schema;
    EACH (item, schema)
        PUSH(copy, inlined(item, root, left));
    if (text_starts(reference, "#/") && (*left)-- > 0) {
        const char *name = strrchr(reference, '/') + 1;
        const json_t *all = json_get(root, strstr(reference, "$defs") ? "$defs" : "definitions");
        json_merge(copy, inlined(json_get(all, name), root, left));
    }
    json_object_foreach (schema, key, value)
        if (!(reference && text_is(key, "$ref")) &&
            !(schema == root && (text_is(key, "$defs") || text_is(key, "definitions"))))
            PUT(copy, key, inlined(value, root, left));
    return copy;
}

static json_t *write_tools(const json_t *declared)
{
    json_t *tools = json_array();

    EACH (tool, declared) {
        json_t *schema = json_get(tool, "parameters");
        int left = MOST_REFERENCES;
        PUT(tool, "parameters", inlined(schema, schema, &left));
        PUSH(tools, OBJECT(KV("type", "function"), KV("function", tool)));
    }
    return tools;
}

static json_t *build(const struct ask *ask, const json_t *route)
{
    static const char *const outside[] = {"truncate", "shift", "think", "keep_alive"};
    int64_t window = json_int(route, "context_window");
    int64_t context = setting_int(SET_OLLAMA_CONTEXT);
    json_t *schema = constrained_schema(ask, route);
    json_t *tools = dialogue_tools(ask, route);

    /* One steady size for every agent: a change makes Ollama load the model again. */
    json_t *usual = OBJECT(KV("num_ctx", window > 0 ? min64(window, context) : context),
                           KV("truncate", json_false()), KV("shift", json_false()));

    /* A call has to repeat names from the prompt exactly, which the usual penalty punishes. */
    if (constrained_applies(ask, route)) {
        PUT(usual, "repeat_penalty", 1.0);
        PUT(usual, "temperature", constrained_temperature(ask));
    }
    json_t *options =
        quirks_parameters(ask, route, usual, CHOICES("temperature", "top_p", "top_k"));
    json_t *body = OBJECT(KV("model", json_get(route, "model")),
                          KV("messages", dialogue_messages(ask, route, &dialect)),
                          KV("stream", json_true()), KV("options", options));

    for (size_t i = 0; i < COUNT(outside); i++) {
        json_t *value = quirks_take(options, outside[i]);
        if (value)
            PUT(body, outside[i], value);
    }
    PUT(options, "num_predict", ask->max_output);
    if (schema)
        PUT(body, "format", schema);
    if (tools)
        PUT(body, "tools", write_tools(tools));
    return body;
}

static void decode(struct reply *reply, const json_t *line)
{
    const json_t *message = json_get(line, "message");

    reply_add(reply, &reply->text, json_get(message, "content"));
    reply_add(reply, &reply->reasoning, json_get(message, "thinking"));
    EACH (item, json_get(message, "tool_calls")) {
        const json_t *function = json_get(item, "function");
        struct reply_call *call = reply_add_call(reply, -1);
        if (!call)
            return;
        reply_add(reply, &call->id, json_get(item, "id"));
        reply_add(reply, &call->name, json_get(function, "name"));
        reply_add_arguments(reply, call, json_get(function, "arguments"));
    }
    if (json_bool(line, "done")) {
        const char *reason = json_str(line, "done_reason");
        reply->complete = reply->has_usage = true;
        reply_stop(reply, text_is(reason, "length") ? STOP_OUTPUT_LIMIT : STOP_DONE, reason);
        reply->tokens.input = reply_count(reply, line, "prompt_eval_count");
        reply->tokens.output = reply_count(reply, line, "eval_count");
    }
}

const struct protocol ollama_protocol = {"ollama", false, path, build, decode};
