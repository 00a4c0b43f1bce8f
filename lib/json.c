#include "lib/json.h"

#include <string.h>

#include "lib/buf.h"
#include "lib/clock.h"
#include "lib/json_bounds.h"
#include "lib/json_fast.h"
#include "lib/text.h"

#define MOST_JSON_DEPTH 64

/* An attempt that fails keeps its memory until the scope ends, so more values get only one. */
#define FEW_VALUES 30000

static json_t *load(const char *bytes, size_t len, bool few_values, json_error_t *problem)
{
    json_t *value = few_values ? json_fast_read(bytes, len) : NULL;

    return value ? value : json_loadb(bytes, len, JSON_DECODE_ANY, problem);
}

/* A short text cannot pass a bound, so it is not counted. */
static bool count(struct json_tally *tally, const char *bytes, size_t len, struct error *err)
{
    return len <= MOST_JSON_CONTAINERS || json_tally_add(tally, bytes, len, err);
}

static json_t *parse(const char *bytes, size_t len, const struct json_tally *tally,
                     struct error *err)
{
    size_t mark = len >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    json_error_t problem;
    json_t *value = load(bytes + mark, len - mark, tally->values <= FEW_VALUES, &problem);

    if (value)
        return value;

    enum json_error_code code = json_error_code(&problem);
    const char *cause = code == json_error_invalid_utf8     ? "it is not valid UTF-8"
                        : code == json_error_null_character ? "a string holds \\u0000"
                                                            : problem.text;
    fail(err, ERR_BAD_REQUEST, "The JSON is broken at line %d, column %d: %s.", problem.line,
         problem.column, cause);
    return NULL;
}

json_t *json_parse(const char *bytes, size_t len, struct error *err)
{
    struct json_tally tally = {0};

    return count(&tally, bytes, len, err) ? parse(bytes, len, &tally, err) : NULL;
}

json_t *json_parse_shallow(const char *bytes, size_t len, struct error *err)
{
    struct json_tally tally = {0};
    bool fits = json_tally_add(&tally, bytes, len, err);

    if (tally.deepest > MOST_JSON_DEPTH)
        fits = fail(err, ERR_BAD_REQUEST, "The JSON is nested more than %d levels deep.",
                    MOST_JSON_DEPTH);
    return fits ? parse(bytes, len, &tally, err) : NULL;
}

json_t *json_read(const char *text)
{
    size_t len = text ? strlen(text) : 0;
    struct json_tally tally = {0};
    struct error ignored;

    return text && count(&tally, text, len, &ignored)
               ? load(text, len, tally.values <= FEW_VALUES, NULL)
               : NULL;
}

json_t *json_read_own(const char *text)
{
    return text ? load(text, strlen(text), true, NULL) : NULL;
}

char *json_text(const json_t *value)
{
    return json_fast_text(json_from_json(value));
}

char *json_pretty(const json_t *value)
{
    return must(json_dumps(json_from_json(value), JSON_DUMP_FLAGS | JSON_INDENT(2)));
}

json_t *json_get(const json_t *object, const char *key)
{
    json_t *member = json_object_get(object, key);
    return json_is_null(member) ? NULL : member;
}

const char *json_str(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

int64_t json_int(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

bool json_bool(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

bool json_holds(const json_t *array, const char *text)
{
    EACH (item, array)
        if (text_is(json_string_value(item), text))
            return true;
    return false;
}

char *json_join(const json_t *array, const char *separator)
{
    struct buf joined = BUF(16 * MIB);

    EACH (item, array) {
        buf_puts(&joined, item_index ? separator : "");
        buf_puts(&joined, text_or(json_string_value(item), ""));
    }
    return buf_finish(&joined);
}

json_t *json_reversed(const json_t *array)
{
    json_t *reversed = json_array();

    for (size_t i = json_array_size(array); i > 0; i--)
        PUSH(reversed, json_array_get(array, i - 1));
    return reversed;
}

json_t *json_keys(json_t *object)
{
    json_t *keys = json_array();
    const char *key;
    json_t *value;

    json_object_foreach (object, key, value)
        PUSH(keys, key);
    return keys;
}

json_t *json_values(json_t *object)
{
    json_t *values = json_array();
    const char *key;
    json_t *value;

    json_object_foreach (object, key, value)
        PUSH(values, value);
    return values;
}

json_t *json_merge(json_t *into, const json_t *from)
{
    if (json_is_object(from) && json_object_update(into, (json_t *)from) != 0)
        fatal("merge into a value that is no object");
    return into;
}

json_t *json_overlay(json_t *into, const json_t *from)
{
    const char *key;
    json_t *value;

    json_object_foreach ((json_t *)from, key, value) {
        const json_t *had = json_object_get(into, key);
        bool both = json_is_object(had) && json_is_object(value);
        PUT(into, key, both ? json_overlay(json_merge(json_object(), had), value) : value);
    }
    return into;
}

json_t *json_time(int64_t at)
{
    char stamp[CLOCK_STAMP_SIZE];
    return at ? json_from_text(clock_stamp(at, stamp)) : json_null();
}

json_t *json_from_bytes(const char *bytes, size_t len)
{
    if (text_valid_prefix(bytes, len) == len)
        return json_stringn_nocheck(len ? bytes : "", len);
    return json_string_nocheck(text_repair(bytes, len));
}

json_t *json_from_text(const char *text)
{
    return text ? json_from_bytes(text, strlen(text)) : json_null();
}

json_t *json_from_json(const json_t *value)
{
    return value ? (json_t *)value : json_null();
}

json_t *json_from_bool(bool value)
{
    return json_boolean(value);
}

json_t *json_from_pairs(const struct json_pair *pairs)
{
    json_t *object = json_object();

    for (; pairs->key; pairs++)
        json_put(object, pairs->key, pairs->value);
    return object;
}

void json_put(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_nocheck(object, key, json_from_json(value)) != 0)
        fatal("cannot set \"%s\" in a value that is no object", key);
}

void json_push(json_t *array, json_t *value)
{
    if (json_array_append(array, json_from_json(value)) != 0)
        fatal("cannot append to a value that is no array");
}
