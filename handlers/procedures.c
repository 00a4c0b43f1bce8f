/* procedures.c - shows the steps that a workflow file comes to, before it is used. */
#include "sql/store/procedures.h"

#include <string.h>

#include "handlers/resources.h"
#include "lib/procedure.h"
#include "lib/text.h"

static bool of_file(struct request *req)
{
    const json_t *procedure = procedure_named(request_param(req, "name"), &req->err);

    return procedure && reply_json(req, procedure);
}

static bool of_text(struct request *req)
{
    const char *given = json_str(req->body, "content");
    const json_t *procedure =
        procedure_parse(text_or(text_decode(given, strlen(given)), ""), &req->err);

    return procedure ? reply_json(req, procedure) : request_blame(req, "/content");
}

static const struct field text_fields[] = {
    {"content", FIELD_TEXT, "Markdown.", .required = true},
    {NULL},
};

static const struct field step_fields[] = {
    {"title", FIELD_TEXT, .required = true},
    {"text", FIELD_TEXT, "What the agent is told at this step.", .required = true},
    {NULL},
};

static const struct field procedure_fields[] = {
    {"steps", FIELD_OBJECTS, .fields = step_fields, .required = true},
    {"context", FIELD_TEXT, "What it is told at every step."},
    {"warnings", FIELD_LINES},
    {NULL},
};

const struct route procedure_routes[] = {
    {"GET", "/v1/skills/workflows/{name}/steps", "get_workflow_steps",
     "Read the steps that a workflow file comes to.", .role = ROLE_VIEWER, .about = ABOUT_NOTHING,
     .no_transaction = true, .reply = procedure_fields, .handle = of_file},
    {"POST", "/v1/plans/parse", "parse_workflow", "Find the steps in Markdown, saving nothing.",
     .role = ROLE_VIEWER, .about = ABOUT_NOTHING, .no_transaction = true, .only_reads = true,
     .body = text_fields, .reply = procedure_fields, .handle = of_text},
    {NULL},
};
