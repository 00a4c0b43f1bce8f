#include "engine-worker/mcp/hidden.h"

#include <string.h>

#include "engine-worker/egress/sealed.h"
#include "lib/fields.h"
#include "lib/text.h"

#define MOST_WORD_BYTES 16

static const char *opened(const json_t *sealed, struct error *err)
{
    return json_is_string(sealed) ? sealed_fill("${value}", OBJECT(KV("value", sealed)), err) : "";
}

json_t *hidden_open(const json_t *server, const char *member, struct error *err)
{
    json_t *values = json_object();
    const char *name;
    json_t *sealed;

    json_object_foreach (json_get(json_get(server, "config"), member), name, sealed) {
        const char *value = opened(sealed, err);

        if (!value || !(value = sealed_fill(value, json_get(server, "secrets"), err)))
            return NULL;
        PUT(values, name, value);
    }
    return values;
}

static bool is_plain(const char *name, const char *value)
{
    for (const char *const *word =
             CHOICES("key", "token", "secret", "pass", "pwd", "auth", "cred", "cookie", "session");
         *word; word++)
        if (strcasestr(name, *word))
            return false;
    return *value == '/' || (strlen(value) <= MOST_WORD_BYTES &&
                             !value[strspn(value, "abcdefghijklmnopqrstuvwxyz")]);
}

/* As it is, and as it stands inside a JSON string. */
static void note(json_t *values, const char *value)
{
    const char *quoted = json_text(JSON(text_or(value, "")));

    PUSH(values, value);
    PUSH(values, text_copy(quoted + 1, strlen(quoted) - 2));
}

static json_t *values_of(const json_t *server, bool plain_too)
{
    json_t *values = json_array();
    struct error err;
    json_t *env = hidden_open(server, "env", &err);
    json_t *headers = hidden_open(server, "headers", &err);
    const char *name;
    json_t *value;

    json_object_foreach (env, name, value)
        if (plain_too || !is_plain(name, json_string_value(value)))
            note(values, json_string_value(value));
    json_object_foreach (headers, name, value) {
        const char *last_space = strrchr(json_string_value(value), ' ');

        if (plain_too || !is_plain(name, json_string_value(value)))
            note(values, json_string_value(value));
        if (last_space) /* "Bearer KEY" */
            note(values, last_space + 1);
    }
    json_object_foreach (json_get(server, "secrets"), name, value)
        note(values, opened(value, &err));
    return values;
}

static const char *without(const char *text, const json_t *values)
{
    EACH (value, values)
        text = sealed_blank(text, json_string_value(value));
    return text;
}

const char *hidden_in_error(const json_t *server, const char *text)
{
    return without(text, values_of(server, true));
}

static json_t *copy_without(json_t *value, const json_t *values)
{
    if (json_is_string(value))
        return JSON(without(json_string_value(value), values));
    if (!json_is_array(value) && !json_is_object(value))
        return value;

    json_t *copy = json_is_array(value) ? json_array() : json_object();
    const char *name;
    json_t *member;

    EACH (item, value)
        PUSH(copy, copy_without(item, values));
    json_object_foreach (value, name, member)
        PUT(copy, without(name, values), copy_without(member, values));
    return copy;
}

json_t *hidden_in_result(const json_t *server, const json_t *result)
{
    return copy_without((json_t *)result, values_of(server, false));
}
