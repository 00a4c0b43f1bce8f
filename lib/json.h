/* json.h - short ways to read and build jansson values.
 *
 * All values live in the current scope (see arena.h), so nobody counts references. Readers accept
 * NULL and values of the wrong type, and return NULL, 0 or false for them. Builders repair strings
 * that are not text, and turn NULL into null. */
#ifndef TP_JSON_H
#define TP_JSON_H

#include <jansson.h>

#include "lib/arena.h"
#include "lib/error.h"

/* On failure: NULL, and err says what is wrong and where. Its kind is ERR_TOO_LARGE if the text has
 * more values than json_bounds.h allows. */
json_t *json_parse(const char *bytes, size_t len, struct error *err);

/* For text from a person or a client. Also refuses nesting too deep for SQLite to query once a part
 * of it is stored. */
json_t *json_parse_shallow(const char *bytes, size_t len, struct error *err);

/* As json_parse, where the reason does not matter. */
json_t *json_read(const char *text);

/* With no bounds, so only for what the engine wrote itself and must get back whole. */
json_t *json_read_own(const char *text);

/* Compact and indented text, in scope. */
char *json_text(const json_t *value);
char *json_pretty(const json_t *value);

/* A member of an object. A null member reads as absent. */
json_t *json_get(const json_t *object, const char *key);
const char *json_str(const json_t *object, const char *key);
int64_t json_int(const json_t *object, const char *key);
bool json_bool(const json_t *object, const char *key);

/* Whether an array holds this string. */
bool json_holds(const json_t *array, const char *text);

/* An array's strings with a separator between them, in scope. */
char *json_join(const json_t *array, const char *separator);

/* A new array with the items in the other order. */
json_t *json_reversed(const json_t *array);

/* An object's keys and its values, in order. */
json_t *json_keys(json_t *object);
json_t *json_values(json_t *object);

/* Copies every member of `from`, which may be NULL, into an object. Returns that object. */
json_t *json_merge(json_t *into, const json_t *from);

/* As json_merge, but objects that both have are merged in turn. Changes nothing in `from`. */
json_t *json_overlay(json_t *into, const json_t *from);

/* An RFC 3339 string, or null for 0. */
json_t *json_time(int64_t at);

json_t *json_from_bytes(const char *bytes, size_t len);
json_t *json_from_text(const char *text);
json_t *json_from_json(const json_t *value);
json_t *json_from_bool(bool value);

/* Any scalar or JSON value as JSON. `true` and comparisons are ints in C: use json_boolean. */
#define JSON(value)                                                                                \
    _Generic((value),                                                                              \
        char *: json_from_text,                                                                    \
        const char *: json_from_text,                                                              \
        json_t *: json_from_json,                                                                  \
        const json_t *: json_from_json,                                                            \
        bool: json_from_bool,                                                                      \
        double: json_real,                                                                         \
        default: json_integer)(value)

struct json_pair {
    const char *key;
    json_t *value;
};

json_t *json_from_pairs(const struct json_pair *pairs);
void json_put(json_t *object, const char *key, json_t *value);
void json_push(json_t *array, json_t *value);

/* OBJECT(KV("id", id), KV("depth", 3)) */
#define KV(key, value) ((struct json_pair){key, JSON(value)})
#define OBJECT(...) json_from_pairs((const struct json_pair[]){__VA_ARGS__, {NULL, NULL}})
#define PUT(object, key, value) json_put(object, key, JSON(value))
#define PUSH(array, value) json_push(array, JSON(value))

/* Loops over an array, declaring `item`. */
#define EACH(item, array)                                                                          \
    for (size_t item##_index = 0, item##_more = 1; item##_more; item##_more = 0)                   \
        for (json_t *item##_all = (json_t *)(array), *item;                                        \
             (item = json_array_get(item##_all, item##_index)); item##_index++)

#endif
