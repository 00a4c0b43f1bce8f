/* schema_vet.c - refuses a schema unless all that it says will be enforced. */
#include <math.h>
#include <string.h>

#include "lib/fields.h"
#include "lib/pattern.h"
#include "lib/schema_walk.h"
#include "lib/text.h"

#define MOST_DEPTH 64

enum shape {
    ANYTHING,
    FLAG,
    TEXT,
    NUMBER,
    POSITIVE,
    AMOUNT,
    VALUES,
    TYPES,
    NAMES,
    NAMES_BY_NAME,
    PATTERN,
    FORMAT,
    SCHEMA, /* this and the rest hold schemas */
    SCHEMAS,
    SCHEMAS_BY_NAME,
    SCHEMAS_BY_PATTERN,
};

static const char *const demands[] = {
    [FLAG] = "true or false",
    [TEXT] = "a string",
    [NUMBER] = "a number",
    [POSITIVE] = "a number above 0",
    [AMOUNT] = "a whole number, 0 or more",
    [VALUES] = "an array that is not empty",
    [TYPES] = "string, number, integer, boolean, object, array or null, or an array of those",
    [NAMES] = "an array of names",
    [NAMES_BY_NAME] = "an object of arrays of names",
    [PATTERN] = "a regular expression",
    [FORMAT] = "a format that is enforced",
    [SCHEMA] = "a schema: an object, true or false",
    [SCHEMAS] = "an array of schemas that is not empty",
    [SCHEMAS_BY_NAME] = "an object of schemas",
    [SCHEMAS_BY_PATTERN] = "an object of schemas",
};

