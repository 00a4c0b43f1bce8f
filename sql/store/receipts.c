#include "sql/store/receipts.h"

#include <inttypes.h>

#include "lib/handled.h"
#include "lib/money.h"
#include "lib/records.h"
#include "lib/text.h"
#include "lib/tools.h"
#include "sql/store/audit.h"
#include "sql/store/call_records.h"
#include "sql/store/standing.h"

#define PAGE_BYTES (256 * KIB)
#define MOST_COMMAND_BYTES (2 * KIB)
#define MOST_SUMMARY_BYTES 300

/* Without the prompts and outputs, which are nearly all of a journal's bytes. */
#define ENTRIES                                                                                    \
    "SELECT j.id AS entry, j.run AS run_id, r.agent_id, seq, at AS \"at:time\","                   \
    " json_remove(record, '$.text', '$.calls', '$.reasoning', '$.raw', '$.image', '$.system',"     \
    "  '$.task', '$.history', '$.images', '$.added', '$.slots') AS \"record:json\""                \
    " FROM journal j JOIN runs r ON r.id = j.run"

/* A receipt in the making. */
struct tally {
    struct db *db;
    json_t *receipt;
    json_t *open;    /* {run: {call: item}}, for calls that have started and have no result */
    json_t *asked;   /* {approval: item} */
    json_t *read;    /* the versions of files that have been listed as read */
    json_t *written; /* {path: its latest item} */
    json_t *calling; /* the runs whose latest model call has reported no usage */
    int64_t cost, tokens, model_calls, tool_calls;
};

static void note_gap(struct tally *tally, const char *sentence)
{
    json_t *gaps = json_get(tally->receipt, "gaps");

    if (!json_holds(gaps, sentence))
        PUSH(gaps, sentence);
}

static json_t *add(struct tally *tally, const char *list, const json_t *entry, json_t *item)
{
    static const char *const places[] = {"run_id", "agent_id", "entry", "at"};
    const json_t *record = json_get(entry, "record");
    json_t *items = json_get(tally->receipt, list);

    PUT(item, "tool", json_str(record, "name"));
    for (size_t i = 0; i < COUNT(places); i++)
        PUT(item, places[i], json_deep_copy(json_get(entry, places[i])));
    if (json_bool(record, "inherited"))
        PUT(item, "inherited", json_true());
    if (json_array_size(items) < MOST_RECEIPT_ITEMS)
        PUSH(items, item);
    else
        note_gap(tally, strf("Only the first %d %s are listed. Ask for one run's receipt.",
                             MOST_RECEIPT_ITEMS, list));
    return item;
}

static const struct tool *built_in(struct db *db, const json_t *entry)
{
    return call_built_in(db, json_int(entry, "run_id"),
                         json_str(json_get(entry, "record"), "name"));
}

/* {subject, language}, of the call that an entry is about. Only those outlive the arguments. */
static json_t *gist_of(struct db *db, const json_t *entry, size_t most)
{
    const json_t *record = json_get(entry, "record");
    const struct tool *tool = built_in(db, entry);
    struct arena passing = {0};
    struct error ignored;

    scope_enter(&passing);
    const json_t *given = call_arguments(db, json_int(entry, "run_id"), json_int(entry, "seq"),
                                         json_int(record, "call"));
    const json_t *checked = tool && given ? tool_check(tool, given, &ignored) : NULL;
    const char *subject = checked ? tool_subject(tool, checked) : given ? json_text(given) : "";
    scope_leave(&passing);

    json_t *gist = OBJECT(KV("subject", text_clip(subject, most)),
                          KV("language", json_str(checked, "language")));
    arena_free(&passing);
    return gist;
}

/* The item for a call, or NULL if it only works on files, memory or the team. */
static json_t *add_call(struct tally *tally, const json_t *entry)
{
    const char *name = json_str(json_get(entry, "record"), "name");
    const struct tool *tool = built_in(tally->db, entry);
    enum tool_id id = tool ? tool_id(tool) : TOOL_COUNT;
    bool is_mcp = text_starts(name, TOOL_MCP "_");
    bool is_code = id == TOOL_CODE_EXECUTE || id == TOOL_EXECUTE_SHELL || (!tool && !is_mcp);
    bool is_web = id == TOOL_FETCH_URL || id == TOOL_WEB_SEARCH;

    if (!is_code && !is_web && !is_mcp && id != TOOL_SEND_EMAIL && id != TOOL_NOTIFY_DISCORD)
        return NULL;

    const json_t *gist =
        gist_of(tally->db, entry, is_code || is_web ? MOST_COMMAND_BYTES : MOST_SUMMARY_BYTES);
    const char *member = is_code                 ? "command"
                         : id == TOOL_FETCH_URL  ? "url"
                         : id == TOOL_WEB_SEARCH ? "query"
                                                 : "summary";
    json_t *item = OBJECT(KV(member, json_get(gist, "subject")), KV("outcome", "running"));
    if (is_code && tool)
        PUT(item, "language", text_or(json_str(gist, "language"), "shell"));
    return add(tally, is_code ? "commands" : is_web ? "pages" : "actions", entry, item);
}

