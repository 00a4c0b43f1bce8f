#include "lib/fields.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "lib/address.h"
#include "lib/money.h"
#include "lib/text.h"

#define MOST_LINE_BYTES 1024
#define MOST_KEY_BYTES 8192
#define MOST_ID_BYTES 64
#define MOST_ITEMS 1000
#define MOST_NUMBER 1e15

static bool is_line(const char *text, size_t most)
{
    if (!text || strlen(text) > most)
        return false;
    for (; *text; text++)
        if (iscntrl((unsigned char)*text))
            return false;
    return true;
}

bool field_is_line(const char *text)
{
    return is_line(text, MOST_LINE_BYTES);
}

bool field_is_key(const char *text)
{
    return is_line(text, MOST_KEY_BYTES);
}

bool field_is_id(const char *text)
{
    if (!text || !isalnum((unsigned char)*text) || strlen(text) > MOST_ID_BYTES)
        return false;
    for (; *text; text++)
        if (!isalnum((unsigned char)*text) && !strchr("-_.", *text))
            return false;
    return true;
}

/* Whether key is name, in snake_case or camelCase. */
static bool spells(const char *key, const char *name)
{
    if (!name || text_is(key, name))
        return name != NULL;
    for (; *name; name++, key++) {
        int wanted = *name == '_' && name[1] ? toupper((unsigned char)*++name) : *name;
        if (*key != wanted)
            return false;
    }
    return *key == '\0';
}

static json_t *member_spelled(const json_t *input, const char *name)
{
    json_t *found = NULL;
    const char *key;
    json_t *value;

    json_object_foreach ((json_t *)input, key, value)
        if (spells(key, name) && (!found || json_is_null(found)))
            found = value;
    return found;
}

static double upper_bound(const struct field *field)
{
    if (field->max > 0)
        return field->max;
    return field->type == FIELD_USD ? MOST_USD : MOST_NUMBER;
}

static size_t most_items(const struct field *field)
{
    return field->most_items ? field->most_items : MOST_ITEMS;
}

static json_t *choices_of(const struct field *field)
{
    json_t *choices = json_array();

    for (const char *const *choice = field->choices; *choice; choice++)
        PUSH(choices, *choice);
    return choices;
}

static const char *expectation(const struct field *field)
{
    const char *range = field->max > 0 || field->type == FIELD_USD
                            ? strf("from %.15g to %.15g", field->min, upper_bound(field))
                            : strf("of %.15g or more", field->min);

    if (field->choices)
        return strf("one of: %s", json_join(choices_of(field), ", "));
    switch (field->type) {
    case FIELD_TEXT:
        return "a string";
    case FIELD_LINE:
        return strf("a string of one line, at most %d bytes",
                    field->is_key ? MOST_KEY_BYTES : MOST_LINE_BYTES);
    case FIELD_ID:
        return "a string of " FIELD_ID_RULE;
    case FIELD_URL:
        return strf("an http:// or https:// address with no user name or password in it, of at "
                    "most %d bytes",
                    MOST_LINE_BYTES);
    case FIELD_INT:
        return strf("a whole number %s", range);
    case FIELD_NUMBER:
    case FIELD_USD:
        return strf("a number %s", range);
    case FIELD_BOOL:
        return "true or false";
    case FIELD_LINES:
        return strf("an array of at most %zu one-line strings, each of at most %d bytes",
                    most_items(field), MOST_LINE_BYTES);
    case FIELD_OBJECTS:
        return strf("an array of at most %zu objects", most_items(field));
    case FIELD_ANY:
        return "JSON";
    default:
        return field->or_line ? "a string or an object" : "an object";
    }
}

static bool number_fits(const struct field *field, const json_t *value)
{
    double number = json_number_value(value);

    return json_is_number(value) && number >= field->min && number <= upper_bound(field) &&
           (field->type != FIELD_INT || number == floor(number));
}

static bool items_fit(const struct field *field, const json_t *value)
{
    EACH (item, value)
        if (field->type == FIELD_LINES ? !field_is_line(json_string_value(item))
                                       : !json_is_object(item))
            return false;
    return json_is_array(value) && json_array_size(value) <= most_items(field);
}

static bool fits(const struct field *field, const json_t *value)
{
    const char *text = json_string_value(value);

    if (field->choices)
        return json_holds(choices_of(field), text);
    switch (field->type) {
    case FIELD_TEXT:
        return text != NULL;
    case FIELD_LINE:
        return field->is_key ? field_is_key(text) : field_is_line(text);
    case FIELD_ID:
        return field_is_id(text);
    case FIELD_URL:
        return field_is_line(text) && (!*text || address_host(text));
    case FIELD_INT:
    case FIELD_NUMBER:
    case FIELD_USD:
        return number_fits(field, value);
    case FIELD_BOOL:
        return json_is_boolean(value);
    case FIELD_LINES:
    case FIELD_OBJECTS:
        return items_fit(field, value);
    case FIELD_OBJECT:
        return json_is_object(value) || (field->or_line && field_is_line(text));
    default:
        return value != NULL;
    }
}

static bool is_among(const char *const *names, const char *key)
{
    while (names && *names && !spells(key, *names))
        names++;
    return names && *names;
}

