#include "keeper/completions.h"

#include <string.h>

#include "lib/buf.h"
#include "lib/problem.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/gateway.h"
#include "sql/store/routes.h"
#include "sql/store/runs.h"

/* Some clients bound the length of a line. */
#define PIECE_BYTES (4 * KIB)
#define MOST_STREAM_BYTES (48 * MIB)

/* No event has an id or a retry: with those, the official client fails on a comment. */
#define KEEP_ALIVE ": keep-alive\n\n"
#define DONE "data: [DONE]\n\n"

struct failure {
    enum error_kind kind;
    const char *code, *message;
};

static struct failure failure_of(const json_t *outcome)
{
    const char *status = json_str(outcome, "status");
    const char *why = text_or(json_str(outcome, "error"), "The mission gave no reason.");

    if (text_starts(why, DEGRADED_MARK))
        return (struct failure){ERR_UNAVAILABLE, "degraded", why};
    if (text_is(status, OUTCOME_BUDGET))
        return (struct failure){ERR_BUDGET, "budget_exceeded", why};
    if (text_is(status, OUTCOME_CANCELLED))
        return (struct failure){ERR_CONFLICT, "mission_cancelled", why};
    return (struct failure){ERR_INTERNAL, "mission_failed", why};
}

static json_t *error_body(struct failure failure)
{
    return problem_openai(failure.kind, failure.code, failure.message, NULL);
}

static void refuse(struct replay_page *page, struct failure failure)
{
    replay_error(page, failure.kind, "application/json", error_body(failure));
}

static bool is_answer(const json_t *outcome)
{
    return text_is(json_str(outcome, "status"), OUTCOME_COMPLETED);
}

static const char *finish_reason(const json_t *outcome)
{
    return json_bool(outcome, "cut_off") ? "length" : "stop";
}

static json_t *with_usage(json_t *object, const json_t *outcome)
{
    int64_t input = json_int(outcome, "input_tokens");
    int64_t output = json_int(outcome, "output_tokens");

    PUT(object, "usage",
        OBJECT(KV("prompt_tokens", input), KV("completion_tokens", output),
               KV("total_tokens", input + output)));
    return object;
}

/* `choice` may be NULL. */
static json_t *envelope(const json_t *call, const char *object, const json_t *choice)
{
    json_t *choices = json_array();

    if (choice)
        PUSH(choices, json_merge(OBJECT(KV("index", 0), KV("logprobs", json_null())), choice));
    return OBJECT(KV("id", strf("chatcmpl-%s", json_str(call, "id"))), KV("object", object),
                  KV("created", json_get(call, "created")), KV("model", json_get(call, "agent_id")),
                  KV("choices", choices));
}

static void answer_whole(struct replay_page *page, const json_t *call, const json_t *outcome)
{
    const json_t *message =
        OBJECT(KV("role", "assistant"), KV("content", text_or(json_str(outcome, "result"), "")),
               KV("refusal", json_null()));
    const json_t *choice =
        OBJECT(KV("message", message), KV("finish_reason", finish_reason(outcome)));

    replay_json(page, with_usage(envelope(call, "chat.completion", choice), outcome));
}

/* With no delta, it has no choices. */
static json_t *chunk(const json_t *call, const json_t *delta, const char *reason)
{
    return envelope(call, "chat.completion.chunk",
                    delta ? OBJECT(KV("delta", delta), KV("finish_reason", reason)) : NULL);
}

static const char *event(const json_t *data)
{
    return strf("data: %s\n\n", json_text(data));
}

static void open_stream(struct replay_page *page, const json_t *call)
{
    const json_t *role = OBJECT(KV("role", "assistant"), KV("content", ""));

    replay_open_events(page, event(chunk(call, role, NULL)), KEEP_ALIVE);
    page->more = json_bool(call, "ended");
}

static const char *answer_events(const json_t *call, const json_t *outcome)
{
    struct buf events = BUF(MOST_STREAM_BYTES);
    json_t *last = chunk(call, json_object(), finish_reason(outcome));

    for (const char *rest = text_or(json_str(outcome, "result"), ""); *rest;) {
        size_t len = text_boundary(rest, PIECE_BYTES);

        buf_puts(&events,
                 event(chunk(call, OBJECT(KV("content", json_from_bytes(rest, len))), NULL)));
        rest += len;
    }

    /* A client that has not asked for a chunk without choices may not survive one. */
    if (json_bool(call, "usage_chunk")) {
        buf_puts(&events, event(last));
        last = chunk(call, NULL, NULL);
    }
    buf_printf(&events, "%s" DONE, event(with_usage(last, outcome)));
    if (!events.full)
        return buf_finish(&events);
    buf_free(&events);
    return event(error_body((struct failure){
        ERR_TOO_LARGE, NULL, "The answer is too long to stream. Read it from the mission."}));
}

static void close_stream(struct replay_page *page, const json_t *call, const json_t *outcome)
{
    replay_close_events(page, is_answer(outcome) ? answer_events(call, outcome)
                                                 : event(error_body(failure_of(outcome))));
}

void completion_replay(struct db *db, const char *mission_id, struct replay_page *page)
{
    const json_t *call = gateway_call_get(db, mission_id);
    const json_t *outcome =
        json_bool(call, "ended") ? gateway_call_outcome(db, json_int(call, "number")) : NULL;

    /* With no model to call no answer can come, so the head waits to carry the error's status. */
    bool hopeless = setting_int(SET_NULL_PROVIDERS) && !is_answer(outcome);

    if (!call)
        refuse(page, (struct failure){ERR_NOT_FOUND, NULL, "The call's mission is not stored."});
    else if (json_bool(call, "streamed") && page->after == 0 && !hopeless)
        open_stream(page, call);
    else if (outcome && page->after > 0)
        close_stream(page, call, outcome);
    else if (is_answer(outcome))
        answer_whole(page, call, outcome);
    else if (outcome)
        refuse(page, failure_of(outcome));
}
