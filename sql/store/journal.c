#include "sql/store/journal.h"

#include <string.h>

#include "lib/clock.h"
#include "lib/records.h"
#include "lib/secret.h"
#include "lib/untrusted.h"
#include "sql/acting.h"
#include "sql/memo.h"
#include "sql/store/audit.h"
#include "sql/store/exposure.h"
#include "sql/store/tool_stats.h"

#define PAGE_BYTES (256 * KIB)

#define ENTRY                                                                                      \
    "SELECT j.id, j.run AS run_id, r.parent AS parent_id, r.agent_id, agent_name,"                 \
    " ephemeral AS \"ephemeral:bool\", depth, seq, at AS \"at:time\","                             \
    " iif(record LIKE '{\"kind\":\"started\"%' AND step_label IS NOT NULL,"                        \
    "  json_set(record, '$.step_label', step_label), record) AS \"record:json\""
#define ENTRY_TABLES " FROM journal j JOIN runs r ON r.id = j.run"

static void empty_tail(struct log_ends *ends)
{
    ends->tail_from = ends->journal_length;
    ends->tail_bytes = 0;
}

/* What was just written is usually asked for next, as the answer to a worker. */
static void note_appended(struct log_ends *ends, const char *text)
{
    size_t size = strlen(text) + 1;

    ends->journal_length++;
    if (size <= sizeof ends->tail - ends->tail_bytes) {
        memcpy(ends->tail + ends->tail_bytes, text, size);
        ends->tail_bytes += size;
    } else {
        empty_tail(ends);
    }
}

void journal_append(struct db *db, const struct run *run, const json_t *record)
{
    struct journal_row row = {.mission = run->mission,
                              .run = run->id,
                              .seq = journal_length(db, run->id),
                              .at = clock_now(),
                              .text = secret_salted(json_text(record))};

    if (record_kind(record) == RECORD_TOOL_RESULT && !json_get(record, "inherited"))
        tool_stats_note(db, run->id, record, row.at);
    if (json_bool(record, "untrusted") || untrusted_is_in(row.text))
        mission_expose(db, run->mission);
    row.id =
        db_insert(db, "INSERT INTO journal (mission, run, seq, at, record) VALUES (?, ?, ?, ?, ?)",
                  row.mission, row.run, row.seq, row.at, row.text);
    note_appended(memo_ends(db_memo(db)), row.text);
    audit_record(db, &row, run->agent_id, record);
}

int64_t journal_length(struct db *db, int64_t run)
{
    struct log_ends *ends = memo_ends(db_memo(db));

    if (ends->run != run || !run) {
        ends->journal_length = db_int(db, "SELECT max(seq) + 1 FROM journal WHERE run = ?", run);
        ends->run = run;
        empty_tail(ends);
    }
    return ends->journal_length;
}

static json_t *read_tail(const struct log_ends *ends, int64_t from)
{
    json_t *records = json_array();
    const char *text = ends->tail;

    for (int64_t seq = ends->tail_from; seq < ends->journal_length; seq++) {
        if (seq >= from)
            PUSH(records, json_read_own(text));
        text += strlen(text) + 1;
    }
    return records;
}

json_t *journal_page(struct db *db, int64_t run, int64_t from)
{
    const struct log_ends *ends = memo_ends(db_memo(db));

    if (run && ends->run == run && from >= ends->tail_from)
        return read_tail(ends, from);
    return db_column_page(
        db, PAGE_BYTES,
        "SELECT record AS \"record:json\" FROM journal WHERE run = ? AND seq >= ? ORDER BY seq",
        run, from);
}

static json_t *flatten(json_t *rows)
{
    EACH (row, rows) {
        json_merge(row, json_get(row, "record"));
        (void)json_object_del(row, "record");
    }
    return rows;
}

json_t *journal_entries(struct db *db, int64_t mission, int64_t id, int64_t offset, int64_t most)
{
    return flatten(db_rows(
        db, ENTRY ENTRY_TABLES " WHERE j.mission = ? AND j.id > ? ORDER BY j.id LIMIT ? OFFSET ?",
        mission, id, most, offset));
}

json_t *journal_entries_after(struct db *db, int64_t mission, int64_t id)
{
    return flatten(db_page(db, PAGE_BYTES,
                           ENTRY ENTRY_TABLES " WHERE j.mission = ? AND j.id > ? ORDER BY j.id",
                           mission, id));
}

int64_t journal_count(struct db *db, int64_t mission, int64_t id)
{
    return db_int(db, "SELECT count(*) FROM journal WHERE mission = ? AND id > ?", mission, id);
}

/* For the first record of a run that has a parent: the agents' names, from the top down to its own.
 */
#define LINEAGE                                                                                    \
    " CASE WHEN r.parent IS NOT NULL AND record LIKE '{\"kind\":\"started\"%' THEN ("              \
    "  WITH RECURSIVE up (name, parent, place) AS (SELECT r.agent_name, r.parent, r.id UNION ALL"  \
    "   SELECT p.agent_name, p.parent, p.id FROM runs p JOIN up ON p.id = up.parent)"              \
    "  SELECT json_group_array(name) FROM (SELECT name FROM up ORDER BY place)) END"               \
    " AS \"lineage:json\","

json_t *journal_tail(struct db *db, int64_t id)
{
    return flatten(db_page(
        db, PAGE_BYTES,
        ENTRY ", m.id AS mission_id, cluster_id, trace_id, at AS time, model," LINEAGE
              " iif(record LIKE '{\"kind\":\"finished\"%', result, NULL) AS"
              " result" ENTRY_TABLES " JOIN missions m ON m.number = j.mission WHERE j.id > ?"
              " ORDER BY j.id",
        id));
}

json_t *journal_outline_before(struct db *db, int64_t id)
{
    return flatten(db_page(
        db, PAGE_BYTES,
        "SELECT j.id, j.run AS run_id, r.agent_id, agent_name, m.id AS mission_id," LINEAGE
        " at AS \"at:time\", json_remove(record, '$.system', '$.history', '$.calls', '$.reasoning',"
        "  '$.raw', '$.slots', '$.images', '$.image', '$.files', '$.draft', '$.expect',"
        "  iif(json_extract(record, '$.failed'), '$.none', '$.text')) AS \"record:json\","
        " iif(record LIKE '{\"kind\":\"finished\"%', substr(result, 1, 1000), NULL) AS "
        "result" ENTRY_TABLES
        " JOIN missions m ON m.number = j.mission WHERE j.id < ? AND " IN_REACH(
            "cluster_id") " ORDER BY j.id DESC",
        id));
}

int64_t journal_last_id(struct db *db)
{
    return db_int(db, "SELECT max(id) FROM journal");
}

void mail_send(struct db *db, int64_t run, const json_t *record)
{
    db_exec(db, "INSERT INTO mail (run, record) VALUES (?, ?)", run, record);
}

void mail_deliver(struct db *db, const struct run *run)
{
    json_t *mail = db_column(
        db, "SELECT record AS \"record:json\" FROM mail WHERE run = ? ORDER BY id", run->id);

    EACH (record, mail)
        journal_append(db, run, record);
    if (json_array_size(mail) > 0)
        db_exec(db, "DELETE FROM mail WHERE run = ?", run->id);
}
