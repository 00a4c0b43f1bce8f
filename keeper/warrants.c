#include "keeper/warrants.h"

#include "keeper/checks.h"
#include "keeper/deliveries.h"
#include "keeper/mcp.h"
#include "keeper/script_warrant.h"
#include "keeper/vetting.h"
#include "keeper/web_warrants.h"
#include "lib/address.h"
#include "lib/records.h"
#include "lib/text.h"
#include "lib/url.h"
#include "sql/store/audit.h"
#include "sql/store/privacy.h"
#include "sql/store/toolbox.h"

static const struct warrant_row {
    const char *performer;
    warrant_fn *prepare;
} rows[] = {
    {"fetch", fetch_warrant},
    {"search", search_warrant},
    {TOOL_SCRIPT, script_warrant},
    {"discord", discord_warrant},
    {"email", email_warrant},
    {TOOL_MCP, mcp_warrant},
    {NULL},
};

static bool prepare(struct db *db, const struct run *run, const struct tool *tool, json_t *warrant,
                    struct error *err)
{
    PUT(warrant, "performer", tool->performer);
    PUT(warrant, "private", privacy_applies(db, run->cluster_id));
    for (const struct warrant_row *row = rows; row->performer; row++)
        if (text_is(row->performer, tool->performer))
            return row->prepare(db, run, tool, warrant, err);
    return true;
}

static void audit(struct db *db, const char *kind, const struct run *run, const struct tool *tool,
                  const char *host)
{
    audit_add(db, kind, run->agent_id, text_or(host, tool->name),
              OBJECT(KV("purpose", tool->name), KV("mission_id", run->mission_id),
                     KV("run_id", run->id)));
}

json_t *warrant_for(struct db *db, const struct run *run, const struct tool *tool,
                    struct error *err)
{
    json_t *warrant = json_object();

    if (prepare(db, run, tool, warrant, err))
        return warrant;
    if (err->kind == ERR_FORBIDDEN)
        audit(db, AUDIT_BLOCKED, run, tool, json_str(warrant, "host"));
    return NULL;
}

void warrant_audit(struct db *db, const struct run *run, const struct tool *tool,
                   const json_t *arguments, const json_t *warrant)
{
    if (!json_bool(warrant, "outbound"))
        return;

    /* Read as the worker reads it, so that no spelling keeps the host out of the log. */
    const char *url = url_resolve(NULL, text_or(json_str(arguments, "url"), ""));
    audit(db, AUDIT_EGRESS, run, tool, text_or(json_str(warrant, "host"), address_host(url)));
}

void warrants_attach(struct db *db, const struct run *run, json_t *records, int64_t first)
{
    EACH (record, records) {
        if ((int64_t)record_index >= first && record_kind(record) == RECORD_HOOK_START)
            PUT(record, "warrant", vetting_warrant(db, run, record));
        if ((int64_t)record_index >= first && record_kind(record) == RECORD_CHECK_START)
            PUT(record, "warrant", check_warrant(db, run));
        if ((int64_t)record_index < first || record_kind(record) != RECORD_TOOL_START)
            continue;

        const struct tool *tool = toolbox_find(db, json_str(record, "name"));
        if (tool && tool->place != TOOL_ON_LOOP)
            continue;

        struct error err = {.detail = "This engine no longer has that tool."};
        json_t *warrant = json_object();
        PUT(record, "warrant",
            tool && prepare(db, run, tool, warrant, &err) ? warrant
                                                          : OBJECT(KV("error", err.detail)));
    }
}
