/* schema.h - checks a value against the plain part of a JSON Schema that somebody else wrote: type,
 * enum, required, properties, additionalProperties (false), items, and bounds on numbers and
 * lengths. Other keywords pass, so this never refuses what a full validator would take. */
#ifndef TP_SCHEMA_H
#define TP_SCHEMA_H

#include "lib/json.h"

/* On failure err names the place in the value, and what it must be. */
MUST_USE bool schema_check(const json_t *schema, const json_t *value, struct error *err);

#endif
