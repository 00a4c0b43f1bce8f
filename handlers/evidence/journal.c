/* journal.c - a pack's records, less what they hold of other missions; see making.h. */
#include <inttypes.h>
#include <string.h>

#include "handlers/evidence/making.h"
#include "handlers/resources.h"
#include "lib/evidence.h"
#include "lib/handled.h"
#include "lib/headings.h"
#include "lib/records.h"
#include "lib/text.h"
#include "lib/tools.h"
#include "sql/store/call_records.h"
#include "sql/store/evidence.h"

/* Each page of records has an arena of its own, so what must outlast it is copied. */
struct pass {
    struct making *making;
    struct evidence_cursor cursor;
    json_t *lenders; /* the runs in which a tool's output has been withheld */
};

static const char *why_withhold_prompt(const json_t *record)
{
    const char *system = text_or(json_str(record, "system"), "");

    if (json_get(record, "history"))
        return "The prompt holds the conversation before this task.";
    if (json_get(record, "recalled") || strstr(system, HEADING_MEMORY) ||
        strstr(system, HEADING_NOTES))
        return "The prompt holds memory, which other missions add to.";
    return strstr(system, HEADING_FIGURES) ? "The prompt holds figures about other missions."
                                           : NULL;
}

static const char *why_withhold_output(const struct pass *pass, const char *run, const char *name)
{
    const struct tool *tool = tool_find(text_or(name, ""));

    switch (tool ? tool_id(tool) : TOOL_COUNT) {
    case TOOL_SEARCH_MISSION_KNOWLEDGE:
        return NULL;
    case TOOL_GET_AGENT_METRICS:
    case TOOL_QUERY_FINANCIAL_LOGS:
        return "The output holds figures about other missions.";
    case TOOL_READ_OUTPUT:
        return json_get(pass->lenders, run) ? "The output may repeat one that is withheld." : NULL;
    default:
        return tool && tool->searches_memory
                   ? "The output holds memory, which other missions add to."
                   : NULL;
    }
}

/* A sentence, or NULL. A hook is given a call's output, and may repeat it. A call that was refused
 * or blocked has none. */
static const char *why_withhold(struct pass *pass, const json_t *row, const json_t *record)
{
    enum record_kind kind = pass->making->whole ? RECORD_UNKNOWN : record_kind(record);
    const char *run = strf("%" PRId64, json_int(row, "run"));

    if (kind == RECORD_STARTED)
        return why_withhold_prompt(record);
    if ((kind != RECORD_TOOL_RESULT && kind != RECORD_HOOK_RESULT) ||
        json_bool(record, "refused") || json_get(record, "host"))
        return NULL;

    const char *why = why_withhold_output(pass, run, json_str(record, "name"));
    if (why)
        PUT(pass->lenders, run, json_true());
    return why;
}

static json_t *outline_of(const json_t *record)
{
    return members_copy(json_object(), record,
                        NAMES("kind", "role", "task", "tools", "expect", "call", "name", "stage",
                              "failed", "inherited"));
}

/* Each write gains where its record is, and whether that named the file itself. */
static void note_files(struct making *making, const json_t *row, const json_t *record)
{
    EACH (file, call_files(making->db, json_int(row, "run"), json_int(row, "seq"), record)) {
        const char *path = json_bool(file, "vault") ? NULL : json_str(file, "path");

        if (path && text_is(json_str(file, "action"), FILE_DELETED))
            (void)json_object_del(making->written, path);
        if (!path || !text_is(json_str(file, "action"), FILE_WRITTEN))
            continue;
        PUT(making->written, path,
            json_merge(json_deep_copy(file),
                       OBJECT(KV("run", json_int(row, "run")), KV("seq", json_int(row, "seq")),
                              KV("call", json_int(record, "call")),
                              KV("tool", json_str(record, "name")),
                              KV("recorded", json_boolean(json_get(record, "files"))),
                              KV("inherited", json_bool(record, "inherited")))));
    }
}

/* In the making's own scope. `record` is what the pack shows. */
static void note(struct making *making, const json_t *row, const json_t *record, const char *why)
{
    enum record_kind kind = record_kind(record);
    const json_t *event =
        json_array_size(making->events) < MOST_EVENTS ? making_event_of(row, record, why) : NULL;

    if (event)
        PUSH(making->events, event);
    if (why) {
        PUT(making->withheld, why, json_int(making->withheld, why) + 1);
        PUT(making->withheld_ids, strf("%" PRId64, json_int(row, "id")), json_true());
    }
    if (kind == RECORD_STARTED && making->records == 0)
        making->task = json_string_value(JSON(json_str(record, "task")));
    if (kind == RECORD_FORKED && !json_bool(record, "inherited"))
        making->forked_from = json_string_value(JSON(json_str(record, "mission")));
    if (kind == RECORD_TOOL_RESULT &&
        !text_is(json_str(record, "name"), tools[TOOL_READ_FILE].name))
        note_files(making, row, record);
    making->records++;
}

static bool add_record(struct pass *pass, json_t *row, struct arena *page, struct error *err)
{
    if (!json_get(row, "leaf"))
        return fail(err, ERR_CONFLICT,
                    "Record %" PRId64 " of run %" PRId64 " is not in the audit log, so nothing can "
                    "prove it. It is older than the log, or was added afterwards: see \"tadpole "
                    "audit verify\".",
                    json_int(row, "seq"), json_int(row, "run"));

    scope_enter(page);
    const json_t *record = json_read_own(json_str(row, "record"));
    scope_leave(page);

    const char *why = why_withhold(pass, row, record);
    scope_enter(page);
    if (why) {
        record = outline_of(record);
        json_merge(row,
                   OBJECT(KV("record", json_null()), KV("withheld", why), KV("outline", record)));
    }
    archive_write_line(&pass->making->archive, row);
    scope_leave(page);
    note(pass->making, row, record, why);
    return true;
}

static bool add_records(struct pass *pass, struct error *err)
{
    bool ok = true;

    for (bool more = true; more && ok;) {
        struct arena page = {0};

        scope_enter(&page);
        const json_t *rows = evidence_records(pass->making->db, &pass->cursor);
        scope_leave(&page);
        EACH (row, rows)
            ok = ok && add_record(pass, row, &page, err);
        more = json_array_size(rows) > 0;
        arena_free(&page);
    }
    return ok;
}

static bool add_other_entries(struct pass *pass)
{
    SCOPE;
    const json_t *rows = evidence_other_entries(pass->making->db, &pass->cursor);

    EACH (row, rows)
        archive_write_line(&pass->making->archive, row);
    return json_array_size(rows) > 0;
}

bool making_add_journal(struct making *making, struct error *err)
{
    struct pass pass = {making, {making->number}, json_object()};

    making->written = json_object();
    making->events = json_array();
    making->withheld = json_object();
    making->withheld_ids = json_object();
    if (!add_records(&pass, err))
        return false;
    (void)archive_end_member(&making->archive, EVIDENCE_JOURNAL, NULL);
    while (add_other_entries(&pass))
        continue;
    (void)archive_end_member(&making->archive, EVIDENCE_AUDIT, NULL);
    return true;
}