static const char *key_of(const json_t *object, const char *member)
{
    return strf("%" PRId64, json_int(object, member));
}

static json_t *open_calls(struct tally *tally, const json_t *entry)
{
    const char *run = key_of(entry, "run_id");

    if (!json_get(tally->open, run))
        PUT(tally->open, run, json_object());
    return json_get(tally->open, run);
}

static void note_start(struct tally *tally, const json_t *entry, const json_t *record)
{
    json_t *item = add_call(tally, entry);

    tally->tool_calls += !json_bool(record, "inherited");
    if (item)
        PUT(open_calls(tally, entry), key_of(record, "call"), item);
    if (json_get(record, "standing") && !json_get(record, "approval"))
        (void)add(tally, "approvals", entry,
                  OBJECT(KV("summary", json_str(record, "summary")), KV("type", "tool_call"),
                         KV("decision", "approved"),
                         KV("by", text_or(standing_giver(tally->db, json_str(record, "standing")),
                                          ACTOR_OPERATOR)),
                         KV("standing", json_true())));
}

static void note_file(struct tally *tally, const json_t *entry, const json_t *file)
{
    const char *place = strf("%d%s", json_bool(file, "vault"), json_str(file, "path"));
    const char *version = strf("%s %s", text_or(json_str(file, "sha256"), ""), place);
    bool is_read = text_is(json_str(file, "action"), FILE_READ);

    if (is_read && json_get(tally->read, version))
        return;

    json_t *item = add(tally, "files", entry, json_deep_copy(file));
    json_t *earlier = json_get(tally->written, place);
    if (!is_read && text_is(json_str(earlier, "action"), FILE_WRITTEN))
        PUT(earlier, "superseded", json_true());
    PUT(is_read ? tally->read : tally->written, is_read ? version : place, item);
}

/* A guide is a skill that runs nothing, which shows only in its result. */
static void forget_guide(struct tally *tally, const json_t *item)
{
    json_t *commands = json_get(tally->receipt, "commands");

    for (size_t i = json_array_size(commands); i-- > 0;)
        if (json_array_get(commands, i) == item) {
            (void)json_array_remove(commands, i);
            return;
        }
}

static void close_call(struct tally *tally, const json_t *entry, const json_t *record)
{
    json_t *calls = open_calls(tally, entry);
    json_t *item = json_get(calls, key_of(record, "call"));

    if (!item)
        return;
    (void)json_object_del(calls, key_of(record, "call"));
    PUT(item, "entry", json_int(entry, "entry"));
    PUT(item, "outcome",
        json_bool(record, "refused")  ? "refused"
        : json_bool(record, "failed") ? "failed"
                                      : "succeeded");
    json_merge(item, json_deep_copy(json_get(record, "fetched")));
    if (json_get(record, "exit_status"))
        PUT(item, "exit_status", json_int(record, "exit_status"));
    else if (!json_bool(record, "failed") && !built_in(tally->db, entry))
        forget_guide(tally, item);
}

static void note_result(struct tally *tally, const json_t *entry, const json_t *record)
{
    const json_t *files =
        call_files(tally->db, json_int(entry, "run_id"), json_int(entry, "seq"), record);

    EACH (file, files)
        note_file(tally, entry, file);
    if (files && !json_get(record, "files"))
        note_gap(tally, "An earlier version of the engine kept no hashes of these files.");
    if (json_bool(record, "files_unknown"))
        note_gap(tally, "Code may have changed more files than are listed: there were too many.");
    close_call(tally, entry, record);
}

static void note_stop(struct tally *tally, const json_t *entry)
{
    json_t *calls = open_calls(tally, entry);

    EACH (item, json_values(calls)) {
        PUT(item, "outcome", "unknown");
        if (json_get(item, "command"))
            note_gap(tally, "Code was cut off, and any files that it had changed are not listed.");
    }
    (void)json_object_clear(calls);
}

static void note_question(struct tally *tally, const json_t *entry, const json_t *record)
{
    const json_t *gist = gist_of(tally->db, entry, MOST_SUMMARY_BYTES);

    PUT(tally->asked, text_or(json_str(record, "approval"), ""),
        add(tally, "approvals", entry,
            OBJECT(KV("summary", json_get(gist, "subject")), KV("type", json_str(record, "type")),
                   KV("decision", "pending"), KV("by", json_null()))));
}

static void note_decision(struct tally *tally, const json_t *entry, const json_t *record)
{
    const char *id = text_or(json_str(record, "approval"), "");
    json_t *item = json_get(tally->asked, id);

    (void)json_object_del(tally->asked, id);
    if (item)
        json_merge(
            item, OBJECT(KV("decision", json_str(record, "decision")),
                         KV("by", json_str(record, "by")), KV("reason", json_str(record, "reason")),
                         KV("entry", json_int(entry, "entry")), KV("at", json_str(entry, "at"))));
}