static const struct keyword {
    const char *const *names;
    enum shape shape;
    bool in_place;     /* its schemas apply to the same value */
    const char *needs; /* without which it would do nothing */
} keywords[] = {
    {CHOICES("const", "default", "examples", "example"), ANYTHING},
    {CHOICES("uniqueItems", "nullable", "deprecated", "readOnly", "writeOnly"), FLAG},
    {CHOICES("$ref", "$schema", "$id", "$comment", "title", "description"), TEXT},
    {CHOICES("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), NUMBER},
    {CHOICES("multipleOf"), POSITIVE},
    {CHOICES("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
     AMOUNT},
    {CHOICES("minContains", "maxContains"), AMOUNT, .needs = "contains"},
    {CHOICES("enum"), VALUES},
    {CHOICES("type"), TYPES},
    {CHOICES("required"), NAMES},
    {CHOICES("dependentRequired"), NAMES_BY_NAME},
    {CHOICES("pattern"), PATTERN},
    {CHOICES("format"), FORMAT},
    {CHOICES("items", "contains", "additionalProperties", "propertyNames"), SCHEMA},
    {CHOICES("not", "if"), SCHEMA, .in_place = true},
    {CHOICES("then", "else"), SCHEMA, .in_place = true, .needs = "if"},
    {CHOICES("prefixItems"), SCHEMAS},
    {CHOICES("allOf", "anyOf", "oneOf"), SCHEMAS, .in_place = true},
    {CHOICES("properties", "$defs", "definitions"), SCHEMAS_BY_NAME},
    {CHOICES("dependentSchemas"), SCHEMAS_BY_NAME, .in_place = true},
    {CHOICES("patternProperties"), SCHEMAS_BY_PATTERN},
};

struct vetting {
    const json_t *root;
    const char *pointer;
    json_t *found; /* by identity: {schema, at, beside: [schemas for the same value]} */
    struct error *err;
};

static bool is_one_of(const char *name, const char *const *names)
{
    while (*names && !text_is(name, *names))
        names++;
    return *names != NULL;
}

static const struct keyword *keyword_named(const char *name)
{
    for (size_t i = 0; i < COUNT(keywords); i++)
        if (is_one_of(name, keywords[i].names))
            return &keywords[i];
    return NULL;
}

static bool refuse(const struct vetting *vetting, const char *at, const char *name,
                   const char *words)
{
    return fail_field(vetting->err, strf("%s%s/%s", vetting->pointer, at, name),
                      "In the schema, \"%s\"%s%s %s", text_clip(name, 80), *at ? " at " : "",
                      text_clip(at, 200), words);
}

static bool is_type(const json_t *name)
{
    return is_one_of(json_string_value(name),
                     CHOICES("string", "number", "integer", "boolean", "object", "array", "null"));
}

static bool has_shape(enum shape shape, const json_t *value);

static bool all_have_shape(enum shape shape, const json_t *items)
{
    EACH (item, items)
        if (shape == TYPES ? !is_type(item) : !has_shape(shape, item))
            return false;
    return json_is_array(items);
}

static bool has_shape(enum shape shape, const json_t *value)
{
    double number = json_is_number(value) ? json_number_value(value) : -1;

    switch (shape) {
    case FLAG:
        return json_is_boolean(value);
    case TEXT:
    case PATTERN:
        return json_is_string(value);
    case NUMBER:
        return json_is_number(value);
    case POSITIVE:
        return number > 0;
    case AMOUNT:
        return number >= 0 && number == floor(number);
    case VALUES:
        return json_array_size(value) > 0;
    case TYPES:
        return is_type(value) || (json_array_size(value) > 0 && all_have_shape(TYPES, value));
    case NAMES:
        return all_have_shape(TEXT, value);
    case NAMES_BY_NAME:
        return json_is_object(value) && all_have_shape(NAMES, json_values((json_t *)value));
    case FORMAT:
        return json_holds(schema_formats(), json_string_value(value));
    case SCHEMA:
        return json_is_object(value) || json_is_boolean(value);
    case SCHEMAS:
        return json_array_size(value) > 0 && all_have_shape(SCHEMA, value);
    case SCHEMAS_BY_NAME:
    case SCHEMAS_BY_PATTERN:
        return json_is_object(value) && all_have_shape(SCHEMA, json_values((json_t *)value));
    default:
        return true;
    }
}

/* The schemas that a keyword holds, by what their places add to its own. */
static json_t *schemas_in(enum shape shape, const json_t *value)
{
    json_t *parts = shape == SCHEMA ? OBJECT(KV("", value)) : json_object();
    const char *name;
    json_t *part;

    EACH (item, shape == SCHEMAS ? value : NULL)
        PUT(parts, strf("/%zu", item_index), item);
    json_object_foreach (shape >= SCHEMAS_BY_NAME ? (json_t *)value : NULL, name, part)
        PUT(parts, strf("/%s", name), part);
    return parts;
}

static bool vet_pattern(const struct vetting *vetting, const char *at, const char *name,
                        const char *pattern)
{
    struct error why;

    return pattern_check(pattern, &why) ||
           refuse(vetting, at, name, strf("has a broken regular expression: %s.", why.detail));
}

static bool vet_keyword(const struct vetting *vetting, const json_t *schema, const char *at,
                        const char *name)
{
    const struct keyword *keyword = keyword_named(name);
    const json_t *value = json_object_get(schema, name);

    if (!keyword || (*at && text_is(name, "$id")))
        return refuse(vetting, at, name,
                      "is not a keyword that this engine enforces. Mend it or take it out.");
    if (keyword->needs && !json_get(schema, keyword->needs))
        return refuse(vetting, at, name, strf("does nothing without \"%s\".", keyword->needs));
    if (has_shape(keyword->shape, value))
        return keyword->shape != PATTERN ||
               vet_pattern(vetting, at, name, json_string_value(value));

    const char *hint = keyword->shape == FORMAT ? strf(": %s", json_join(schema_formats(), ", "))
                       : text_is(name, "items") ? ". For one in each position, use prefixItems"
                                                : "";
    return refuse(vetting, at, name, strf("must be %s%s.", demands[keyword->shape], hint));
}

static const char *identity(const json_t *schema)
{
    return strf("%p", (const void *)schema);
}

static bool vet(struct vetting *vetting, const json_t *schema, const char *at, int depth)
{
    json_t *beside = json_array();
    const char *name, *place;
    json_t *value, *part;

    PUT(vetting->found, identity(schema),
        OBJECT(KV("schema", schema), KV("at", at), KV("beside", beside)));
    json_object_foreach ((json_t *)schema, name, value) {
        if (depth == MOST_DEPTH)
            return refuse(vetting, at, name, "is nested too deeply.");
        if (!vet_keyword(vetting, schema, at, name))
            return false;

        const struct keyword *keyword = keyword_named(name);
        json_t *parts = schemas_in(keyword->shape, value);
        json_object_foreach (parts, place, part) {
            if ((keyword->shape == SCHEMAS_BY_PATTERN &&
                 !vet_pattern(vetting, at, name, place + 1)) ||
                !vet(vetting, part, strf("%s/%s%s", at, name, place), depth + 1))
                return false;
            if (keyword->in_place)
                PUSH(beside, part);
        }
    }
    return true;
}

/* Follows all that applies to one value. To come back to a schema that way is to never end. */
static bool vet_refs(struct vetting *vetting, json_t *node)
{
    const char *ref = json_str(json_get(node, "schema"), "$ref"), *at = json_str(node, "at");
    const json_t *target = ref ? schema_resolve(vetting->root, ref) : NULL;

    if (json_get(node, "open"))
        return !json_bool(node, "open") ||
               refuse(vetting, at, "$ref",
                      "leads round in a circle, so no value could be checked.");
    if (ref && !json_get(vetting->found, identity(target)))
        return refuse(vetting, at, "$ref",
                      "must point at a schema within this one, such as \"#/$defs/line\".");
    if (target)
        PUSH(json_get(node, "beside"), target);
    PUT(node, "open", json_true());
    EACH (next, json_get(node, "beside"))
        if (!vet_refs(vetting, json_get(vetting->found, identity(next))))
            return false;
    PUT(node, "open", json_false());
    return true;
}

bool schema_vet(const json_t *schema, const char *pointer, struct error *err)
{
    struct vetting vetting = {schema, pointer, json_object(), err};

    if (!has_shape(SCHEMA, schema))
        return fail_field(err, pointer, "A schema is a JSON object.");
    if (!vet(&vetting, schema, "", 0))
        return false;
    EACH (node, json_values(vetting.found))
        if (!vet_refs(&vetting, node))
            return false;
    return true;
}
