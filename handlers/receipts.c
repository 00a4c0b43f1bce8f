/* receipts.c - /v1/missions/{id}/receipt: what was done, as the journal has it. */
#include "sql/store/receipts.h"

#include <inttypes.h>

#include "handlers/missions.h"
#include "handlers/resources.h"
#include "sql/store/flags.h"

static bool get(struct request *req)
{
    int64_t number = mission_find(req);
    int64_t run = json_int(req->query, "run_id");

    if (!number)
        return false;
    if (run && json_array_size(receipt_runs(req->db, number, run)) == 0)
        return fail(&req->err, ERR_NOT_FOUND, "Mission %s has no run %" PRId64 ".",
                    request_param(req, "id"), run);
    return reply_json(req, json_merge(OBJECT(KV("mission_id", request_param(req, "id")),
                                             KV("run_id", json_get(req->query, "run_id"))),
                                      receipt_checked(req->db, number, run)));
}

static const struct field query_fields[] = {
    {"run_id", FIELD_INT, "Only this run, and those below it.", .min = 1},
    {NULL},
};

static const struct field receipt_fields[] = {
    {"mission_id", FIELD_LINE, .required = true},
    {"run_id", FIELD_INT, .nullable = true},
    {"files", FIELD_ANY, "Those read, written and deleted, with their SHA-256.", .required = true},
    {"commands", FIELD_ANY, "Code and scripts that were run.", .required = true},
    {"pages", FIELD_ANY, "Pages fetched, and searches of the web.", .required = true},
    {"actions", FIELD_ANY, "Messages sent, and calls to MCP servers.", .required = true},
    {"approvals", FIELD_ANY, "What was asked, and who decided.", .required = true},
    {"citations", FIELD_ANY, "Quotes, each checked against what was read.", .required = true},
    {"flags", FIELD_ANY, "Where what was said disagrees with the journal.", .required = true},
    {"gaps", FIELD_ANY, "Sentences on what the journal cannot say.", .required = true},
    {"cost_usd", FIELD_USD},
    {"tokens", FIELD_INT},
    {"model_calls", FIELD_INT},
    {"tool_calls", FIELD_INT},
    {NULL},
};

const struct route receipt_routes[] = {
    {"GET", MISSIONS_PATH "/{id}/receipt", "get_receipt", "Read what it did, from its journal.",
     .role = ROLE_VIEWER, .about = ABOUT_MISSION, .query = query_fields, .reply = receipt_fields,
     .handle = get},
    {NULL},
};
