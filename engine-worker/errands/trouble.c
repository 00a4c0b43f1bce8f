#include "engine-worker/errands/trouble.h"

#include <stdlib.h>
#include <string.h>

#include "engine-worker/providers/failure.h"
#include "engine-worker/providers/protocol.h"
#include "lib/fields.h"
#include "lib/text.h"

#define MOST_QUOTED_BYTES 300
#define MOST_NAMES 8
#define STATUS_MARK ": HTTP "

static bool mentions(const char *text, const char *const *phrases)
{
    while (*phrases && !strcasestr(text, *phrases))
        phrases++;
    return *phrases != NULL;
}

static bool speaks(const json_t *route, const char *wire)
{
    return text_is(json_str(route, "wire"), wire);
}

/* Without the query, which may hold a secret. */
static const char *address(const json_t *route)
{
    const char *url = text_or(json_str(route, "base_url"), "");

    return text_copy(url, strcspn(url, "?"));
}

static json_t *unreachable(const json_t *route, const char *why)
{
    const char *advice =
        mentions(why, CHOICES("certificate"))
            ? "Its TLS certificate is not trusted here. Use the name on the certificate, or add "
              "its issuer to this machine's trusted ones."
        : mentions(why, CHOICES("SSL", "TLS"))
            ? "TLS could not be set up. If the server speaks plain HTTP, begin the address with "
              "http://."
        : mentions(why, CHOICES("resolve")) ? "Check the host's name, and this machine's DNS."
        : speaks(route, "ollama") ? "Start Ollama with \"ollama serve\", or correct the address."
                                  : "Check the address and port, and that the server is running.";

    return errand_failure(FAULT_UNREACHABLE,
                          strf("No answer came from %s (%s). %s", address(route), why, advice));
}

static json_t *wrong_place(const json_t *route, const char *what)
{
    const char *url = address(route);
    bool may_lack_version =
        !strstr(url, "/v1") && text_is(protocol_path(route, "/models"), "/models");
    const char *advice =
        speaks(route, "ollama") ? "If the server is not Ollama, choose the protocol openai."
        : may_lack_version      ? strf("The address may lack /v1: try %s/v1.", url)
                                : "Check the address, and that the protocol is the server's.";

    return errand_failure(FAULT_PROTOCOL, strf("%s does not answer in the %s protocol: %s. %s", url,
                                               json_str(route, "wire"), what, advice));
}

/* Gemini and xAI refuse a key with a 400. */
static json_t *refusal(const json_t *route, long status, const char *said)
{
    const char *who = json_str(route, "provider");
    bool denied = status == 401 || status == 403 ||
                  (status == 400 && mentions(said, CHOICES("API key", "API_KEY")));

    if (status == 402 || (status != 401 && status < 500 && !mentions(said, CHOICES("rate limit")) &&
                          mentions(said, CHOICES("quota", "credit", "billing", "balance"))))
        return errand_failure(FAULT_QUOTA,
                              strf("The account at %s is out of quota or credit. Add some there, "
                                   "or wait for it to renew. It said: %s",
                                   who, said));
    if (status == 429)
        return errand_failure(
            FAULT_QUOTA,
            strf("%s is limiting requests. Try again in a minute. It said: %s", who, said));
    if (denied && !json_get(route, "key") && !json_get(route, "headers"))
        return errand_failure(FAULT_NO_KEY,
                              strf("%s wants an API key. Enter one. It said: %s", who, said));
    if (denied)
        return errand_failure(FAULT_REFUSED,
                              strf("%s refused the API key. Check that it is whole, is for this "
                                   "provider and may use the model. It said: %s",
                                   who, said));
    if (status / 100 == 3)
        return wrong_place(route, "it redirects, and redirects are not followed");
    if (status == 404 || status == 405 || status == 501)
        return wrong_place(route, strf("HTTP %ld", status));
    return errand_failure(
        FAULT_PROVIDER, strf("%s answered with HTTP %ld%s. It said: %s", who, status,
                             status >= 500 ? ", a fault on its side. Try again later" : "", said));
}

static json_t *blocked(const char *why)
{
    return errand_failure(FAULT_PRIVACY,
                          strf("Nothing was sent: %s. Use a local provider, or switch privacy "
                               "mode off.",
                               why));
}

json_t *trouble_starting(const struct error *err)
{
    return err->kind == ERR_FORBIDDEN ? blocked(err->detail)
                                      : errand_failure(FAULT_NO_KEY, err->detail);
}

json_t *trouble_of_reply(const json_t *route, const struct egress_outcome *outcome)
{
    const char *said = failure_message(json_read(outcome->body));
    bool is_page = text_starts(text_trim(outcome->body), "<");

    if (outcome->blocked)
        return blocked(outcome->failure);
    if (outcome->failure)
        return unreachable(route, outcome->failure);
    if (outcome->status / 100 == 2)
        return wrong_place(route, is_page ? "it sent a web page" : "its reply has another form");
    said = text_or(said, is_page ? "(a web page)" : text_or(outcome->body, "(nothing)"));
    return refusal(route, outcome->status, text_clip(text_trim(said), MOST_QUOTED_BYTES));
}

static json_t *no_such_model(const json_t *route, const json_t *listed)
{
    const char *model = json_str(route, "model");
    json_t *names = json_array();

    EACH (other, listed)
        if (other_index < MOST_NAMES)
            PUSH(names, json_get(other, "name"));

    size_t more = json_array_size(listed) - json_array_size(names);
    const char *others = json_array_size(names) == 0
                             ? ""
                             : strf(" It has: %s%s.", json_join(names, ", "),
                                    more ? strf(" and %zu more", more) : "");
    return errand_failure(
        FAULT_NO_MODEL,
        speaks(route, "ollama")
            ? strf("%s is not pulled. Get it from the model store, or run: ollama pull %s.%s",
                   model, model, others)
            : strf("%s has no model %s for this account.%s", json_str(route, "provider"), model,
                   others));
}

/* A model_error's last sentence is the engine's advice, which is meant for a mission. */
static const char *without_advice(const char *reason)
{
    const char *end = NULL;

    for (const char *c = reason; *c; c++)
        if (strchr(".!?", *c) && c[1] == ' ')
            end = c + 1;
    return end ? text_copy(reason, (size_t)(end - reason)) : reason;
}

json_t *trouble_of_call(const json_t *route, const json_t *record, const json_t *listed)
{
    const char *error = text_or(json_str(record, "error"), "");
    const char *mark = strstr(error, STATUS_MARK);
    char *rest = NULL;

    if (json_get(record, "host"))
        return blocked(error);
    if (!mark)
        return errand_failure(FAULT_PROVIDER, error);

    long status = strtol(mark + strlen(STATUS_MARK), &rest, 10);
    const char *said = text_clip(without_advice(rest + strspn(rest, ": ")), MOST_QUOTED_BYTES);
    bool names_model = strstr(said, text_or(json_str(route, "model"), "")) != NULL;
    bool is_missing = mentions(said, CHOICES("not found", "not exist", "invalid model",
                                             "not a valid model", "decommissioned"));
    if ((status == 404 && (listed || names_model)) || (status == 400 && is_missing))
        return no_such_model(route, listed);
    return refusal(route, status, said);
}
