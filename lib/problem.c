#include "lib/problem.h"

#include <ctype.h>
#include <string.h>

#include "lib/text.h"

/* The kind's slug in capitals, with `between` for its hyphens. */
static const char *capitals(enum error_kind kind, char between)
{
    char *text = strf("%s", error_slug(kind));

    for (char *c = text; *c; c++)
        *c = (char)(*c == '-' ? between : toupper((unsigned char)*c));
    return text;
}

enum error_kind problem_kind(int64_t status)
{
#define X(name, code, slug)                                                                        \
    if (status == (code))                                                                          \
        return name;
    ERROR_KINDS(X)
#undef X
    return ERR_INTERNAL;
}

const char *problem_title(enum error_kind kind)
{
    return capitals(kind, ' ');
}

json_t *problem_details(const struct error *err, const char *instance)
{
    int status = error_status(err->kind);

    return OBJECT(KV("type", strf("https://tadpole.os/errors/%s", error_slug(err->kind))),
                  KV("title", problem_title(err->kind)), KV("status", status),
                  KV("detail", err->detail), KV("field", text_or(err->field, NULL)),
                  KV("instance", instance), KV("error_code", capitals(err->kind, '-')),
                  KV("help_link", json_null()),
                  KV("severity", status >= 500 ? "CRITICAL" : "ERROR"));
}

static const char *openai_type(enum error_kind kind)
{
    switch (kind) {
    case ERR_UNAUTHORIZED:
        return "authentication_error";
    case ERR_BUDGET:
        return "insufficient_quota";
    case ERR_RATE_LIMIT:
        return "rate_limit_error";
    default:
        return error_status(kind) >= 500 ? "server_error" : "invalid_request_error";
    }
}

/* OpenAI's own code where it has one that clients look for. */
static const char *openai_code(enum error_kind kind)
{
    char *code = strf("%s", error_slug(kind));

    for (char *hyphen = strchr(code, '-'); hyphen; hyphen = strchr(hyphen, '-'))
        *hyphen = '_';
    switch (kind) {
    case ERR_UNAUTHORIZED:
        return "invalid_api_key";
    case ERR_NOT_FOUND:
        return "model_not_found";
    case ERR_RATE_LIMIT:
        return "rate_limit_exceeded";
    default:
        return code;
    }
}

/* "/messages/0/role" becomes "messages[0].role". */
static const char *openai_param(const char *pointer)
{
    const char *param = NULL;

    for (char *rest = text_starts(pointer, "/") ? strf("%s", pointer + 1) : NULL; rest;) {
        const char *step = strsep(&rest, "/");

        if (!param)
            param = step;
        else
            param = strf(isdigit((unsigned char)*step) ? "%s[%s]" : "%s.%s", param, step);
    }
    return param;
}

json_t *problem_openai(enum error_kind kind, const char *code, const char *message,
                       const char *pointer)
{
    return OBJECT(KV("error", OBJECT(KV("message", message), KV("type", openai_type(kind)),
                                     KV("param", openai_param(pointer)),
                                     KV("code", text_or(code, openai_code(kind))))));
}
