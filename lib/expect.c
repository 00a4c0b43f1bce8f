#include "lib/expect.h"

#include <string.h>

#include "lib/glob.h"
#include "lib/plan.h"
#include "lib/text.h"

#define MOST_LISTED 50
#define FENCE "\n```"

const struct field expect_fields[] = {
    {"files", FIELD_LINES, "Paths or patterns that it must write, and leave not empty.",
     .most_items = MOST_LISTED},
    {"contains", FIELD_LINES, "Words that its result must hold, in any case. It is not told them.",
     .most_items = MOST_LISTED},
    {"schema", FIELD_OBJECT, "A JSON Schema that its result must fit."},
    {"command", FIELD_TEXT, "For bash, in a read-only sandbox, with the result as its input."},
    {"retries", FIELD_INT, "How often a failure is handed back to the agent; otherwise 2.",
     .max = 5},
    {NULL},
};

const char *const expect_no_others[] = {NULL};

const json_t *expect_of_task(const json_t *task)
{
    const json_t *expect = json_get(task, "expect");

    if (!json_bool(task, "structured_output") || json_get(expect, "schema"))
        return expect;
    return json_merge(json_read("{\"schema\":{\"type\":[\"object\",\"array\"]},\"lenient\":true}"),
                      expect);
}

bool expect_can_fail(const json_t *expect)
{
    return json_array_size(json_get(expect, "files")) > 0 ||
           json_array_size(json_get(expect, "contains")) > 0 || json_get(expect, "command") ||
           (json_get(expect, "schema") && !json_bool(expect, "lenient"));
}

json_t *expect_for_file(const json_t *expect, const char *file)
{
    const json_t *known = OBJECT(KV("file", file));
    json_t *own = json_merge(OBJECT(KV("file", file)), expect);

    for (const char *const *name = CHOICES("files", "contains"); *name; name++) {
        json_t *filled = json_array();

        EACH (item, json_get(expect, *name))
            PUSH(filled, json_array_size(plan_quoted(json_string_value(item), known)) > 0
                             ? JSON(plan_fill(json_string_value(item), known, "{{input}}"))
                             : item);
        PUT(own, *name, filled);
    }
    return own;
}

bool expect_is_pattern(const char *wanted)
{
    return strpbrk(wanted, "*?") != NULL;
}

bool expect_covers(const char *wanted, const char *path)
{
    return expect_is_pattern(wanted) ? glob_matches(wanted, path) : text_is(wanted, path);
}

const char *expect_words(const json_t *expect)
{
    json_t *lines = json_array();

    EACH (file, json_get(expect, "files"))
        PUSH(lines, strf("\n- You have written %s%s in the workspace.",
                         expect_is_pattern(json_string_value(file)) ? "a file that matches " : "",
                         json_string_value(file)));
    if (json_get(expect, "command"))
        PUSH(lines,
             strf("\n- This command succeeds, when it is run for you with your answer as its "
                  "input: %s",
                  json_str(expect, "command")));
    if (json_get(expect, "schema"))
        PUSH(lines, strf("\n- Your answer is JSON and nothing else, and fits this JSON Schema: %s",
                         json_text(json_get(expect, "schema"))));
    return json_array_size(lines) > 0
               ? strf("When you answer, it is checked that:%s", json_join(lines, ""))
               : NULL;
}

const char *expect_faults(const json_t *checks)
{
    json_t *faults = json_array();

    EACH (check, checks)
        if (!json_bool(check, "passed"))
            PUSH(faults, json_get(check, "detail"));
    return json_join(faults, " ");
}

const char *expect_json_in(const char *answer)
{
    const char *open = strstr(strf("\n%s", answer), FENCE);
    const char *start = open ? strchr(open + 1, '\n') : NULL;
    const char *end = start ? strstr(start, FENCE) : NULL;

    return end && !strstr(end + 1, FENCE) ? text_trim(text_copy(start, (size_t)(end - start)))
                                          : answer;
}
