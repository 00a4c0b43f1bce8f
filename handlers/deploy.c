/* deploy.c - POST /v1/engine/deploy. A request chooses only the target: the script is a setting,
 * which no route can change. */
#include "handlers/errands.h"
#include "handlers/resources.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/errands.h"

static bool deploy(struct request *req)
{
    const json_t *target = json_get(req->query, "target");

    if (!setting_is_set(SET_DEPLOY_SCRIPT))
        return fail(&req->err, ERR_CONFLICT,
                    "No deploy script is configured. Set DEPLOY_SCRIPT to its path, and restart.");
    EACH (errand, errands_unfinished(req->db))
        if (text_is(json_str(errand, "kind"), ERRAND_DEPLOY))
            return fail(&req->err, ERR_CONFLICT, "A deployment is under way. Wait for it to end.");
    return errand_await(req, ERRAND_DEPLOY,
                        OBJECT(KV("target", target ? json_int(req->query, "target") : 1),
                               KV("actor", req->caller.name)),
                        NULL);
}

static const struct field query_fields[] = {
    {"target", FIELD_INT, "The script's one argument. 1 unless given.", .min = 1, .max = 99},
    {NULL},
};

static const struct field reply_fields[] = {
    {"status", FIELD_LINE, "success if the script exited with 0, else error.", .required = true},
    {"output", FIELD_TEXT, "Its standard output."},
    {"error", FIELD_TEXT, "If it failed: why, and its standard error.", .nullable = true},
    {"exit_code", FIELD_INT},
    {NULL},
};

const struct route deploy_routes[] = {
    {"POST", "/v1/engine/deploy", "deploy", "Run DEPLOY_SCRIPT, and wait for it.",
     .role = ROLE_ADMIN, .query = query_fields, .reply = reply_fields, .handle = deploy},
    {NULL},
};
