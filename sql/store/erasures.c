#include "sql/store/erasures.h"

#include <sqlite3.h>

#include "lib/clock.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/audit_erasure.h"
#include "sql/store/debriefs.h"
#include "sql/store/erasure_traces.h"
#include "sql/store/evals.h"
#include "sql/store/evidence.h"
#include "sql/store/trials.h"

/* For one transaction of the keeper's. */
#define LOOKED_AT_ONCE 500
#define STEP_MS 10
#define MERGED_PAGES 64

#define ITS_ID "(SELECT id FROM missions WHERE number = ?1)"
#define ITS_RUNS "(SELECT id FROM runs WHERE mission = ?1)"
#define CHANGES                                                                                    \
    "SELECT seq FROM audit a INDEXED BY audit_changes WHERE kind = 'change'"                       \
    " AND subject NOT GLOB '*/tasks' AND " AUDIT_ERASED_BY " IS NULL"
#define NAMES_IT " AND iif(json_valid(content), content ->> 'mission_id', NULL) = " ITS_ID

/* The missions that went on from the plans of `m`; see mission_again.c. */
#define RETRIES                                                                                    \
    " JOIN plans p ON p.mission = m.number"                                                        \
    " JOIN missions later ON later.idempotency_key = char(10) || 'retry of plan ' || p.id"

bool erasure_check_kept(struct db *db, int64_t mission, struct error *err)
{
    const json_t *erasure = db_row(db,
                                   "SELECT id, at AS \"at:time\", actor, cause FROM erasures"
                                   " JOIN missions ON number = mission WHERE mission = ?",
                                   mission);

    return !erasure ||
           fail(err, ERR_GONE, "Mission %s was erased at %s, %s. Only its outcome and cost remain.",
                json_str(erasure, "id"), json_str(erasure, "at"),
                text_is(json_str(erasure, "cause"), "retention")
                    ? "having passed the retention period"
                    : strf("by %s", json_str(erasure, "actor")));
}

bool erasure_check_carried(struct db *db, int64_t mission, struct error *err)
{
    int64_t lender = db_int(db,
                            "SELECT e.mission FROM plans p JOIN steps s ON plan = p.id"
                            " JOIN runs r ON r.id = s.run JOIN erasures e ON e.mission = r.mission"
                            " WHERE p.mission = ?",
                            mission);

    return erasure_check_kept(db, lender, err) ||
           fail(err, ERR_GONE, "It needs the results of an earlier mission. %s", err->detail);
}

static json_t *direct_copies(struct db *db, int64_t mission)
{
    return db_rows(
        db,
        "SELECT number, id, relation, cluster_id, outcome IS NULL AS \"unfinished:bool\","
        " number IN (SELECT mission FROM erasures WHERE cause = 'request') AS \"done:bool\""
        " FROM (SELECT mission AS number, 'fork' AS relation FROM forks WHERE source = ?1"
        " UNION ALL SELECT later.number, 'retry' FROM missions m" RETRIES " WHERE m.number = ?1"
        " UNION ALL SELECT later.number, 'follow-up' FROM missions m JOIN missions later"
        "  ON later.conversation = coalesce(m.conversation, m.id) AND later.follows = m.id"
        "  WHERE m.number = ?1) JOIN missions USING (number) ORDER BY number",
        mission);
}

json_t *erasure_copies(struct db *db, int64_t mission)
{
    json_t *queue = direct_copies(db, mission), *seen = json_object(), *copies = json_array();

    EACH (copy, queue) {
        if (json_get(seen, json_str(copy, "id")))
            continue;
        PUT(seen, json_str(copy, "id"), json_true());
        if (!json_bool(copy, "done"))
            PUSH(copies, copy);
        (void)json_array_extend(queue, direct_copies(db, json_int(copy, "number")));
    }
    return copies;
}

bool erasure_check_idle(struct db *db, int64_t mission, struct error *err)
{
    const json_t *state = db_row(
        db,
        "SELECT id, CASE WHEN outcome IS NULL THEN 'has not ended. Wait for it, or cancel it'"
        " WHEN EXISTS (SELECT 1 FROM debriefs WHERE (mission = ?1 OR writer = ?1)"
        "  AND status IN ('waiting', 'due', 'writing', 'written'))"
        "  THEN 'has a debrief under way. Wait for that, or cancel the mission that writes it'"
        " WHEN EXISTS (SELECT 1 FROM job_runs WHERE mission = ?1 AND ended_at IS NULL)"
        "  OR EXISTS (SELECT 1 FROM evals e JOIN attempts a ON eval = e.number"
        "  WHERE e.status = 'running' AND a.status = 'running' AND mission = ?1)"
        "  THEN 'has only just ended. Try again'"
        " WHEN EXISTS (SELECT 1 FROM missions m" RETRIES " WHERE m.number = ?1"
        "  AND later.outcome IS NULL) THEN 'is being retried. Wait for the retry, or cancel it'"
        " END AS obstacle FROM missions WHERE number = ?1",
        mission);

    return !json_get(state, "obstacle") || fail(err, ERR_CONFLICT, "Mission %s %s.",
                                                json_str(state, "id"), json_str(state, "obstacle"));
}

