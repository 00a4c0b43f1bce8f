#include "keeper/intents.h"

#include "keeper/gate.h"
#include "keeper/model_calls.h"
#include "keeper/proposing.h"
#include "keeper/vetting.h"
#include "lib/records.h"
#include "lib/text.h"
#include "sql/store/journal.h"

bool intent_decide(struct db *db, const struct run *run, const json_t *intent, const json_t **route)
{
    switch (record_kind(intent)) {
    case RECORD_MODEL_CALL:
        return model_call_decide(db, run, intent, route);
    case RECORD_TOOL_START:
        gate_tool(db, run, intent);
        return true;
    case RECORD_HOOK_START:
        vetting_follow_up(db, run, intent);
        return true;
    case RECORD_CHECK_START:
        journal_append(db, run, intent);
        return true;
    case RECORD_FINISHED:
        if (run->ephemeral && !json_get(intent, "error"))
            propose_specialist(db, run);
        run_end(db, run, json_get(intent, "error") ? OUTCOME_FAILED : OUTCOME_COMPLETED,
                text_or(json_str(intent, "error"), text_or(json_str(intent, "result"), "")));
        return false;
    default:
        run_end(db, run, OUTCOME_FAILED, "Its worker is of another version than the keeper.");
        return false;
    }
}
