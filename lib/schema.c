/* schema.c - the walk, and the plain keywords. */
#include <math.h>

#include "lib/schema_walk.h"
#include "lib/text.h"

#define MOST_DEPTH 200

static const char *path_of(const struct spot *spot)
{
    if (!spot)
        return "";
    return spot->name ? strf("%s%s%s", path_of(spot->above), spot->above ? "." : "",
                             text_clip(spot->name, 80))
                      : strf("%s[%zu]", path_of(spot->above), spot->index);
}

void schema_fault(struct walk *walk, const struct spot *spot, const char *words)
{
    if (walk->count++ < walk->most && walk->faults)
        PUSH(walk->faults,
             spot ? strf("\"%s\" %s", path_of(spot), words) : strf("The value %s", words));
}

/* A double would round the larger whole numbers. */
static long double number_of(const json_t *value)
{
    return json_is_integer(value) ? (long double)json_integer_value(value) : json_real_value(value);
}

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
        if (schema_same(value, choice))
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
    {"minProperties", "object", "have at least", " members"},
    {"maxProperties", "object", "have at most", " members", .upper = true},
};

/* What a bound applies to: a number itself, or the count of items, members or characters. */
static long double measure(const json_t *value)
{
    size_t count = json_array_size(value) + json_object_size(value);

    for (const char *at = json_string_value(value); at && *at; at++)
        count += ((unsigned char)*at & 0xC0) != 0x80;
    return json_is_number(value) ? number_of(value) : (long double)count;
}

static void check_bounds(struct walk *walk, const json_t *schema, const json_t *value,
                         const struct spot *spot)
{
    for (const struct bound *bound = bounds; bound < bounds + COUNT(bounds); bound++) {
        const json_t *limit = json_get(schema, bound->keyword);
        if (!json_is_number(limit) || !has_type(value, bound->type))
            continue;

        long double room = (measure(value) - number_of(limit)) * (bound->upper ? -1 : 1);
        if (bound->exclusive ? room <= 0 : room < 0)
            schema_fault(walk, spot,
                         strf("must %s %s%s.", bound->demand, json_text(limit), bound->unit));
    }
}

void schema_walk_extra(struct walk *walk, const json_t *schema, const json_t *value,
                       const struct spot *spot)
{
    schema_walk(walk, json_get(schema, "additionalProperties"), value, spot);
}

static void check_object(struct walk *walk, const json_t *schema, const json_t *value,
                         const struct spot *spot)
{
    const char *name;
    json_t *member;

    EACH (needed, json_get(schema, "required"))
        if (json_is_string(needed) && !json_object_get(value, json_string_value(needed)))
            schema_fault(walk, &(struct spot){spot, json_string_value(needed)}, "is missing.");
    json_object_foreach ((json_t *)value, name, member) {
        const json_t *own = json_get(json_get(schema, "properties"), name);

        if (own)
            schema_walk(walk, own, member, &(struct spot){spot, name});
        else if (!json_get(schema, "patternProperties"))
            schema_walk_extra(walk, schema, member, &(struct spot){spot, name});
    }
}

static void check_parts(struct walk *walk, const json_t *schema, const json_t *value,
                        const struct spot *spot)
{
    if (!is_among(value, json_get(schema, "enum")))
        schema_fault(
            walk, spot,
            strf("must be one of %s.", text_clip(json_text(json_get(schema, "enum")), 300)));
    check_bounds(walk, schema, value, spot);
    EACH (item, value) {
        const json_t *own = json_array_get(json_get(schema, "prefixItems"), item_index);

        schema_walk(walk, own ? own : json_get(schema, "items"), item,
                    &(struct spot){spot, NULL, item_index});
    }
    if (json_is_object(value))
        check_object(walk, schema, value, spot);
    if (walk->more)
        walk->more(walk, schema, value, spot);
}

void schema_walk(struct walk *walk, const json_t *schema, const json_t *value,
                 const struct spot *spot)
{
    const json_t *type = json_get(schema, "type");

    if (json_is_false(schema))
        schema_fault(walk, spot, "is not expected.");
    if (!json_is_object(schema) || walk->count >= walk->most ||
        (json_is_null(value) && json_bool(schema, "nullable")))
        return;
    if (!has_any_type(value, type)) {
        schema_fault(walk, spot,
                     strf("must be of type %s.",
                          json_is_array(type) ? json_join(type, " or ") : json_string_value(type)));
    } else if (walk->depth == MOST_DEPTH) {
        walk->too_deep = true;
    } else {
        walk->depth++;
        check_parts(walk, schema, value, spot);
        walk->depth--;
    }
}

bool schema_check(const json_t *schema, const json_t *value, struct error *err)
{
    struct walk walk = {json_array(), .most = 1};

    schema_walk(&walk, schema, value, NULL);
    return walk.count == 0 ||
           fail(err, ERR_INVALID, "%s", json_string_value(json_array_get(walk.faults, 0)));
}