static bool all_declared(const struct field *fields, const char *const *besides,
                         const json_t *input, const char *pointer, struct error *err)
{
    const char *key;
    json_t *value;

    json_object_foreach ((json_t *)input, key, value) {
        const struct field *field = fields;
        while (field->name && !spells(key, field->name) && !spells(key, field->alias))
            field++;
        if (field->name || is_among(besides, key))
            continue;

        json_t *names = json_array();
        for (field = fields; field->name; field++)
            PUSH(names, field->name);
        return fail_field(err, strf("%s/%s", pointer, key), "\"%s\" is not known. Use: %s.",
                          text_clip(key, 64), json_join(names, ", "));
    }
    return true;
}

static json_t *check_object(const struct field *fields, const json_t *input, enum field_mode mode,
                            const char *pointer, struct error *err);

static json_t *check_nested(const struct field *field, const json_t *object, enum field_mode mode,
                            const char *pointer, struct error *err)
{
    return !field->closed_but ||
                   all_declared(field->fields, field->closed_but, object, pointer, err)
               ? check_object(field->fields, object, mode, pointer, err)
               : NULL;
}

static json_t *check_value(const struct field *field, json_t *value, enum field_mode mode,
                           const char *pointer, struct error *err)
{
    bool textual = field->type <= FIELD_URL;

    if (mode == FIELDS_FROM_STRINGS && !textual)
        value = json_read(json_string_value(value));
    if (!fits(field, value)) {
        fail_field(err, pointer, "\"%s\" must be %s.", pointer + 1, expectation(field));
        return NULL;
    }
    if (textual && field->required && !field->may_be_empty &&
        text_blank(json_string_value(value))) {
        fail_field(err, pointer, "\"%s\" must not be empty.", pointer + 1);
        return NULL;
    }
    if (field->type == FIELD_INT)
        return json_integer((json_int_t)json_number_value(value));
    if (field->fields && json_is_object(value))
        return check_nested(field, value, mode, pointer, err);
    if (!field->fields || !json_is_array(value))
        return value;

    json_t *items = json_array();
    EACH (item, value) {
        json_t *checked = check_nested(field, item, mode, strf("%s/%zu", pointer, item_index), err);
        if (!checked)
            return NULL;
        PUSH(items, checked);
    }
    return items;
}

static json_t *check_object(const struct field *fields, const json_t *input, enum field_mode mode,
                            const char *pointer, struct error *err)
{
    json_t *checked = json_object();

    if (mode == FIELDS_REFUSE_UNKNOWN && !all_declared(fields, NULL, input, pointer, err))
        return NULL;
    for (const struct field *field = fields; field->name; field++) {
        json_t *value = member_spelled(input, field->name);
        json_t *aliased = field->alias ? member_spelled(input, field->alias) : NULL;
        if (aliased && (!value || json_is_null(value)))
            value = aliased;

        if (json_is_null(value) && field->nullable) {
            PUT(checked, field->name, value);
        } else if (value && !json_is_null(value)) {
            value = check_value(field, value, mode, strf("%s/%s", pointer, field->name), err);
            if (!value)
                return NULL;
            PUT(checked, field->name, value);
        } else if (field->required) {
            const char *at = strf("%s/%s", pointer, field->name);
            fail_field(err, at, "\"%s\" is missing. It must be %s.", at + 1, expectation(field));
            return NULL;
        }
    }
    return checked;
}

json_t *fields_check(const struct field *fields, const json_t *input, enum field_mode mode,
                     struct error *err)
{
    if (json_is_object(input))
        return check_object(fields, input, mode, "", err);
    fail(err, ERR_INVALID, "A JSON object is expected.");
    return NULL;
}

static json_t *typed(const char *type)
{
    return OBJECT(KV("type", type));
}

static json_t *shape_of(const struct field *field)
{
    json_t *object = field->fields ? fields_schema(field->fields) : typed("object");

    switch (field->type) {
    case FIELD_INT:
    case FIELD_NUMBER:
    case FIELD_USD:
        return OBJECT(KV("type", field->type == FIELD_INT ? "integer" : "number"),
                      KV("minimum", (int64_t)field->min));
    case FIELD_BOOL:
        return typed("boolean");
    case FIELD_ID:
        return OBJECT(KV("type", "string"), KV("pattern", "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"));
    case FIELD_LINES:
        return OBJECT(KV("type", "array"), KV("items", typed("string")));
    case FIELD_OBJECTS:
        return OBJECT(KV("type", "array"), KV("items", object));
    case FIELD_OBJECT:
        return object;
    case FIELD_ANY:
        return json_object();
    default:
        return typed("string");
    }
}

json_t *field_schema(const struct field *field)
{
    json_t *schema = shape_of(field);

    if (field->max > 0)
        PUT(schema, "maximum", (int64_t)field->max);
    if (field->choices)
        PUT(schema, "enum", choices_of(field));
    if (field->or_line || field->nullable) {
        json_t *forms = json_array();
        PUSH(forms, schema);
        PUSH(forms, typed(field->or_line ? "string" : "null"));
        schema = OBJECT(KV("anyOf", forms));
    }
    if (field->doc)
        PUT(schema, "description", field->doc);
    return schema;
}

json_t *fields_schema(const struct field *fields)
{
    json_t *properties = json_object();
    json_t *required = json_array();

    for (; fields->name; fields++) {
        PUT(properties, fields->name, field_schema(fields));
        if (fields->required)
            PUSH(required, fields->name);
    }
    return OBJECT(KV("type", "object"), KV("properties", properties), KV("required", required));
}
