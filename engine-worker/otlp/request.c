#include "engine-worker/otlp/request.h"

#include <inttypes.h>

#include "lib/records.h"
#include "lib/text.h"

enum { KIND_INTERNAL = 1, KIND_CLIENT = 3 };
enum { STATUS_ERROR = 2 };

/* Presets that the conventions know by another name. */
static const struct {
    const char *preset, *name;
} provider_names[] = {
    {"google", "gcp.gemini"},
    {"azure", "azure.ai.openai"},
    {"mistral", "mistral_ai"},
    {"xai", "x_ai"},
};

/* What sets one kind of span apart. */
struct shape {
    const char *operation, *subject;
    int kind;
    const char *failure; /* its error.type, or NULL */
    json_t *attributes;  /* null members are left out */
};

static json_t *list_of(const json_t *item)
{
    json_t *list = json_array();

    PUSH(list, item);
    return list;
}

static json_t *key_values(json_t *attributes)
{
    json_t *list = json_array();
    const char *key;
    const json_t *value;

    json_object_foreach (attributes, key, value) {
        const json_t *any = json_is_string(value) ? OBJECT(KV("stringValue", value))
                            : json_is_real(value) ? OBJECT(KV("doubleValue", value))
                            : json_is_integer(value)
                                ? OBJECT(KV("intValue", strf("%lld", json_integer_value(value))))
                                : NULL;
        if (any)
            PUSH(list, OBJECT(KV("key", key), KV("value", any)));
    }
    return list;
}

/* Messages are JSON in a string, which every backend can store. */
static const char *messages(const char *role, const char *text, const char *finish_reason)
{
    json_t *message = OBJECT(KV("role", role),
                             KV("parts", list_of(OBJECT(KV("type", "text"), KV("content", text)))));

    if (finish_reason)
        PUT(message, "finish_reason", finish_reason);
    return text_blank(text) ? NULL : json_text(list_of(message));
}

static json_t *exchange(const json_t *span)
{
    const json_t *usage = json_get(span, "usage");

    return OBJECT(
        KV("gen_ai.usage.input_tokens", json_get(usage, "input")),
        KV("gen_ai.usage.output_tokens", json_get(usage, "output")),
        KV("gen_ai.usage.cache_read.input_tokens", json_get(usage, "cached")),
        KV("gen_ai.usage.cache_creation.input_tokens", json_get(usage, "cache_write")),
        KV("tadpole.cost_usd", (double)json_int(span, "cost") / 1e6),
        KV("gen_ai.input.messages", messages("user", json_str(span, "input"), NULL)),
        KV("gen_ai.output.messages", messages("assistant", json_str(span, "output"), "stop")));
}

static const char *provider_name(const json_t *span)
{
    for (size_t i = 0; i < COUNT(provider_names); i++)
        if (text_is(json_str(span, "preset"), provider_names[i].preset))
            return provider_names[i].name;
    return text_or(json_str(span, "preset"), json_str(span, "provider"));
}

static struct shape of_run(const json_t *span)
{
    const char *outcome = json_str(span, "outcome");

    return (struct shape){"invoke_agent", json_str(span, "agent_name"), KIND_INTERNAL,
                          text_is(outcome, "completed") ? NULL : outcome, exchange(span)};
}

static struct shape of_model_call(const json_t *span)
{
    int64_t status = json_int(span, "status");
    const char *failure = status >= 400 ? strf("%" PRId64, status) : "_OTHER";

    return (struct shape){
        "chat", json_str(span, "model"), KIND_CLIENT,
        record_kind(span) == RECORD_MODEL_ERROR ? failure : NULL,
        json_merge(exchange(span),
                   OBJECT(KV("gen_ai.provider.name", provider_name(span)),
                          KV("gen_ai.request.model", json_get(span, "model")),
                          KV("gen_ai.request.max_tokens", json_get(span, "max_output")),
                          KV("server.address", json_get(span, "host"))))};
}

static struct shape of_tool_call(const json_t *span)
{
    const char *failure = json_bool(span, "refused") ? "refused" : "tool_error";

    return (struct shape){"execute_tool", json_str(span, "tool"), KIND_INTERNAL,
                          json_bool(span, "failed") ? failure : NULL,
                          OBJECT(KV("gen_ai.tool.name", json_get(span, "tool")),
                                 KV("gen_ai.tool.type", "function"),
                                 KV("gen_ai.tool.call.arguments", json_get(span, "input")),
                                 KV("gen_ai.tool.call.result", json_get(span, "output")))};
}

/* The same ids as the WebSocket's spans have. */
static const char *id_of(bool is_run, int64_t number)
{
    return strf("%d%015" PRIx64, is_run, number);
}

static const char *nanoseconds(int64_t ms)
{
    return strf("%" PRId64 "000000", ms);
}

static json_t *span_of(const json_t *row)
{
    bool is_run = record_kind(row) == RECORD_FINISHED;
    int64_t parent = json_int(row, is_run ? "parent" : "run");
    struct shape shape = is_run                                   ? of_run(row)
                         : record_kind(row) == RECORD_TOOL_RESULT ? of_tool_call(row)
                                                                  : of_model_call(row);
    json_t *attributes =
        OBJECT(KV("gen_ai.operation.name", shape.operation),
               KV("gen_ai.agent.id", json_get(row, "agent_id")),
               KV("gen_ai.agent.name", json_get(row, "agent_name")),
               KV("gen_ai.conversation.id", json_get(row, "conversation")),
               KV("tadpole.mission.id", json_get(row, "mission")),
               KV("tadpole.cluster.id", json_get(row, "cluster")), KV("error.type", shape.failure));
    json_t *span = OBJECT(
        KV("traceId", json_get(row, "trace_id")),
        KV("spanId", id_of(is_run, json_int(row, is_run ? "run" : "entry"))),
        KV("name", text_trim(strf("%s %s", shape.operation, text_or(shape.subject, "")))),
        KV("kind", shape.kind), KV("startTimeUnixNano", nanoseconds(json_int(row, "start"))),
        KV("endTimeUnixNano", nanoseconds(max64(json_int(row, "start"), json_int(row, "end")))),
        KV("attributes", key_values(json_merge(attributes, shape.attributes))));

    if (parent)
        PUT(span, "parentSpanId", id_of(true, parent));
    if (shape.failure)
        PUT(span, "status",
            OBJECT(KV("code", STATUS_ERROR), KV("message", text_or(json_str(row, "error"), ""))));
    return span;
}

json_t *otlp_request(const char *service, const json_t *spans)
{
    json_t *all = json_array();

    EACH (row, spans)
        PUSH(all, span_of(row));

    const json_t *scope = OBJECT(KV("name", "tadpole"), KV("version", TADPOLE_VERSION));
    json_t *about = OBJECT(KV("service.name", service), KV("service.version", TADPOLE_VERSION));
    return OBJECT(KV(
        "resourceSpans",
        list_of(OBJECT(KV("resource", OBJECT(KV("attributes", key_values(about)))),
                       KV("scopeSpans", list_of(OBJECT(KV("scope", scope), KV("spans", all))))))));
}
