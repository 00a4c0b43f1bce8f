/* Gemini's generateContent. */
#include "engine-worker/providers/gemini.h"

#include <string.h>

#include "engine-worker/providers/constrained.h"
#include "engine-worker/providers/dialogue.h"
#include "engine-worker/providers/protocol.h"
#include "engine-worker/providers/quirks.h"
#include "lib/text.h"

/* A reply's parts have no index. These tell the plain text ones, which may be joined. */
#define PLAIN_PART 0
#define OTHER_PART 1

json_t *gemini_extra(const char *signature)
{
    return OBJECT(KV("google", OBJECT(KV("thought_signature", signature))));
}

static const char *path(const json_t *route)
{
    const char *model = text_or(json_str(route, "model"), "");

    if (text_starts(model, "models/"))
        model += strlen("models/");
    return protocol_path(
        route, strf("/models/%s:streamGenerateContent?alt=sse", text_url_encode(model, "")));
}

static json_t *parts_of(const char *text, const struct image *images, size_t image_count)
{
    json_t *parts = json_array();

    for (size_t i = 0; i < image_count; i++)
        PUSH(parts, OBJECT(KV("inlineData", OBJECT(KV("mimeType", images[i].media_type),
                                                   KV("data", images[i].data)))));
    PUSH(parts, OBJECT(KV("text", text)));
    return parts;
}

static json_t *write_user(const char *text, const struct image *images, size_t image_count)
{
    return OBJECT(KV("role", "user"), KV("parts", parts_of(text, images, image_count)));
}

static json_t *write_answer(const char *text, UNUSED const json_t *route)
{
    return OBJECT(KV("role", "model"), KV("parts", parts_of(text, NULL, 0)));
}

/* Of parallel calls only the first has a signature, and it must have one. */
static json_t *write_call(const struct ask_call *call, bool is_first)
{
    const char *own = json_str(json_get(json_read(call->extra), "google"), "thought_signature");
    json_t *part = OBJECT(KV("functionCall", OBJECT(KV("id", call->id), KV("name", call->name),
                                                    KV("args", dialogue_arguments(call)))));

    if (own || is_first)
        PUT(part, "thoughtSignature", text_or(own, GEMINI_UNSIGNED));
    return part;
}

static void write_turn(json_t *contents, const struct ask_turn *turn, const json_t *route);
static const struct dialect dialect = {write_user, write_answer, write_turn, .plain_ids = true};

static void write_turn(json_t *contents, const struct ask_turn *turn, UNUSED const json_t *route)
{
    json_t *text = text_blank(turn->text) ? NULL : OBJECT(KV("text", turn->text));
    json_t *images = dialogue_result_images(turn, &dialect);
    json_t *calls = json_array();
    json_t *results = json_array();

    for (const struct ask_call *call = turn->calls; call < turn->calls + turn->call_count; call++) {
        json_t *response = OBJECT(KV(call->failed ? "error" : "output", call->result));
        PUSH(calls, write_call(call, call == turn->calls));
        PUSH(results,
             OBJECT(KV("functionResponse", OBJECT(KV("id", call->id), KV("name", call->name),
                                                  KV("response", response)))));
    }
    PUSH(contents, OBJECT(KV("role", "model"),
                          KV("parts", dialogue_parts(turn, gemini_protocol.wire, text, calls))));
    PUSH(contents, OBJECT(KV("role", "user"), KV("parts", results)));
    if (images)
        PUSH(contents, images);
}

/* `parameters` would take only a subset of JSON Schema. */
static json_t *write_tools(const json_t *declared)
{
    json_t *functions = json_array();
    json_t *tools = json_array();

    EACH (tool, declared)
        PUSH(functions, OBJECT(KV("name", json_get(tool, "name")),
                               KV("description", json_get(tool, "description")),
                               KV("parametersJsonSchema", json_get(tool, "parameters"))));
    PUSH(tools, OBJECT(KV("functionDeclarations", functions)));
    return tools;
}

static void move(json_t *from, json_t *to, const char *const *names)
{
    for (; *names; names++) {
        json_t *value = quirks_take(from, *names);
        if (value)
            PUT(to, *names, value);
    }
}

