#include "engine-worker/providers/waits.h"

#include <curl/curl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "lib/clock.h"
#include "lib/text.h"

/* Each reader returns milliseconds, or NAN for what it cannot read. */

static double number(const char *text, double unit_ms)
{
    char *end = NULL;
    double count = text_blank(text) ? NAN : strtod(text, &end);

    return end && !*end && count >= 0 ? count * unit_ms : NAN;
}

/* As in "1.57s", "120ms" and "2m59.5s". Whatever follows is ignored. */
static double duration(const char *text)
{
    double total = NAN;

    while (text && *text >= '0' && *text <= '9') {
        char *unit = NULL;
        double count = strtod(text, &unit);
        bool in_ms = text_starts(unit, "ms");

        if (!*unit || !strchr("hms", *unit))
            break;
        int64_t unit_ms = in_ms ? 1 : *unit == 's' ? SECOND : *unit == 'm' ? MINUTE : 60 * MINUTE;
        total = fmax(total, 0) + count * (double)unit_ms;
        text = unit + (in_ms ? 2 : 1);
    }
    return total;
}

static double until(time_t when)
{
    return when > 0 ? (double)when * (double)SECOND - (double)clock_now() : NAN;
}

static double http_date(const char *text)
{
    return text ? until(curl_getdate(text, NULL)) : NAN;
}

static double rfc_3339(const char *text)
{
    struct tm parts = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &parts) : NULL;

    if (!rest || !strptime(rest + strspn(rest, ".0123456789"), "%z", &parts))
        return NAN;

    long offset = parts.tm_gmtoff;
    return until(timegm(&parts) - offset);
}

static double in_body(const json_t *error)
{
    const char *words = strcasestr(text_or(json_str(error, "message"), ""), "try again in ");

    EACH (detail, json_get(error, "details"))
        if (json_get(detail, "retryDelay"))
            return duration(json_str(detail, "retryDelay"));
    return words ? duration(words + strlen("try again in ")) : NAN;
}

/* The last of the spent limits to come back. One that has room left may reset hours from now. */
static double latest_reset(const struct egress_outcome *outcome)
{
    static const char *const limits[] = {"requests", "tokens", "input-tokens", "output-tokens"};
    double latest = NAN;

    for (size_t i = 0; i < COUNT(limits); i++) {
        const char *common = strf("x-ratelimit-remaining-%s", limits[i]);
        const char *own = strf("anthropic-ratelimit-%s", limits[i]);

        if (text_is(text_or(egress_header(outcome, common), "0"), "0"))
            latest = fmax(
                latest, duration(egress_header(outcome, strf("x-ratelimit-reset-%s", limits[i]))));
        if (text_is(text_or(egress_header(outcome, strf("%s-remaining", own)), "0"), "0"))
            latest = fmax(latest, rfc_3339(egress_header(outcome, strf("%s-reset", own))));
    }
    return latest;
}

int64_t waits_asked(const struct egress_outcome *outcome, bool rate_limited, const json_t *error)
{
    const char *retry_after = egress_header(outcome, "retry-after");
    const double hints[] = {number(egress_header(outcome, "retry-after-ms"), 1),
                            number(retry_after, (double)SECOND), http_date(retry_after),
                            in_body(error), rate_limited ? latest_reset(outcome) : NAN};

    for (size_t i = 0; i < COUNT(hints); i++)
        if (hints[i] >= 0)
            return max64(llround(fmin(hints[i], 1e12)), 1);
    return 0;
}
