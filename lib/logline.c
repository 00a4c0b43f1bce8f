#include "lib/logline.h"

#include <inttypes.h>

#include "lib/expect.h"
#include "lib/records.h"
#include "lib/text.h"

static json_t *line(const json_t *entry, const char *severity, const char *text)
{
    return OBJECT(KV("agent_id", json_get(entry, "agent_id")),
                  KV("mission_id", json_get(entry, "mission_id")),
                  KV("run_id", json_get(entry, "run_id")),
                  KV("id", strf("%" PRId64, json_int(entry, "id"))),
                  KV("timestamp", json_get(entry, "at")), KV("source", "Agent"),
                  KV("severity", severity), KV("text", text_clip(text, MOST_LOG_BYTES)),
                  KV("agent_name", json_get(entry, "agent_name")));
}

static json_t *last_line(const json_t *entry)
{
    const char *status = json_str(entry, "status");

    if (text_is(status, "completed"))
        return line(entry, "success", strf("Finished: %s", json_str(entry, "result")));
    if (text_starts(json_str(entry, "error"), DEGRADED_MARK))
        return line(entry, "warning", json_str(entry, "error"));
    if (text_is(status, "cancelled"))
        return line(entry, "warning", strf("Cancelled: %s", json_str(entry, "error")));
    return line(entry, "error", strf("Failed: %s", json_str(entry, "error")));
}

static json_t *hooks_line(const json_t *entry)
{
    const char *hooks =
        strf("The %s hooks for %s", json_str(entry, "stage"), json_str(entry, "name"));

    return json_bool(entry, "failed")
               ? line(entry, "warning", strf("%s failed. %s", hooks, json_str(entry, "text")))
               : line(entry, "info", strf("%s passed.", hooks));
}

/* A check that ends its run is told with that. */
static json_t *check_line(const json_t *entry)
{
    const char *outcome = json_str(entry, "outcome");

    if (text_is(outcome, CHECK_HANDED_BACK))
        return line(entry, "warning",
                    strf("Its work was handed back. %s", expect_faults(json_get(entry, "checks"))));
    if (text_is(outcome, CHECK_WARNED))
        return line(entry, "warning", "Its answer is not JSON, and was taken as it is.");
    return text_is(outcome, CHECK_PASSED) ? line(entry, "info", "Its work passed its checks.")
                                          : NULL;
}

json_t *logline_of(const json_t *entry)
{
    const char *name = json_str(entry, "name");

    if (json_get(entry, "inherited"))
        return NULL;
    if (json_get(entry, "notices"))
        return line(entry, "warning", json_join(json_get(entry, "notices"), " "));
    switch (record_kind(entry)) {
    case RECORD_WAITING:
        return line(entry, "info", strf("Waiting its turn: %s.", json_str(entry, "why")));
    case RECORD_COMPACTED:
        return line(
            entry, "info",
            strf("Shortened its prompt from about %" PRId64 " tokens to %" PRId64 ", to fit %s.",
                 json_int(entry, "before"), json_int(entry, "after"), json_str(entry, "limit")));
    case RECORD_STARTED:
        return json_merge(line(entry, "info", strf("Started: %s", json_str(entry, "task"))),
                          OBJECT(KV("lineage", json_get(entry, "lineage"))));
    case RECORD_MODEL_ERROR:
        return line(entry, "warning", json_str(entry, "error"));
    case RECORD_TOOL_START:
        return line(entry, "info", strf("%s %s", name, json_str(entry, "summary")));
    case RECORD_TOOL_RESULT:
        return json_bool(entry, "failed") && json_get(entry, "text")
                   ? line(entry, "warning", strf("%s failed: %s", name, json_str(entry, "text")))
                   : NULL;
    case RECORD_HOOK_RESULT:
        return hooks_line(entry);
    case RECORD_CHECK_RESULT:
        return check_line(entry);
    case RECORD_APPROVAL_ASKED:
        return line(entry, "warning",
                    text_is(json_str(entry, "type"), "question")
                        ? "Waiting for an answer"
                        : strf("Waiting for a decision on %s", name));
    case RECORD_STEP:
        return json_get(entry, "note")
                   ? line(entry, "warning",
                          strf("Step \"%s\" did not run. %s", json_str(entry, "step"),
                               json_str(entry, "note")))
                   : NULL;
    case RECORD_FORKED:
        return line(entry, "info",
                    strf("Forked from mission %s, before turn %" PRId64 ".",
                         json_str(entry, "mission"), json_int(entry, "turn")));
    case RECORD_INTERRUPTED:
        return line(entry, "warning", "Its worker was lost. Another will carry on.");
    case RECORD_FINISHED:
        return last_line(entry);
    default:
        return NULL;
    }
}
