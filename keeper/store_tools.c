#include "keeper/store_tools.h"

#include <string.h>

#include "keeper/agent_tools.h"
#include "keeper/proposing.h"
#include "keeper/recall.h"
#include "lib/text.h"
#include "sql/store/findings.h"
#include "sql/store/skills.h"

#define MOST_FINDING_BYTES (8 * KIB)

static const char *share_finding(struct db *db, const struct run *run, const json_t *arguments,
                                 struct error *err)
{
    const char *finding = json_str(arguments, "finding");

    if (strlen(finding) > MOST_FINDING_BYTES) {
        fail(err, ERR_TOO_LARGE,
             "A finding may be %zu bytes long. Save the rest in a file, and name that.",
             MOST_FINDING_BYTES);
        return NULL;
    }
    finding_add(db, run, json_str(arguments, "topic"), finding);
    return "Shared.";
}

/* These two only have to pass the gate. The run does the rest: see the worker's sequence.h. */
static const char *allow_steps(UNUSED struct db *db, UNUSED const struct run *run,
                               UNUSED const json_t *arguments, UNUSED struct error *err)
{
    return "Its steps are taken in order.";
}

static const char *take_report(UNUSED struct db *db, UNUSED const struct run *run,
                               UNUSED const json_t *arguments, UNUSED struct error *err)
{
    return "The report was handed in.";
}

static store_tool_fn *const performers[TOOL_COUNT] = {
    [TOOL_SHARE_FINDING] = share_finding,
    [TOOL_SYNTHESIZE_MICRO_SCRIPT] = propose_script,
    [TOOL_REFACTOR_SYNTHESIZED_SKILL] = propose_change,
    [TOOL_UPDATE_WORKING_MEMORY] = update_working_memory,
    [TOOL_REMEMBER] = remember_note,
    [TOOL_ARCHIVE_TO_GLOBAL_VAULT] = archive_to_global_vault,
    [TOOL_GET_AGENT_METRICS] = get_agent_metrics,
    [TOOL_QUERY_FINANCIAL_LOGS] = query_financial_logs,
    [TOOL_SCRIPT_BUILDER] = allow_steps,
    [TOOL_COMPLETE_MISSION] = take_report,
};

const char *store_tool_perform(struct db *db, const struct run *run, const struct tool *tool,
                               const json_t *arguments, struct error *err)
{
    if (text_is(tool->source, TOOL_GUIDE))
        return text_or(json_str(skill_load(db, tool->name), "instructions"),
                       "It has no instructions.");

    enum tool_id id = tool_id(tool);
    if (id < TOOL_COUNT && performers[id])
        return performers[id](db, run, arguments, err);
    fail(err, ERR_NOT_FOUND, "This engine cannot carry out %s.", tool->name);
    return NULL;
}
