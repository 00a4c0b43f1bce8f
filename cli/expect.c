#include "cli/expect.h"

#include <string.h>
#include <sysexits.h>

#include "lib/file.h"
#include "lib/text.h"

#define MOST_SCHEMA_BYTES MIB

/* On failure: NULL. */
static json_t *read_schema(const char *name, struct error *err)
{
    const char *text = file_read_text(name, MOST_SCHEMA_BYTES, err);
    struct error why = {.detail = "Write a JSON object."};
    json_t *schema = text ? json_parse(text, strlen(text), &why) : NULL;

    if (text && !json_is_object(schema))
        fail(err, ERR_INVALID, "%s is not a schema. %s", name, why.detail);
    return json_is_object(schema) ? schema : NULL;
}

int expect_from_flags(const struct args *args, json_t *body)
{
    static const char *const passed_on[][2] = {
        {"expect-file", "files"}, {"expect-text", "contains"}, {"expect-command", "command"}};
    const char *name = json_str(args->flags, "expect-schema");
    const char *retries = json_str(args->flags, "expect-retries");
    json_t *expect = json_object();
    int64_t count = 0;
    struct error err;

    for (size_t i = 0; i < COUNT(passed_on); i++)
        if (json_get(args->flags, passed_on[i][0]))
            PUT(expect, passed_on[i][1], json_get(args->flags, passed_on[i][0]));
    if (retries && !text_to_int(retries, &count))
        return command_misused(args->command, "--expect-retries takes a whole number.");
    if (retries)
        PUT(expect, "retries", count);

    const json_t *schema = name ? read_schema(name, &err) : NULL;
    if (name && !schema)
        return command_failed(&err, EX_NOINPUT);
    if (schema)
        PUT(expect, "schema", schema);
    if (json_object_size(expect) > 0)
        PUT(body, "expect", expect);
    return EX_OK;
}
