#include "lib/verdicts.h"

#include <string.h>

#include "lib/json_bounds.h"
#include "lib/pattern.h"
#include "lib/schema.h"
#include "lib/text.h"

json_t *verdict_new(const char *type, const char *subject, const char *fault)
{
    json_t *check =
        OBJECT(KV("type", type), KV("subject", subject), KV("passed", json_boolean(fault == NULL)));

    if (fault)
        PUT(check, "detail", fault);
    return check;
}

/* Each run of white space becomes one space. */
static const char *evenly_spaced(const char *text)
{
    char *even = strf("%s", text), *to = even;

    while (*text) {
        size_t len = strchr(" \t\r\n", *text)            ? 1
                     : text_starts(text, "\xC2\xA0")     ? 2
                     : text_starts(text, "\xE2\x80\xAF") ? 3
                                                         : 0;

        if (len == 0)
            *to++ = *text;
        else if (to == even || to[-1] != ' ')
            *to++ = ' ';
        text += len ? len : 1;
    }
    *to = '\0';
    return even;
}

/* Readers differ on which of two members with one name counts, so neither does. */
static const char *schema_fault_of(const json_t *schema, const char *answer)
{
    json_error_t problem;
    struct error err;

    if (!json_tally_add(&(struct json_tally){0}, answer, strlen(answer), &err))
        return strf("The answer is too large to check. %s", err.detail);

    const json_t *value = json_loads(answer, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &problem);
    if (!value)
        return strf("The answer must be JSON and nothing else. At line %d, column %d: %s.",
                    problem.line, problem.column, problem.text);

    const json_t *faults = schema_faults(schema, value);
    return json_array_size(faults) > 0
               ? strf("The answer does not fit the schema. %s", json_join(faults, " "))
               : NULL;
}

void verdicts_on_answer(json_t *checks, const json_t *expect, const char *answer)
{
    const json_t *schema = json_get(expect, "schema");
    const char *even = evenly_spaced(answer);

    EACH (item, json_get(expect, "contains")) {
        const char *words = json_string_value(item);

        PUSH(checks, verdict_new("contains", words,
                                 pattern_holds_words(evenly_spaced(words), even)
                                     ? NULL
                                     : strf("The answer does not contain \"%s\".", words)));
    }
    if (schema)
        PUSH(checks,
             verdict_new("schema", json_str(schema, "title"), schema_fault_of(schema, answer)));
}