static int64_t entry_of_record(struct db *db, int64_t journal, int64_t from)
{
    SCOPE;

    return json_int(evidence_entry_of(db, journal, from), "seq");
}

static void list_journal_entries(struct db *db, int64_t mission, json_t *seqs)
{
    int64_t last_id = 0, last_seq = 0;

    EACH (row, db_column(db, "SELECT id FROM journal WHERE mission = ? ORDER BY id", mission)) {
        int64_t id = json_integer_value(row);

        last_seq = entry_of_record(db, id, last_seq ? last_seq + id - last_id : 1);
        last_id = id;
        if (last_seq)
            PUSH(seqs, last_seq);
    }
}

/* Returns {entry: decision}. A leaf says who decided about which tool, and this keeps how. */
static json_t *erase_approvals(struct db *db, int64_t mission, json_t *seqs)
{
    json_t *decisions = json_object();

    EACH (id,
          db_column(db, "DELETE FROM approvals WHERE run IN " ITS_RUNS " RETURNING id", mission)) {
        const char *approval = json_string_value(id);

        db_exec(db, "DELETE FROM plan_edits WHERE approval = ?", approval);
        EACH (entry, db_rows(db,
                             "SELECT seq, content ->> 'decision' AS decision FROM audit"
                             " INDEXED BY audit_decisions WHERE kind = 'decision'"
                             " AND iif(json_valid(content), content ->> 'approval', NULL) = ?",
                             approval)) {
            PUSH(seqs, json_get(entry, "seq"));
            PUT(decisions, json_text(json_get(entry, "seq")), json_get(entry, "decision"));
        }
    }
    return decisions;
}

/* The changes whose content is a request's body, or quotes the mission. */
static void list_changes(struct db *db, int64_t mission, json_t *subjects, json_t *seqs)
{
    const char *id = db_text(db, "SELECT " ITS_ID, mission);

    PUSH(subjects, strf("PUT /v1/missions/%s/plan", text_or(id, "")));
    PUSH(subjects, strf("POST /v1/missions/%s/retry", text_or(id, "")));
    (void)json_array_extend(
        seqs,
        db_column(db,
                  CHANGES
                  " AND subject IN (SELECT value FROM json_each(?2)) UNION ALL " CHANGES
                  " AND subject = 'debrief failed'" NAMES_IT " UNION ALL " CHANGES
                  " AND subject > 'POST /v1/suites/' AND subject < 'POST /v1/suites0'" NAMES_IT,
                  mission, subjects));
}

/* SQLite would give the highest id out again, and the audit log names records by theirs. So that
 * row stays, empty and of no mission, until there is a higher. Findings and plans stay likewise. */
static void empty_rows(struct db *db, int64_t mission)
{
    static const char *const statements[] = {
        "UPDATE journal SET mission = 0, record = '{}'"
        " WHERE mission = ?1 AND id = (SELECT max(id) FROM journal)",
        "DELETE FROM journal WHERE mission IN (?1, 0) AND id < (SELECT max(id) FROM journal)",
        "UPDATE findings SET topic = '', finding = '' WHERE mission = ?1",
        "DELETE FROM steps WHERE plan IN (SELECT id FROM plans WHERE mission = ?1)",
        "UPDATE plans SET name = NULL, context = NULL, extra = iif(extra ->> 'workflow_id' IS NULL,"
        " NULL, json_object('workflow_id', extra ->> 'workflow_id')) WHERE mission = ?1",
        "UPDATE runs SET task = '" ERASED_TEXT "', result = NULL, error = NULL, step_label = NULL,"
        " notices = '[]', profile = json_object('version', profile -> 'version') WHERE mission = "
        "?1",
        "UPDATE missions SET name = NULL, request_hash = iif(request_hash IS NULL, NULL, ''),"
        " options = (SELECT json_group_object(key, json(options -> fullkey)) FROM "
        "json_each(options)"
        "  WHERE key IN ('job_id', 'retry_of', '" DEBRIEF_OPTION "', '" EVAL_OPTION
        "', '" TRIAL_OPTION "')) WHERE number = ?1",
        "UPDATE forks SET about = json_set(about, '$.step_label', NULL)"
        " WHERE mission = ?1 OR source = ?1",
        "UPDATE debriefs SET reason = NULL WHERE mission = ?1",
        "DELETE FROM notices WHERE mission = " ITS_ID,
    };

    for (size_t i = 0; i < COUNT(statements); i++)
        db_exec(db, statements[i], mission);
}

