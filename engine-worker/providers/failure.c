#include "engine-worker/providers/failure.h"

#include <inttypes.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/records.h"
#include "lib/secret.h"
#include "lib/text.h"

#define MOST_REASON_BYTES 600
#define FIRST_WAIT_MS 500
#define LONGEST_WAIT_MS (5 * MINUTE)

const char *failure_message(const json_t *body)
{
    static const char *const places[] = {"error", "message", "detail", "msg"};

    if (json_is_string(body))
        return json_string_value(body);
    if (json_is_array(body))
        return failure_message(json_array_get(body, 0));
    for (size_t i = 0; i < COUNT(places); i++)
        if (json_get(body, places[i]))
            return failure_message(json_get(body, places[i]));
    return NULL;
}

static const char *advice(long status)
{
    return status == 401 || status == 403 ? " Check the API key."
           : status == 404                ? " Check the model's name and the provider's address."
           : status / 100 == 3 ? " Redirects are not followed: set the provider's final address."
                               : "";
}

struct failure failure_of_status(const struct egress_outcome *outcome)
{
    long status = outcome->status;
    const char *body = outcome->body;
    const char *message = text_trim(text_or(failure_message(json_read(body)), body));
    bool no_tools = status == 400 && (strcasestr(message, "does not support tools") ||
                                      strstr(message, "--enable-auto-tool-choice"));

    return (struct failure){
        .reason =
            strf("HTTP %ld: %s%s", status, text_clip(message, MOST_REASON_BYTES), advice(status)),
        .passing = no_tools || status == 408 || status == 409 || status >= 500 ||
                   (status == 429 && !strstr(body, "insufficient_quota")) ||
                   strstr(body, "tool_use_failed"),
        .no_native_tools = no_tools,
        .wait_ms = no_tools ? 1 : outcome->retry_after_ms,
    };
}

json_t *failure_record(struct failure failure, const char *who, int64_t earlier,
                       const json_t *usage)
{
    bool again =
        failure.passing && earlier + 1 < MOST_ATTEMPTS && failure.wait_ms <= LONGEST_WAIT_MS;
    const char *times = earlier > 0 && !again ? strf(" after %" PRId64 " tries", earlier + 1) : "";
    json_t *record = record_new(
        RECORD_MODEL_ERROR, OBJECT(KV("error", strf("%s failed%s: %s", who, times, failure.reason)),
                                   KV("usage", usage)));

    if (failure.no_native_tools)
        PUT(record, "learn", OBJECT(KV("supports_tools", json_false())));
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
