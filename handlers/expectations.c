/* expectations.c - trying an expectation, and reading a mission's checks. */
#include "handlers/expectations.h"

#include <string.h>

#include "handlers/missions.h"
#include "handlers/resources.h"
#include "lib/plan.h"
#include "lib/schema.h"
#include "lib/text.h"
#include "lib/verdicts.h"
#include "lib/workspace.h"
#include "sql/store/expectations.h"

#define MOST_EXPECT_BYTES (32 * KIB)

static bool quotes_the_file(const char *text)
{
    return json_array_size(plan_quoted(text, OBJECT(KV("file", "")))) > 0;
}

static bool vet_lines(struct request *req, const json_t *holder, const char *name, const char *at)
{
    EACH (line, json_get(json_get(holder, "expect"), name)) {
        const char *text = json_string_value(line), *here = strf("%s/%s/%zu", at, name, line_index);
        const char *path = text_is(name, "files") ? workspace_clean_path(text, &req->err) : text;

        if (text_blank(text))
            return fail_field(&req->err, here, "\"%s\" must not be empty.", here + 1);
        if (!path)
            return fail_field(&req->err, here, "%s", strf("%s", req->err.detail));
        if (text_is(name, "files") && (!*path || text_ends(text, "/")))
            return fail_field(&req->err, here,
                              "\"%s\" is a folder. For any file in it, expect \"%s%s**\".", text,
                              path, *path ? "/" : "");
        if (quotes_the_file(text) && !json_get(holder, "batch"))
            return fail_field(&req->err, here, "{{file}} means something only in a batch.");
    }
    return true;
}

static bool vet_command(struct request *req, const char *command, const char *at)
{
    const char *obstacle = expectation_shell_obstacle(req->db);

    if (text_blank(command))
        return fail_field(&req->err, at, "\"%s\" must not be empty.", at + 1);
    if (quotes_the_file(command))
        return fail_field(&req->err, at, "In a command, write \"$FILE\" in place of {{file}}.");
    return !obstacle || fail_field(&req->err, at, "%s", obstacle);
}

bool expectation_vet(struct request *req, const json_t *holder, const char *pointer)
{
    const json_t *expect = json_get(holder, "expect"), *schema = json_get(expect, "schema");
    const char *command = json_str(expect, "command"), *at = strf("%s/expect", pointer);
    size_t files = json_array_size(json_get(expect, "files"));

    if (!expect)
        return true;
    if (!expect_can_fail(expect) && !json_bool(holder, "structured_output"))
        return fail_field(&req->err, at,
                          "\"%s\" expects nothing. Give files, contains, a schema or a command.",
                          at + 1);
    if (strlen(json_text(expect)) > MOST_EXPECT_BYTES)
        return fail_field(&req->err, at, "\"%s\" is over the limit of 32 KiB.", at + 1);
    if (files && json_bool(holder, "safe_mode"))
        return fail_field(&req->err, strf("%s/files", at),
                          "With \"safe_mode\" no file can be written. Leave out one of them.");
    return vet_lines(req, holder, "files", at) && vet_lines(req, holder, "contains", at) &&
           (!command || vet_command(req, command, strf("%s/command", at))) &&
           (!schema || schema_vet(schema, strf("%s/schema", at), &req->err));
}

bool expectations_vet(struct request *req, const json_t *steps, const char *pointer)
{
    EACH (step, steps)
        if (!expectation_vet(req, step, strf("%s/%zu", pointer, step_index)))
            return false;
    return true;
}

static bool try_out(struct request *req)
{
    const json_t *expect = json_get(req->body, "expect");
    json_t *checks = json_array();

    if (!expect)
        return fail_field(&req->err, "/expect", "\"expect\" is missing. It must be an object.");
    if (!expectation_vet(req, req->body, ""))
        return false;

    const char *result = json_str(req->body, "result");
    if (result)
        verdicts_on_answer(checks, expect,
                           json_get(expect, "schema") ? expect_json_in(result) : result);
    return reply_json(req, OBJECT(KV("told", expect_words(expect)), KV("checks", checks)));
}

static bool list(struct request *req)
{
    int64_t number = mission_find(req);

    return number &&
           page_reply(req, checks_of_mission(req->db, number, page_offset(req), page_size(req)),
                      checks_count(req->db, number));
}

static const struct field check_fields[] = {
    {"type", FIELD_LINE, .choices = CHOICES("file", "contains", "schema", "command"),
     .required = true},
    {"subject", FIELD_TEXT, "The path, the words, the schema's title or the command.",
     .nullable = true},
    {"passed", FIELD_BOOL, .required = true},
    {"detail", FIELD_TEXT, "Why not."},
    {NULL},
};

static const struct field result_fields[] = {
    {"id", FIELD_INT, "Of its entry in the journal.", .required = true},
    {"run_id", FIELD_INT, .required = true},
    {"step", FIELD_TEXT, "The title or id of that run's step.", .nullable = true},
    {"try", FIELD_INT, "From 1, in each run.", .required = true},
    {"outcome", FIELD_LINE,
     .choices = CHOICES(CHECK_PASSED, CHECK_HANDED_BACK, CHECK_WARNED, CHECK_FAILED),
     .required = true},
    {"checks", FIELD_OBJECTS, .fields = check_fields, .required = true},
    {"text", FIELD_TEXT, "What was handed back to the agent."},
    {"error", FIELD_TEXT, "What the run then failed with."},
    {NULL},
};

static const struct field try_fields[] = {
    EXPECT_FIELD("The expectation to try."),
    {"result", FIELD_TEXT, "An answer to hold to its `contains` and `schema`."},
    {NULL},
};

static const struct field tried_fields[] = {
    {"told", FIELD_TEXT, "What an agent would be told of it.", .nullable = true},
    {"checks", FIELD_OBJECTS, .fields = check_fields, .required = true},
    {NULL},
};

const struct route expectation_routes[] = {
    {"POST", "/v1/expectations/check", "check_expectation", "Try an expectation without a mission.",
     .role = ROLE_VIEWER, .about = ABOUT_NOTHING, .no_transaction = true, .only_reads = true,
     .body = try_fields, .reply = tried_fields, .handle = try_out},
    {"GET", MISSIONS_PATH "/{id}/checks", "list_checks", "List the checks on its runs' work.",
     .role = ROLE_VIEWER, .about = ABOUT_MISSION, .gives = GIVES_PAGE, .reply = result_fields,
     .handle = list},
    {NULL},
};
