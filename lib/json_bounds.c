#include "lib/json_bounds.h"

#define MOST_JSON_DEPTH 64
#define MOST_JSON_CONTAINERS 100000
#define MOST_JSON_VALUES 250000

/* Broken text is left for the parser, which stops at the first fault. Up to there, the two agree on
 * where strings begin and end. */
json_t *json_parse_bounded(const char *bytes, size_t len, struct error *err)
{
    int64_t depth = 0, containers = 0, values = 1;
    bool in_string = false;

    for (size_t at = 0; at < len; at++) {
        char c = bytes[at];

        if (c == '"') {
            in_string = !in_string;
        } else if (in_string) {
            at += c == '\\';
        } else if (c == ',' && ++values > MOST_JSON_VALUES) {
            fail(err, ERR_TOO_LARGE, "The JSON has more than %d values.", MOST_JSON_VALUES);
            return NULL;
        } else if (c == '}' || c == ']') {
            depth--;
        } else if (c != '{' && c != '[') {
            continue;
        } else if (++depth > MOST_JSON_DEPTH) {
            fail(err, ERR_BAD_REQUEST, "The JSON is nested more than %d levels deep.",
                 MOST_JSON_DEPTH);
            return NULL;
        } else if (++containers > MOST_JSON_CONTAINERS) {
            fail(err, ERR_TOO_LARGE, "The JSON has more than %d objects and arrays.",
                 MOST_JSON_CONTAINERS);
            return NULL;
        }
    }
    return json_parse(bytes, len, err);
}
