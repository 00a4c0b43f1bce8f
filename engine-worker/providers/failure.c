#include "engine-worker/providers/failure.h"

#include <inttypes.h>
#include <string.h>

#include "engine-worker/providers/loose.h"
#include "engine-worker/providers/remedy.h"
#include "engine-worker/providers/waits.h"
#include "lib/clock.h"
#include "lib/records.h"
#include "lib/secret.h"
#include "lib/text.h"

#define MOST_REASON_BYTES 600
#define MOST_EXAMINED_BYTES (8 * KIB)
#define FIRST_WAIT_MS 500
#define LONGEST_WAIT_MS (5 * MINUTE)

/* Where a validator found its fault, as "body.store: ". */
static const char *place_of(const json_t *fault)
{
    return json_array_size(json_get(fault, "loc")) > 0
               ? strf("%s: ", json_join(json_get(fault, "loc"), "."))
               : "";
}

const char *failure_message(const json_t *body)
{
    static const char *const places[] = {"error", "message", "detail", "msg"};

    if (json_is_string(body))
        return json_string_value(body);
    if (json_is_array(body))
        return failure_message(json_array_get(body, 0));
    for (size_t i = 0; i < COUNT(places); i++) {
        const json_t *inner = json_get(body, places[i]);
        const char *message = inner ? failure_message(inner) : NULL;
        if (message)
            return json_is_string(inner) ? strf("%s%s", place_of(body), message) : message;
    }
    return NULL;
}

/* The object that describes the error, in any provider's body. */
static const json_t *error_in(const json_t *body)
{
    const json_t *first = json_is_array(body) ? json_array_get(body, 0) : body;

    return json_is_object(json_get(first, "error")) ? json_get(first, "error") : first;
}

static const char *page_title(const char *page)
{
    const char *open = strcasestr(page, "<title>");
    const char *title = open ? open + strlen("<title>") : "";

    return *title ? strf("a web page titled \"%.*s\"", (int)strcspn(title, "<"), title)
                  : "a web page";
}

static struct refusal refusal_of(long status, const char *text, const json_t *sent)
{
    const json_t *body = loose_read(text);
    const char *plain = text_trim(text);
    const char *message = *plain == '<' ? page_title(plain) : text_or(failure_message(body), plain);

    return (struct refusal){status, text_clip(text_trim(message), MOST_EXAMINED_BYTES),
                            text_clip(plain, MOST_EXAMINED_BYTES), error_in(body), sent};
}

/* Gemini's limit for a minute speaks of billing and quota too, so those words prove nothing. */
static bool out_of_credit(const struct refusal *refusal)
{
    return refusal->status == 402 || strstr(refusal->body, "insufficient_quota") ||
           strcasestr(refusal->message, "credit balance");
}

static bool out_for_today(const struct refusal *refusal)
{
    return refusal->status == 429 &&
           (strstr(refusal->body, "PerDay") || strcasestr(refusal->message, "per day") ||
            strcasestr(refusal->message, "per-day"));
}

static const char *advice(const struct refusal *refusal)
{
    long status = refusal->status;

    if (out_of_credit(refusal))
        return "Add credit to the account, or use another provider.";
    if (out_for_today(refusal))
        return "Today's quota is used up: wait, raise it at the provider, or use another model.";
    if (status == 401 || status == 403 ||
        (status == 400 && strcasestr(refusal->message, "API key")))
        return "Check the API key.";
    if (status == 404 || status == 405)
        return "Check the model's name and the provider's address.";
    if (status / 100 == 3)
        return "Redirects are not followed: set the provider's final address.";
    if (status == 429)
        return "If this goes on, set the model's rate limits or give the agent another slot.";
    if (status == 408 || status == 409 || status >= 500)
        return "If this goes on, check the provider or give the agent another slot.";
    return status == 413 ? "Send less at once, or use another model."
                         : "Check the agent's model and its parameters.";
}

static const char *sentence(const char *said, const char *what_to_do)
{
    const char *shown = text_clip(text_or(said, "no reason given"), MOST_REASON_BYTES);

    return strf("%s%s %s", shown, strchr(".!?", shown[strlen(shown) - 1]) ? "" : ".", what_to_do);
}

static struct failure failure_of(const struct refusal *refusal,
                                 const struct egress_outcome *outcome)
{
    long status = refusal->status;
    const char *should_retry = egress_header(outcome, "x-should-retry");
    struct remedy remedy = remedy_for(refusal);

    if (remedy.advice)
        return (struct failure){sentence(refusal->message, remedy.advice), .remedy = remedy.change};

    /* Groq checks a model's call itself. The next sample may well be right. */
    bool resample = strstr(refusal->body, "tool_use_failed") != NULL;
    bool usually = resample || status == 408 || status == 409 || status == 429 || status >= 500;
    return (struct failure){
        .reason = sentence(refusal->message,
                           resample ? "If this goes on, use a model that is better at tool calls."
                                    : advice(refusal)),
        .passing = resample || ((should_retry ? text_is(should_retry, "true") : usually) &&
                                !out_of_credit(refusal) && !out_for_today(refusal)),
        .wait_ms = waits_asked(outcome, status == 429, refusal->error),
    };
}

struct failure failure_of_status(const struct egress_outcome *outcome, const json_t *sent)
{
    struct refusal refusal = refusal_of(outcome->status, outcome->body, sent);
    struct failure failure = failure_of(&refusal, outcome);

    failure.reason = strf("HTTP %ld: %s", outcome->status, failure.reason);
    return failure;
}

struct failure failure_in_stream(const struct egress_outcome *outcome, const char *error,
                                 const json_t *sent)
{
    struct refusal refusal = refusal_of(500, error, sent);
    int64_t code = json_int(refusal.error, "code");

    if (code >= 400 && code < 600)
        refusal.status = (long)code;
    else if (text_starts(json_str(refusal.error, "type"), "invalid_request"))
        refusal.status = 400;
    return failure_of(&refusal, outcome);
}

json_t *failure_record(struct failure failure, const char *who, int64_t earlier,
                       const json_t *usage)
{
    bool too_long = failure.passing && failure.wait_ms > LONGEST_WAIT_MS;
    bool again = failure.passing && earlier + 1 < MOST_ATTEMPTS && !too_long;
    const char *times = earlier > 0 && !again && !failure.remedy
                            ? strf(" after %" PRId64 " tries", earlier + 1)
                            : "";
    const char *wait =
        too_long ? strf(" It asks for a wait of %" PRId64 " minutes.", failure.wait_ms / MINUTE)
                 : "";
    json_t *record =
        record_new(RECORD_MODEL_ERROR,
                   OBJECT(KV("error", strf("%s failed%s: %s%s", who, times, failure.reason, wait)),
                          KV("usage", usage)));

    if (failure.remedy)
        return json_merge(record, failure.remedy);
    if (!again) {
        PUT(record, "fatal", json_true());
        return record;
    }
    /* Jitter keeps a swarm that failed together from coming back together. */
    int64_t usual = (int64_t)FIRST_WAIT_MS << earlier;
    PUT(record, "retry_ms",
        failure.wait_ms ? failure.wait_ms : usual - secret_random_below((uint32_t)usual / 4));
    return record;
}
