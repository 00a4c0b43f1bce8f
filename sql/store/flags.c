#include "sql/store/flags.h"

#include <string.h>

#include "lib/buf.h"
#include "lib/citing.h"
#include "lib/claims.h"
#include "lib/prose.h"
#include "lib/text.h"
#include "lib/tools.h"
#include "sql/store/call_records.h"
#include "sql/store/citations.h"
#include "sql/store/expectations.h"
#include "sql/store/receipts.h"
#include "sql/store/saved_files.h"
#include "sql/store/trials.h"

#define MOST_EARLIER_MISSIONS 20
#define MOST_FLAGGED_FILES 200
#define MOST_QUOTED_BYTES 120
#define MOST_IN_POSTSCRIPT 10

struct scrutiny {
    struct db *db;
    int64_t mission;
    const json_t *missions;   /* NULL until it is needed, */
    struct saved_files saved; /* as is its `db` */
    json_t *flags, *citations;
    bool overflowed;
};

/* Oldest first, and ending with this one. */
static const json_t *lineage(struct scrutiny *scrutiny)
{
    if (!scrutiny->missions)
        scrutiny->missions =
            db_column(scrutiny->db,
                      "WITH RECURSIVE line (number) AS (SELECT ?1 UNION SELECT e.number FROM line"
                      "  JOIN missions m USING (number)"
                      "  JOIN missions e ON e.id IN (m.follows, m.options ->> 'retry_of') LIMIT ?2)"
                      " SELECT number FROM line ORDER BY number",
                      scrutiny->mission, MOST_EARLIER_MISSIONS + 1);
    return scrutiny->missions;
}

static bool is_listed(const json_t *items, const json_t *item, const char *one, const char *other)
{
    EACH (earlier, items)
        if (text_is(json_str(earlier, one), json_str(item, one)) &&
            text_is(json_str(earlier, other), json_str(item, other)))
            return true;
    return false;
}

static json_t *author_of(const json_t *work)
{
    return OBJECT(KV("run_id", json_int(work, "run_id")),
                  KV("agent_id", json_str(work, "agent_id")));
}

static void judge_claim(struct scrutiny *scrutiny, const json_t *run, const json_t *claim)
{
    const char *path = json_str(claim, "path");
    json_t *flag = OBJECT(KV("kind", "unsaved_file"), KV("path", path));

    if (is_listed(scrutiny->flags, flag, "kind", "path"))
        return;
    if (json_array_size(scrutiny->flags) == MOST_FLAGGED_FILES) {
        scrutiny->overflowed = true;
        return;
    }
    if (!scrutiny->saved.db)
        scrutiny->saved = saved_files_of(scrutiny->db, lineage(scrutiny));

    const char *doubt = saved_files_doubt(&scrutiny->saved, claim, json_int(run, "entry"));
    if (!doubt)
        return;
    PUT(flag, "text",
        strf("%s says that %s was saved, %s",
             json_get(run, "parent") ? strf("The result of %s", json_str(run, "agent_name"))
                                     : "The result",
             path, doubt));
    PUSH(scrutiny->flags, json_merge(flag, author_of(run)));
}

/* One that is passed up from run to run is listed once, for the highest. */
static void gather(struct scrutiny *scrutiny, const json_t *found, const json_t *work)
{
    EACH (citation, found) {
        if (is_listed(scrutiny->citations, citation, "quote", "source"))
            continue;
        if (json_array_size(scrutiny->citations) == MOST_CITATIONS) {
            scrutiny->overflowed = true;
            return;
        }
        json_t *own = json_merge(json_deep_copy(citation), author_of(work));
        PUT(own, "file", json_str(work, "path"));
        PUSH(scrutiny->citations, own);
    }
}

/* The result of a tool that was tried is no agent's word. */
static void read_result(struct scrutiny *scrutiny, int64_t id)
{
    struct arena passing = {0};

    scope_enter(&passing);
    const json_t *run =
        db_row(scrutiny->db,
               "SELECT r.id AS run_id, r.agent_id, agent_name, parent, result,"
               " (SELECT id FROM journal WHERE run = r.id ORDER BY seq DESC) AS entry FROM runs r"
               " JOIN missions ON number = mission WHERE r.id = ? AND options ->> '" TRIAL_OPTION
               "' IS NULL",
               id);
    const char *result = json_str(run, "result");
    const json_t *claims = result ? claims_of_saving(result) : NULL;
    const json_t *citations = result ? citations_in(result) : NULL;
    scope_leave(&passing);

    EACH (claim, claims)
        judge_claim(scrutiny, run, claim);
    gather(scrutiny, citations, run);
    arena_free(&passing);
}

