#include "lib/portable.h"

#include <string.h>

#include "lib/fields.h"
#include "lib/text.h"

#define MOST_DEPTH 16
#define MOST_REFERENCES 200

static const char *const combiners[] = {"allOf", "anyOf", "oneOf"};

struct walk {
    const json_t *root;
    const json_t *above[MOST_DEPTH]; /* to tell a schema that holds itself */
    int depth, references;
};

static json_t *rewrite(struct walk *walk, const json_t *schema);

/* What a reference within the schema names; NULL if nothing, or if following it would not end. */
static const json_t *target_of(struct walk *walk, const char *reference)
{
    if (!text_starts(reference, "#/") || walk->references++ >= MOST_REFERENCES)
        return NULL;

    const json_t *target = walk->root;
    for (char *rest = text_url_decode(reference + 2, strlen(reference + 2), false); rest;) {
        const char *name = strsep(&rest, "/");
        int64_t index = 0;

        target = json_is_array(target) && text_to_int(name, &index)
                     ? json_array_get(target, (size_t)index)
                     : json_get(target, name);
    }
    for (int i = 0; i < walk->depth; i++)
        if (walk->above[i] == target)
            return NULL;
    return target;
}

/* JSON Schema's name for a type, which people also write as Python or Gemini do. NULL if none. */
static const char *type_named(const json_t *given)
{
    static const char *const names[][2] = {
        {"string", "str"}, {"integer", "int"}, {"number", "float"}, {"boolean", "bool"},
        {"array", "list"}, {"object", "dict"}, {"null", "none"},
    };
    const char *name = text_or(json_string_value(given), "");

    for (size_t i = 0; i < COUNT(names); i++)
        if (strcasecmp(name, names[i][0]) == 0 || strcasecmp(name, names[i][1]) == 0)
            return names[i][0];
    return NULL;
}

/* With a type that is unknown, any value is allowed. */
static void copy_type(json_t *copy, const json_t *schema)
{
    const json_t *given = json_get(schema, "type");
    json_t *types = json_array();

    if (type_named(given))
        PUSH(types, type_named(given));
    EACH (each, given) {
        if (!type_named(each))
            return;
        if (!json_holds(types, type_named(each)))
            PUSH(types, type_named(each));
    }
    if (json_array_size(types) == 0)
        return;

    /* OpenAPI's way to say it. */
    if (json_bool(schema, "nullable") && !json_holds(types, "null"))
        PUSH(types, "null");
    PUT(copy, "type", json_array_size(types) == 1 ? json_array_get(types, 0) : types);
}

static void copy_plain(json_t *copy, const json_t *schema)
{
    const char *const *name;

    for (name = CHOICES("title", "description", "format", "pattern"); *name; name++)
        if (json_str(schema, *name))
            PUT(copy, *name, json_get(schema, *name));
    for (name = CHOICES("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
                        "minLength", "maxLength", "minItems", "maxItems");
         *name; name++)
        if (json_is_number(json_get(schema, *name)))
            PUT(copy, *name, json_get(schema, *name));
    copy_type(copy, schema);
    for (name = CHOICES("const", "default"); *name; name++)
        if (json_get(schema, *name))
            PUT(copy, *name, json_get(schema, *name));
    if (json_array_size(json_get(schema, "enum")) > 0)
        PUT(copy, "enum", json_get(schema, "enum"));
}

static json_t *rewrite_each(struct walk *walk, const json_t *schemas)
{
    json_t *copies = json_array();

    EACH (schema, schemas)
        PUSH(copies, rewrite(walk, schema));
    return copies;
}

static void copy_members(struct walk *walk, json_t *copy, const json_t *schema)
{
    const json_t *others = json_get(schema, "additionalProperties");
    json_t *properties = json_object();
    json_t *required = json_array();
    const char *name;
    json_t *property;

    json_object_foreach (json_get(schema, "properties"), name, property) {
        PUT(properties, name, rewrite(walk, property));
        if (json_holds(json_get(schema, "required"), name) || json_bool(property, "required"))
            PUSH(required, name);
    }
    if (json_get(schema, "properties"))
        PUT(copy, "properties", properties);
    if (json_array_size(required) > 0)
        PUT(copy, "required", required);
    if (others && !json_get(schema, "patternProperties"))
        PUT(copy, "additionalProperties", json_is_boolean(others) ? others : rewrite(walk, others));
}

/* OpenAI refuses an array without `items`, and a list there is from an older draft. */
static void copy_items(struct walk *walk, json_t *copy, const json_t *schema)
{
    const json_t *items = json_get(schema, "items");
    const json_t *tuple = json_is_array(items) ? items : json_get(schema, "prefixItems");
    const json_t *type = json_get(copy, "type");

    if (json_array_size(tuple) > 0)
        PUT(copy, "prefixItems", rewrite_each(walk, tuple));
    if (items || (!json_get(copy, "items") &&
                  (text_is(json_string_value(type), "array") || json_holds(type, "array"))))
        PUT(copy, "items", rewrite(walk, items));
}

static json_t *rewrite(struct walk *walk, const json_t *schema)
{
    if (!json_is_object(schema) || walk->depth >= MOST_DEPTH)
        return json_object();
    walk->above[walk->depth++] = schema;

    json_t *copy = rewrite(walk, target_of(walk, json_str(schema, "$ref")));
    copy_plain(copy, schema);
    copy_members(walk, copy, schema);
    copy_items(walk, copy, schema);
    for (size_t i = 0; i < COUNT(combiners); i++)
        if (json_array_size(json_get(schema, combiners[i])) > 0)
            PUT(copy, combiners[i], rewrite_each(walk, json_get(schema, combiners[i])));
    walk->depth--;
    return copy;
}

/* Gathers the properties of a schema and its branches. One that they differ on may be any of them.
 */
static void gather(const json_t *schema, json_t *properties)
{
    const char *name;
    json_t *property;

    json_object_foreach (json_get(schema, "properties"), name, property) {
        const json_t *earlier = json_get(properties, name);
        json_t *either = json_array();

        if (earlier && !json_equal(earlier, property)) {
            if (json_object_size(earlier) != 1 ||
                json_array_extend(either, json_get(earlier, "anyOf")) != 0)
                PUSH(either, earlier);
            PUSH(either, property);
            property = OBJECT(KV("anyOf", either));
        }
        PUT(properties, name, property);
    }
    for (size_t i = 0; i < COUNT(combiners); i++)
        EACH (branch, json_get(schema, combiners[i]))
            gather(branch, properties);
}

json_t *portable_schema(const json_t *schema)
{
    const json_t *whole = rewrite(&(struct walk){.root = schema}, schema);
    json_t *properties = json_object();
    json_t *top = OBJECT(KV("type", "object"), KV("properties", properties));

    gather(whole, properties);
    for (const char *const *name = CHOICES("required", "additionalProperties"); *name; name++)
        if (json_get(whole, *name))
            PUT(top, *name, json_get(whole, *name));
    return top;
}
