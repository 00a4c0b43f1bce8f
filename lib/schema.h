/* schema.h - checks a value against a JSON Schema that somebody else wrote. There are two ways.
 *
 * A tool's schema cannot be refused, so schema_check takes any, and holds a value to its plain
 * part: type, enum, required, properties, additionalProperties, items, prefixItems, and bounds.
 * Other keywords pass, so it never refuses what a full validator would take.
 *
 * Where a pass is a promise, schema_vet first refuses each keyword that schema_faults would not
 * enforce. These two need PCRE2. The dialect is draft 2020-12, with OpenAPI's `nullable`. */
#ifndef TP_SCHEMA_H
#define TP_SCHEMA_H

#include "lib/json.h"

/* On failure err names the place in the value, and what it must be. */
MUST_USE bool schema_check(const json_t *schema, const json_t *value, struct error *err);

/* On failure err names the keyword and its place, and err->field is that place after `pointer`. */
MUST_USE bool schema_vet(const json_t *schema, const char *pointer, struct error *err);

/* For a vetted schema: a sentence for each of the value's first few faults, or none. A value that
 * would take too long to check has that as its fault. */
json_t *schema_faults(const json_t *schema, const json_t *value);

#endif