/* As it was written, whatever has become of it since. */
static void read_deliverable(struct scrutiny *scrutiny, const json_t *file)
{
    struct arena passing = {0};

    if (!text_is(json_str(file, "tool"), tools[TOOL_WRITE_FILE].name) ||
        !prose_among(strrchr(json_str(file, "path"), '.'), " .md .markdown .txt .json "))
        return;
    scope_enter(&passing);
    const json_t *row =
        db_row(scrutiny->db, "SELECT run, seq, record ->> 'call' AS call FROM journal WHERE id = ?",
               json_int(file, "entry"));
    const char *content = json_str(call_arguments(scrutiny->db, json_int(row, "run"),
                                                  json_int(row, "seq"), json_int(row, "call")),
                                   "content");
    const json_t *citations = content ? citations_in(content) : NULL;
    scope_leave(&passing);

    gather(scrutiny, citations, file);
    arena_free(&passing);
}

static json_t *flag_for(const json_t *citation)
{
    const char *file = json_str(citation, "file");
    const char *text = strf("The quote “%s”%s is not verified. %s",
                            text_clip(json_str(citation, "quote"), MOST_QUOTED_BYTES),
                            file ? strf(" in %s", file) : "", json_str(citation, "why"));

    return json_merge(OBJECT(KV("kind", "unverified_quote"),
                             KV("quote", json_get(citation, "quote")), KV("file", file),
                             KV("text", text)),
                      author_of(citation));
}

/* A mission that read nothing, and was not asked to cite, may quote a poet in peace. */
static void check_citations(struct scrutiny *scrutiny)
{
    json_t *kept = json_array();

    if (json_array_size(scrutiny->citations) == 0)
        return;

    bool strict = citations_check(scrutiny->db, lineage(scrutiny), scrutiny->citations) ||
                  db_int(scrutiny->db, "SELECT options ->> 'cite' FROM missions WHERE number = ?",
                         scrutiny->mission);
    EACH (citation, scrutiny->citations) {
        bool verified = json_bool(citation, "verified");

        if (!verified && !strict && json_array_size(json_get(citation, "names")) == 0)
            continue;
        (void)json_object_del(citation, "names");
        PUSH(kept, citation);
        if (!verified)
            PUSH(scrutiny->flags, flag_for(citation));
    }
    scrutiny->citations = kept;
}

/* One flag stands for all the files of a batch. `runs` may be NULL, for all. */
static void check_form(struct scrutiny *scrutiny, const json_t *runs)
{
    json_t *warned = json_array(), *among = json_object();

    EACH (id, runs)
        PUT(among, json_text(id), id);
    EACH (run, checks_warned(scrutiny->db, scrutiny->mission))
        if (!runs || json_get(among, json_text(json_get(run, "run_id"))))
            PUSH(warned, run);

    size_t count = json_array_size(warned);
    if (count > 0)
        PUSH(scrutiny->flags,
             json_merge(
                 OBJECT(KV("kind", "not_json"),
                        KV("text",
                           strf("A JSON object or array was asked for, but %s something else.",
                                count > 1 ? strf("%zu results are", count) : "the result is"))),
                 author_of(json_array_get(warned, 0))));
}

static struct scrutiny scrutiny_of(struct db *db, int64_t mission)
{
    return (struct scrutiny){db, mission, .flags = json_array(), .citations = json_array()};
}

json_t *receipt_checked(struct db *db, int64_t mission, int64_t run)
{
    struct scrutiny scrutiny = scrutiny_of(db, mission);
    json_t *receipt = receipt_of(db, mission, run);
    const json_t *runs = receipt_runs(db, mission, run);

    check_form(&scrutiny, runs);
    EACH (id, runs) {
        read_result(&scrutiny, json_integer_value(id));
        EACH (file, id_index == 0 ? receipt_deliverables(receipt) : NULL)
            read_deliverable(&scrutiny, file);
    }
    check_citations(&scrutiny);
    if (scrutiny.overflowed)
        PUSH(json_get(receipt, "gaps"), "There were too many claims and citations to check them "
                                        "all. Ask for one run's receipt.");
    return json_merge(receipt,
                      OBJECT(KV("flags", scrutiny.flags), KV("citations", scrutiny.citations)));
}

json_t *flags_of_result(struct db *db, int64_t mission)
{
    struct scrutiny scrutiny = scrutiny_of(db, mission);

    check_form(&scrutiny, NULL);
    read_result(&scrutiny, db_int(db, "SELECT root FROM missions WHERE number = ?", mission));
    check_citations(&scrutiny);
    return scrutiny.flags;
}

const char *flags_postscript(struct db *db, int64_t mission)
{
    struct buf lines = BUF(MIB);
    const json_t *flags = flags_of_result(db, mission);

    EACH (flag, flags)
        if (flag_index < MOST_IN_POSTSCRIPT)
            buf_printf(&lines, "\n\nWarning from the engine: %s", json_str(flag, "text"));
    if (json_array_size(flags) > MOST_IN_POSTSCRIPT)
        buf_printf(&lines, "\n\nThe mission's receipt has %zu more.",
                   json_array_size(flags) - MOST_IN_POSTSCRIPT);
    return buf_finish(&lines);
}
