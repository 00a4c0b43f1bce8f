/* export.c - posts the input's `spans` to an OpenTelemetry collector (see the keeper's export.h).
 *
 * It fails if OTLP says that the same may be sent again. Otherwise the outcome is
 * {taken, dropped, refusal?}. */
#include <inttypes.h>
#include <string.h>

#include "engine-worker/errands/errand.h"
#include "engine-worker/otlp/protobuf.h"
#include "engine-worker/otlp/request.h"
#include "lib/address.h"
#include "lib/clock.h"
#include "lib/errands.h"
#include "lib/secret.h"
#include "lib/text.h"

#define TRACES_PATH "/v1/traces"
#define PATIENCE_MS (10 * SECOND)
#define LONGEST_WAIT_SECS 3600
#define MOST_BODY (32 * MIB)

/* The beginning of a 2xx reply. */
struct reply {
    char bytes[KIB];
    size_t len;
};

static bool on_data(void *context, const char *bytes, size_t len)
{
    struct reply *reply = ((struct errand *)context)->state;
    size_t room = sizeof reply->bytes - reply->len;
    size_t kept = len < room ? len : room;

    memcpy(reply->bytes + reply->len, bytes, kept);
    reply->len += kept;
    return true;
}

static int64_t rejected(const struct errand *errand)
{
    const struct reply *reply = errand->state;
    int64_t count = 0;

    if (!json_bool(errand->route, "json"))
        return otlp_rejected(reply->bytes, reply->len);

    const json_t *partial =
        json_get(json_read(text_repair(reply->bytes, reply->len)), "partialSuccess");
    return text_to_int(text_or(json_str(partial, "rejectedSpans"), ""), &count)
               ? count
               : json_int(partial, "rejectedSpans");
}

static void end_with(struct errand *errand, int64_t dropped, const char *refusal)
{
    int64_t all = (int64_t)json_array_size(json_get(errand->input, "spans"));

    dropped = max64(min64(dropped, all), 0);
    errand_end(errand,
               OBJECT(KV("taken", all - dropped), KV("dropped", dropped), KV("refusal", refusal)));
}

static const char *advice(long status)
{
    if (status == 401 || status == 403)
        return "Check OTEL_EXPORTER_OTLP_HEADERS.";
    return status == 415 ? "Try the other OTEL_EXPORTER_OTLP_PROTOCOL."
                         : "Check that OTEL_EXPORTER_OTLP_ENDPOINT is its OTLP/HTTP address.";
}

static void on_done(void *context, const struct egress_outcome *reply)
{
    struct errand *errand = context;
    long status = reply->status;
    int64_t secs = 0;

    errand->egress = NULL;
    if (status / 100 == 2) {
        end_with(errand, rejected(errand), NULL);
    } else if (status == 0) {
        errand_end(errand, errand_failure(reply->blocked ? FAULT_PRIVACY : FAULT_UNDELIVERED,
                                          strf("The collector did not answer: %s.",
                                               text_or(reply->failure, ""))));
    } else if (status == 429 || (status >= 502 && status <= 504)) {
        json_t *failure =
            errand_failure(FAULT_UNDELIVERED, strf("The collector is busy (HTTP %ld).", status));

        if (text_to_int(text_or(egress_header(reply, "retry-after"), ""), &secs))
            PUT(failure, "wait_ms", max64(min64(secs, LONGEST_WAIT_SECS), 0) * SECOND);
        errand_end(errand, failure);
    } else {
        end_with(errand, INT64_MAX,
                 strf("The collector refused them with HTTP %ld. %s", status, advice(status)));
    }
}

/* name=value, with commas between and the values percent-encoded. NULL if it is not so. */
static json_t *headers_of(const char *sealed)
{
    char *list = sealed ? secret_open(sealed) : strf("%s", "");
    json_t *headers = list ? json_object() : NULL;
    char *rest = NULL;

    for (char *pair = list ? strtok_r(list, ",", &rest) : NULL; pair;
         pair = strtok_r(NULL, ",", &rest)) {
        const char *equals = strchr(pair, '=');
        const char *value = equals ? text_url_decode(equals + 1, strlen(equals + 1), false) : NULL;

        if (value)
            PUT(headers, text_trim(text_copy(pair, (size_t)(equals - pair))), text_trim(value));
        else if (!text_blank(pair))
            return NULL;
    }
    return headers;
}

static void begin(struct errand *errand)
{
    const json_t *spans = json_get(errand->input, "spans");
    const char *base = json_str(errand->route, "base_url");
    bool as_json = json_bool(errand->route, "json");
    json_t *headers = headers_of(json_str(errand->route, "own_headers"));
    struct buf body = BUF(MOST_BODY);

    if (json_array_size(spans) == 0) {
        end_with(errand, 0, NULL);
        return;
    }
    if (!headers) {
        errand_end(
            errand,
            errand_failure(FAULT_INVALID,
                           "Write OTEL_EXPORTER_OTLP_HEADERS as name=value, with commas between."));
        return;
    }

    const json_t *request = otlp_request(json_str(errand->route, "service"), spans);
    if (as_json)
        buf_puts(&body, json_text(request));
    else
        otlp_encode(&body, request);
    PUT(headers, "Content-Type", as_json ? "application/json" : "application/x-protobuf");
    if (body.full)
        end_with(errand, INT64_MAX, "They were too large to send.");
    else
        errand_request(errand,
                       (struct egress_request){.url = text_ends(base, TRACES_PATH)
                                                          ? base
                                                          : address_join(base, TRACES_PATH),
                                               .headers = headers,
                                               .text = buf_text(&body),
                                               .text_len = body.len,
                                               .private = json_bool(errand->route, "private"),
                                               .silence_ms = PATIENCE_MS,
                                               .on_data = on_data,
                                               .on_done = on_done});
    buf_free(&body);
}

const struct errand_kind export_errand = {ERRAND_EXPORT, sizeof(struct reply), begin};