/* The run ended before it had heard any answer. */
static void drop_questions(struct tally *tally, const json_t *entry)
{
    const char *id;
    json_t *item;

    json_object_foreach (tally->asked, id, item)
        if (json_int(item, "run_id") == json_int(entry, "run_id"))
            PUT(item, "decision", "cancelled");
}

/* A call that ends with no usage is charged its whole hold, which the journal has only in money. */
static void note_usage(struct tally *tally, const json_t *entry, const json_t *record)
{
    const char *run = key_of(entry, "run_id");
    const json_t *usage = json_get(record, "usage");
    enum record_kind kind = record_kind(record);
    bool ends = kind == RECORD_MODEL_CALL || kind == RECORD_INTERRUPTED || kind == RECORD_FINISHED;

    tally->cost += json_int(record, "cost");
    tally->tokens += json_int(usage, "input") + json_int(usage, "output");
    if (ends && json_get(tally->calling, run))
        note_gap(tally, "A model call was cut off. The cost counts its worst case, and the tokens "
                        "leave it out.");
    if (ends || usage)
        (void)json_object_del(tally->calling, run);
    if (kind == RECORD_MODEL_CALL) {
        tally->model_calls++;
        PUT(tally->calling, run, json_true());
    }
}

static void note(struct tally *tally, const json_t *entry)
{
    const json_t *record = json_get(entry, "record");
    enum record_kind kind = record_kind(record);

    if (!json_bool(record, "inherited"))
        note_usage(tally, entry, record);
    if (kind == RECORD_TOOL_START)
        note_start(tally, entry, record);
    else if (kind == RECORD_TOOL_RESULT)
        note_result(tally, entry, record);
    else if (kind == RECORD_APPROVAL_ASKED)
        note_question(tally, entry, record);
    else if (kind == RECORD_APPROVAL_DECIDED)
        note_decision(tally, entry, record);
    else if (kind == RECORD_INTERRUPTED || kind == RECORD_FORKED || kind == RECORD_FINISHED)
        note_stop(tally, entry);
    if (kind == RECORD_FINISHED)
        drop_questions(tally, entry);
}

static json_t *entries_after(struct db *db, int64_t mission, const json_t *runs, int64_t id)
{
    if (!runs)
        return db_page(db, PAGE_BYTES, ENTRIES " WHERE j.mission = ? AND j.id > ? ORDER BY j.id",
                       mission, id);
    return db_page(db, PAGE_BYTES,
                   ENTRIES " WHERE j.id IN (SELECT journal.id FROM json_each(?1) CROSS JOIN journal"
                           "  ON run = value WHERE journal.id > ?2) ORDER BY j.id",
                   runs, id);
}

/* A parent is older than its children, so one pass finds them all. */
json_t *receipt_runs(struct db *db, int64_t mission, int64_t top)
{
    json_t *below = json_object();

    EACH (run, db_rows(db,
                       "SELECT id, parent FROM runs WHERE mission = ?1"
                       " AND (id = ?2 OR coalesce(parent, 0) >= ?2) ORDER BY id",
                       mission, top))
        if (!top || json_int(run, "id") == top || json_get(below, key_of(run, "parent")))
            PUT(below, key_of(run, "id"), json_get(run, "id"));
    return json_values(below);
}

json_t *receipt_of(struct db *db, int64_t mission, int64_t run)
{
    struct tally tally = {db,
                          OBJECT(KV("files", json_array()), KV("commands", json_array()),
                                 KV("pages", json_array()), KV("actions", json_array()),
                                 KV("approvals", json_array()), KV("gaps", json_array())),
                          json_object(),
                          json_object(),
                          json_object(),
                          json_object(),
                          json_object()};
    const json_t *runs = run ? receipt_runs(db, mission, run) : NULL;

    for (int64_t after = 0, before = -1; after > before;) {
        struct arena page = {0};

        scope_enter(&page);
        const json_t *entries = entries_after(db, mission, runs, before = after);
        scope_leave(&page);
        EACH (entry, entries) {
            note(&tally, entry);
            after = json_int(entry, "entry");
        }
        arena_free(&page);
    }
    return json_merge(tally.receipt,
                      OBJECT(KV("cost_usd", money_to_usd(tally.cost)), KV("tokens", tally.tokens),
                             KV("model_calls", tally.model_calls),
                             KV("tool_calls", tally.tool_calls)));
}

json_t *receipt_deliverables(const json_t *receipt)
{
    json_t *left = json_array();

    EACH (file, json_get(receipt, "files"))
        if (text_is(json_str(file, "action"), FILE_WRITTEN) && !json_bool(file, "superseded") &&
            !json_bool(file, "vault"))
            PUSH(left, file);
    return left;
}
