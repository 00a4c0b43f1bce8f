#include "lib/schema.h"

#include <math.h>

#include "lib/text.h"

#define MOST_DEPTH 32

static bool has_type(const json_t *value, const char *type)
{
    if (text_is(type, "integer"))
        return json_is_number(value) && json_number_value(value) == floor(json_number_value(value));
    return text_is(type, "string")    ? json_is_string(value)
           : text_is(type, "number")  ? json_is_number(value)
           : text_is(type, "boolean") ? json_is_boolean(value)
           : text_is(type, "object")  ? json_is_object(value)
           : text_is(type, "array")   ? json_is_array(value)
           : text_is(type, "null")    ? json_is_null(value)
                                      : true;
}

static bool has_any_type(const json_t *value, const json_t *types)
{
    EACH (type, types)
        if (has_type(value, json_string_value(type)))
            return true;
    return json_array_size(types) == 0 && has_type(value, json_string_value(types));
}

static bool is_among(const json_t *value, const json_t *choices)
{
    EACH (choice, choices)
        if (json_is_number(value) && json_is_number(choice)
                ? json_number_value(value) == json_number_value(choice)
                : json_equal(value, choice))
            return true;
    return json_array_size(choices) == 0;
}

static const struct bound {
    const char *keyword, *type, *demand, *unit;
    bool upper, exclusive;
} bounds[] = {
    {"minimum", "number", "be at least", ""},
    {"maximum", "number", "be at most", "", .upper = true},
    {"exclusiveMinimum", "number", "be more than", "", .exclusive = true},
    {"exclusiveMaximum", "number", "be less than", "", .upper = true, .exclusive = true},
    {"minLength", "string", "have at least", " characters"},
    {"maxLength", "string", "have at most", " characters", .upper = true},
    {"minItems", "array", "have at least", " items"},
    {"maxItems", "array", "have at most", " items", .upper = true},
};

/* What a bound applies to: a number itself, or the count of items or characters. */
static double measure(const json_t *value)
{
    size_t count = json_array_size(value);

    for (const char *at = json_string_value(value); at && *at; at++)
        count += ((unsigned char)*at & 0xC0) != 0x80;
    return json_is_number(value) ? json_number_value(value) : (double)count;
}

static bool check_bounds(const json_t *schema, const json_t *value, const char *place,
                         struct error *err)
{
    for (const struct bound *bound = bounds; bound < bounds + COUNT(bounds); bound++) {
        const json_t *limit = json_get(schema, bound->keyword);
        if (!json_is_number(limit) || !has_type(value, bound->type))
            continue;

        double room = (measure(value) - json_number_value(limit)) * (bound->upper ? -1 : 1);
        if (bound->exclusive ? room <= 0 : room < 0)
            return fail(err, ERR_INVALID, "%s must %s %s%s.", place, bound->demand,
                        json_text(limit), bound->unit);
    }
    return true;
}

static const char *member_path(const char *path, const char *name)
{
    return strf("%s%s%s", path, *path ? "." : "", text_clip(name, 80));
}

static bool check(const json_t *schema, const json_t *value, const char *path, int depth,
                  struct error *err);

static bool check_object(const json_t *schema, const json_t *value, const char *path, int depth,
                         struct error *err)
{
    bool closed = json_is_false(json_get(schema, "additionalProperties")) &&
                  !json_get(schema, "patternProperties");
    const char *name;
    json_t *member;

    EACH (needed, json_get(schema, "required"))
        if (json_is_string(needed) && !json_object_get(value, json_string_value(needed)))
            return fail(err, ERR_INVALID, "\"%s\" is missing.",
                        member_path(path, json_string_value(needed)));
    json_object_foreach ((json_t *)value, name, member) {
        const json_t *own = json_get(json_get(schema, "properties"), name);

        if (!own && closed)
            return fail(err, ERR_INVALID, "\"%s\" is not expected.", member_path(path, name));
        if (!check(own, member, member_path(path, name), depth + 1, err))
            return false;
    }
    return true;
}

static bool check(const json_t *schema, const json_t *value, const char *path, int depth,
                  struct error *err)
{
    const json_t *type = json_get(schema, "type");
    const char *place = *path ? strf("\"%s\"", path) : "The value";

    if (!json_is_object(schema) || depth > MOST_DEPTH ||
        (json_is_null(value) && json_bool(schema, "nullable")))
        return true;
    if (!has_any_type(value, type))
        return fail(err, ERR_INVALID, "%s must be of type %s.", place,
                    json_is_array(type) ? json_join(type, " or ") : json_string_value(type));
    if (!is_among(value, json_get(schema, "enum")))
        return fail(err, ERR_INVALID, "%s must be one of %s.", place,
                    text_clip(json_text(json_get(schema, "enum")), 300));
    if (!check_bounds(schema, value, place, err))
        return false;
    EACH (item, json_get(schema, "prefixItems") ? NULL : value)
        if (!check(json_get(schema, "items"), item, strf("%s[%zu]", path, item_index), depth + 1,
                   err))
            return false;
    return !json_is_object(value) || check_object(schema, value, path, depth, err);
}

bool schema_check(const json_t *schema, const json_t *value, struct error *err)
{
    return check(schema, value, "", 0, err);
}
