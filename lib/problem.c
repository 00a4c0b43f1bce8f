#include "lib/problem.h"

#include <ctype.h>

#include "lib/text.h"

/* The kind's slug in capitals, with `between` for its hyphens. */
static const char *capitals(enum error_kind kind, char between)
{
    char *text = strf("%s", error_slug(kind));

    for (char *c = text; *c; c++)
        *c = (char)(*c == '-' ? between : toupper((unsigned char)*c));
    return text;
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
