#include "lib/json_bounds.h"

static bool is_within(const struct json_tally *tally)
{
    return tally->values <= MOST_JSON_VALUES && tally->containers <= MOST_JSON_CONTAINERS;
}

/* Broken text is left for the parser, which stops at the first fault. Up to there, the two agree on
 * where strings begin and end. */
bool json_tally_add(struct json_tally *tally, const char *bytes, size_t len, struct error *err)
{
    int64_t depth = 0;
    bool in_string = false;

    tally->values++;
    for (size_t at = 0; at < len && is_within(tally); at++) {
        char c = bytes[at];

        if (c == '"') {
            in_string = !in_string;
        } else if (in_string) {
            at += c == '\\';
        } else if (c == ',') {
            tally->values += depth > 0;
        } else if (c == '{' || c == '[') {
            tally->containers++;
            depth++;
            tally->deepest = max64(tally->deepest, depth);
        } else if ((c == '}' || c == ']') && --depth <= 0) {
            break;
        }
    }
    if (tally->values > MOST_JSON_VALUES)
        return fail(err, ERR_TOO_LARGE, "The JSON has more than %d values.", MOST_JSON_VALUES);
    return is_within(tally) ||
           fail(err, ERR_TOO_LARGE, "The JSON has more than %d objects and arrays.",
                MOST_JSON_CONTAINERS);
}
