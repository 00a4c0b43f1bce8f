#include "keeper/trials.h"

#include "lib/problem.h"
#include "lib/text.h"
#include "sql/store/runs.h"
#include "sql/store/trials.h"

static enum error_kind failure_kind(const json_t *outcome)
{
    const char *status = json_str(outcome, "status");

    return !outcome                             ? ERR_NOT_FOUND
           : json_bool(outcome, "refused")      ? ERR_FORBIDDEN
           : text_is(status, OUTCOME_BUDGET)    ? ERR_BUDGET
           : text_is(status, OUTCOME_CANCELLED) ? ERR_CONFLICT
                                                : ERR_INTERNAL;
}

void trial_replay(struct db *db, const char *mission_id, struct replay_page *page)
{
    const json_t *outcome = trial_outcome(db, mission_id);
    const char *status = json_str(outcome, "status");
    struct error err = {.kind = failure_kind(outcome)};

    if (text_is(status, OUTCOME_COMPLETED)) {
        replay_json(page, OBJECT(KV("status", "success"), KV("output", json_get(outcome, "result")),
                                 KV("mission_id", mission_id)));
    } else if (status || !outcome) {
        /* A failed script's output is longer than an error's detail may be. */
        const char *why = text_or(json_str(outcome, "error"), "The call's mission is not stored.");

        replay_error(page, err.kind, PROBLEM_MEDIA_TYPE,
                     json_merge(problem_details(&err, NULL),
                                OBJECT(KV("detail", why), KV("mission_id", mission_id))));
    }
}
