/* embed.c - turns the input's `texts` into vectors, with the route's model.
 *
 * The outcome is {vectors, tokens?}, with a packed vector (see lib/embeddings.h) or null for each
 * text. A failure adds `tokens` if it is known to have cost none, `refused` if one of the texts may
 * be to blame, and `wait_ms` if the provider asks for a rest. */
#include <string.h>

#include "engine-worker/errands/errand.h"
#include "engine-worker/errands/trouble.h"
#include "engine-worker/providers/failure.h"
#include "engine-worker/providers/forwarding.h"
#include "engine-worker/providers/protocol.h"
#include "engine-worker/providers/waits.h"
#include "lib/buf.h"
#include "lib/clock.h"
#include "lib/embeddings.h"
#include "lib/text.h"

#define PATIENCE_MS (3 * MINUTE) /* a local model may have to be loaded first */
#define MOST_REPLY_BYTES (16 * MIB)

static const char *gemini_name(const json_t *route)
{
    const char *model = text_or(json_str(route, "model"), "");

    return model + (text_starts(model, "models/") ? strlen("models/") : 0);
}

static struct egress_request request_for(const json_t *route, const json_t *texts)
{
    const struct protocol *protocol = protocol_of(route);
    json_t *body = OBJECT(KV("model", json_get(route, "model")), KV("input", texts));
    json_t *requests = json_array();

    if (protocol == &ollama_protocol)
        return (struct egress_request){.path = "/api/embed", .body = body};
    if (protocol != &gemini_protocol)
        return (struct egress_request){.path = protocol_path(route, "/embeddings"), .body = body};
    EACH (text, texts) {
        json_t *parts = json_array();

        PUSH(parts, OBJECT(KV("text", text)));
        PUSH(requests, OBJECT(KV("model", strf("models/%s", gemini_name(route))),
                              KV("content", OBJECT(KV("parts", parts)))));
    }
    return (struct egress_request){
        .path = protocol_path(
            route, strf("/models/%s:batchEmbedContents", text_url_encode(gemini_name(route), ""))),
        .body = OBJECT(KV("requests", requests))};
}

/* NULL unless the reply has exactly one item for each text. OpenAI's may come in any order. */
static json_t *vectors_in(const json_t *reply, size_t count)
{
    const json_t *items = json_get(reply, json_get(reply, "data") ? "data" : "embeddings");
    const json_t **placed = scope_alloc((count + 1) * sizeof(const json_t *));
    json_t *vectors = json_array();

    if (json_array_size(items) != count)
        return NULL;
    EACH (item, items) {
        size_t at = json_get(item, "index") ? (size_t)json_int(item, "index") : item_index;

        if (at >= count || placed[at])
            return NULL;
        placed[at] = item;
    }
    for (size_t i = 0; i < count; i++) {
        const json_t *inner =
            json_get(placed[i], json_get(placed[i], "values") ? "values" : "embedding");
        PUSH(vectors, embedding_pack(inner ? inner : placed[i]));
    }
    return vectors;
}

static json_t *tokens_in(const json_t *reply)
{
    int64_t tokens = max64(max64(json_int(json_get(reply, "usage"), "prompt_tokens"),
                                 json_int(json_get(reply, "usageMetadata"), "promptTokenCount")),
                           json_int(reply, "prompt_eval_count"));

    return tokens > 0 && tokens < INT32_MAX ? JSON(tokens) : NULL;
}

static json_t *failure_of(const json_t *route, const struct egress_outcome *outcome)
{
    long status = outcome->failure ? 0 : outcome->status;
    const json_t *body = json_read(outcome->body);
    const char *model = json_str(route, "model");
    json_t *failure = trouble_of_reply(route, outcome);

    if (status == 404 && strstr(text_or(failure_message(body), ""), model))
        failure = errand_failure(
            FAULT_NO_MODEL,
            protocol_of(route) == &ollama_protocol
                ? strf("%s is not pulled. Run: ollama pull %s", model, model)
                : strf("%s has no embedding model %s.", json_str(route, "provider"), model));
    if (!outcome->sent || status >= 300)
        PUT(failure, "tokens", 0);

    /* Local servers answer a text that they cannot take with a 500, or by crashing. */
    PUT(failure, "refused",
        json_boolean((errand_failed_with(failure, FAULT_PROVIDER) && status <= 500) ||
                     status / 100 == 2 || (outcome->failure && outcome->sent)));
    PUT(failure, "wait_ms", waits_asked(outcome, status == 429, json_get(body, "error")));
    return failure;
}

static bool on_data(void *context, const char *bytes, size_t len)
{
    struct buf *reply = ((struct errand *)context)->state;

    buf_add(reply, bytes, len);
    return !reply->full;
}

static void on_done(void *context, const struct egress_outcome *outcome)
{
    struct errand *errand = context;
    const json_t *reply = outcome->failure ? NULL : json_read(buf_text(errand->state));
    json_t *vectors = vectors_in(reply, json_array_size(json_get(errand->input, "texts")));

    errand->egress = NULL;
    errand_end(errand, vectors ? OBJECT(KV("vectors", vectors), KV("tokens", tokens_in(reply)))
                               : failure_of(errand->route, outcome));
}

static void send_texts(struct errand *errand)
{
    struct egress_request request = request_for(errand->route, json_get(errand->input, "texts"));

    request.silence_ms = PATIENCE_MS;
    request.on_data = on_data;
    request.on_done = on_done;
    errand_request(errand, request);
}

static void on_looked_up(void *context, const struct egress_outcome *outcome)
{
    struct errand *errand = context;
    enum forwarding forwarding = forwarding_answer(errand->route, outcome);

    errand->egress = NULL;
    if (forwarding == FORWARDING_NONE)
        send_texts(errand);
    else if (forwarding == FORWARDING_TO_CLOUD)
        errand_end(errand, errand_failure(FAULT_PRIVACY, "Nothing was sent, since Ollama runs "
                                                         "this model in its cloud."));
    else
        errand_end(errand, json_merge(failure_of(errand->route, outcome),
                                      OBJECT(KV("tokens", 0), KV("refused", json_false()))));
}

static void begin(struct errand *errand)
{
    struct egress_request question = forwarding_question(errand->route);

    *(struct buf *)errand->state = BUF(MOST_REPLY_BYTES);
    question.silence_ms = PATIENCE_MS;
    question.on_done = on_looked_up;
    if (json_bool(errand->route, "private"))
        errand_request(errand, question);
    else
        send_texts(errand);
}

static void release(struct errand *errand)
{
    buf_free(errand->state);
}

const struct errand_kind embed_errand = {ERRAND_EMBED, sizeof(struct buf), begin, release};
const struct errand_kind embed_query_errand = {ERRAND_EMBED_QUERY, sizeof(struct buf), begin,
                                               release};