static void erase_one(struct db *db, int64_t mission, const struct erasure *erasure)
{
    SCOPE;
    const char *cause = erasure->by_retention ? "retention" : "request";
    json_t *seqs = json_array(), *subjects = json_array();

    if (db_int(db, "SELECT cause IN ('request', ?) FROM erasures WHERE mission = ?", cause,
               mission))
        return;
    if (!erasure->by_retention)
        traces_erase(db, mission, subjects);
    list_journal_entries(db, mission, seqs);

    const json_t *decisions = erase_approvals(db, mission, seqs);
    list_changes(db, mission, subjects, seqs);
    empty_rows(db, mission);

    int64_t entry = audit_erase(db, seqs, erasure->actor,
                                OBJECT(KV("mission_id", db_text(db, "SELECT " ITS_ID, mission)),
                                       KV("cause", cause), KV("reason", erasure->reason),
                                       KV("decisions", decisions)));
    db_exec(db, "INSERT OR REPLACE INTO erasures VALUES (?, ?, ?, ?, ?, 0)", mission, clock_now(),
            erasure->actor, cause, entry);
}

void mission_erase(struct db *db, int64_t mission, const struct erasure *erasure)
{
    int64_t writer = db_int(db, "SELECT writer FROM debriefs WHERE mission = ?", mission);

    erase_one(db, mission, erasure);
    if (writer)
        erase_one(db, writer, erasure);
}

bool erasures_expire(struct db *db, int64_t before, int64_t *cursor, int64_t *erased)
{
    const struct erasure erasure = {ACTOR_ENGINE, .by_retention = true};
    int64_t stop_at = clock_steady() + STEP_MS;
    const json_t *missions =
        db_rows(db,
                "SELECT number, created_at < ?2 AS \"old:bool\", number NOT IN (SELECT mission "
                "FROM erasures)"
                " AND (SELECT finished_at FROM runs WHERE id = root) < ?2"
                " AND NOT EXISTS (SELECT 1 FROM job_runs j JOIN job_deliveries d ON run = j.number"
                "  WHERE mission = m.number AND d.ended_at IS NULL) AS \"due:bool\""
                " FROM missions m WHERE number > ?1 ORDER BY number LIMIT ?3",
                *cursor, before, LOOKED_AT_ONCE);
    bool any_old = false;

    EACH (mission, missions) {
        struct error busy;

        *cursor = json_int(mission, "number");
        any_old = any_old || json_bool(mission, "old");
        if (!json_bool(mission, "due") || !erasure_check_idle(db, *cursor, &busy))
            continue;
        mission_erase(db, *cursor, &erasure);
        ++*erased;
        if (clock_steady() >= stop_at)
            break;
    }
    return any_old;
}

int64_t erasures_unscrubbed(struct db *db, bool only_requested)
{
    return only_requested
               ? db_int(db,
                        "SELECT max(entry) FROM erasures WHERE NOT scrubbed AND cause = 'request'")
               : db_int(db, "SELECT max(entry) FROM erasures WHERE NOT scrubbed");
}

/* FTS5 deletes by adding a note to a newer segment, so the words stay until all are merged. A
 * negative count starts such a merge, and one that changes fewer than two rows found none to do. */
bool erasures_merge_words(struct db *db, bool afresh)
{
    int64_t before = sqlite3_total_changes64(db_sqlite(db));

    db_exec(db, "INSERT INTO passage_words (passage_words, rank) VALUES ('merge', ?)",
            afresh ? -MERGED_PAGES : MERGED_PAGES);
    return sqlite3_total_changes64(db_sqlite(db)) - before >= 2;
}

void erasures_note_scrubbed(struct db *db, int64_t up_to_entry)
{
    db_exec(db, "UPDATE erasures SET scrubbed = 1 WHERE NOT scrubbed AND entry <= ?", up_to_entry);
}

json_t *erasures_census(struct db *db)
{
    return db_row(db, "SELECT (SELECT count(*) FROM erasures) AS erased,"
                      " (SELECT count(*) FROM erasures WHERE NOT scrubbed) AS unscrubbed");
}

json_t *erasures_undone_by(struct db *present, struct db *older)
{
    struct error ignored;
    const json_t *erased = db_column(present, "SELECT id FROM erasures JOIN missions"
                                              " ON number = mission WHERE cause = 'request'");
    json_t *back = db_column(older,
                             "SELECT m.id FROM json_each(?) e JOIN missions m ON m.id = e.value"
                             " JOIN runs r ON r.id = m.root WHERE task <> '" ERASED_TEXT "'",
                             erased);
    bool read_present = db_check(present, &ignored), read_older = db_check(older, &ignored);

    return read_present && read_older ? back : json_array();
}
