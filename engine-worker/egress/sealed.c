#include "engine-worker/egress/sealed.h"

#include <string.h>

#include "lib/placeholder.h"
#include "lib/secret.h"
#include "lib/text.h"

const char *sealed_fill(const char *text, const json_t *secrets, struct error *err)
{
    const char *filled = "";

    for (struct placeholder found; secrets && placeholder_next(text, &found); text = found.end) {
        const char *sealed = json_str(secrets, found.name);
        const char *value = sealed ? secret_open(sealed) : strf("${%s}", found.name);

        if (!value) {
            fail(err, ERR_INTERNAL,
                 "The secret %s was sealed with another engine.key. Enter it again.", found.name);
            return NULL;
        }
        filled = strf("%s%.*s%s", filled, (int)(found.start - text), text, value);
    }
    return strf("%s%s", filled, text);
}

const char *sealed_blank(const char *text, const char *value)
{
    size_t len = value ? strlen(value) : 0;

    if (len < SHORTEST_SECRET || !strstr(text, value))
        return text;

    char *copy = strf("%s", text);
    for (char *at = copy; (at = strstr(at, value)); at += len)
        memset(at, '*', len);
    return copy;
}