static json_t *build(const struct ask *ask, const json_t *route)
{
    json_t *config = quirks_parameters(ask, route, NULL, CHOICES("temperature", "top_p", "top_k"));
    json_t *body = OBJECT(KV("contents", dialogue_messages(ask, route, &dialect)),
                          KV("generationConfig", config));
    const char *system = dialogue_system(ask, route);
    json_t *schema = constrained_schema(ask, route);
    json_t *tools = dialogue_tools(ask, route);

    move(config, body,
         CHOICES("safetySettings", "toolConfig", "labels", "serviceTier", "cachedContent"));
    move(config, config, CHOICES("topP", "topK"));
    PUT(config, "maxOutputTokens", ask->max_output);
    if (system)
        PUT(body, "systemInstruction", OBJECT(KV("parts", parts_of(system, NULL, 0))));
    if (tools)
        PUT(body, "tools", write_tools(tools));
    if (schema) {
        PUT(config, "responseMimeType", "application/json");
        PUT(config, "responseJsonSchema", schema);
    }
    return body;
}

static void decode_call(struct reply *reply, const json_t *function, const char *signature)
{
    struct reply_call *call = reply_add_call(reply, -1);

    if (!call || !reply_add_part(reply, OTHER_PART, NULL, NULL))
        return;
    reply_add(reply, &call->id, json_get(function, "id"));
    reply_add(reply, &call->name, json_get(function, "name"));
    reply_add_arguments(reply, call, json_get(function, "args"));
    if (signature)
        reply_keep(reply, &call->extra, JSON(json_text(gemini_extra(signature))));
}

static void decode_part(struct reply *reply, const json_t *part)
{
    const char *signature = text_or(json_str(part, "thoughtSignature"), NULL);
    const json_t *text = json_get(part, "text");
    bool thought = json_bool(part, "thought");

    reply_add(reply, thought ? &reply->reasoning : &reply->text, text);
    if (json_get(part, "functionCall")) {
        decode_call(reply, json_get(part, "functionCall"), signature);
    } else if (signature) {
        json_t *kept = json_merge(OBJECT(KV("text", "")), part);
        reply->is_signed = true;
        (void)reply_add_part(reply, OTHER_PART, kept, NULL);
    } else if (text && !thought) {
        struct reply_part *last = reply->parts ? reply->parts->prev : NULL;
        if (!last || last->index != PLAIN_PART)
            last = reply_add_part(reply, PLAIN_PART, json_object(), "text");
        if (last)
            reply_keep(reply, &last->text, text);
    }
}

static enum reply_stop stop_of(const char *reason)
{
    if (text_is(reason, "STOP"))
        return STOP_DONE;
    if (text_is(reason, "MAX_TOKENS"))
        return STOP_OUTPUT_LIMIT;
    return strstr(reason, "MALFORMED") || strstr(reason, "TOOL_CALL") || text_is(reason, "OTHER")
               ? STOP_FAULT
               : STOP_REFUSED;
}

static void decode(struct reply *reply, const json_t *response)
{
    const json_t *candidate = json_array_get(json_get(response, "candidates"), 0);
    const json_t *usage = json_get(response, "usageMetadata");
    const char *blocked = json_str(json_get(response, "promptFeedback"), "blockReason");
    const char *reason = json_str(candidate, "finishReason");

    EACH (part, json_get(json_get(candidate, "content"), "parts"))
        decode_part(reply, part);
    if (blocked || (!text_blank(reason) && !text_is(reason, "FINISH_REASON_UNSPECIFIED"))) {
        reply->complete = true;
        reply_stop(reply, blocked ? STOP_REFUSED : stop_of(reason), blocked ? blocked : reason);
    }
    if (json_get(usage, "promptTokenCount")) {
        int64_t thoughts = reply_count(reply, usage, "thoughtsTokenCount");
        reply->tokens = (struct tokens){
            .input = reply_count(reply, usage, "promptTokenCount"),
            .output = reply_count(reply, usage, "candidatesTokenCount") + thoughts,
            .cached = reply_count(reply, usage, "cachedContentTokenCount"),
            .reasoning = thoughts,
        };
        reply->has_usage = reply->complete;
    }
}

const struct protocol gemini_protocol = {"gemini", true, path, build, decode};
