#include "sql/store/fork_copy.h"

#include <inttypes.h>

#include "lib/clock.h"
#include "lib/records.h"
#include "lib/text.h"
#include "lib/tools.h"
#include "sql/store/accounts.h"
#include "sql/store/activity.h"
#include "sql/store/findings.h"
#include "sql/store/fork_runs.h"
#include "sql/store/journal.h"
#include "sql/store/plans.h"

#define PAGE_BYTES MIB

/* Each of the cut's runs and plans is given a `copy`: its id in the new mission. */
struct copier {
    struct db *db;
    const struct new_fork *fork;
    const struct fork_cut *cut;
    const char *source_id;
    int64_t mission;
    json_t *runs; /* the cut's, in the order that they were made */
};

static int64_t copy_of(const json_t *all, int64_t id)
{
    return json_int(json_get(all, fork_key(id)), "copy");
}

static bool goes_on(const json_t *run)
{
    return json_get(run, "turn") != NULL;
}

static void copy_run(const struct copier *copier, json_t *run)
{
    struct db *db = copier->db;
    int64_t id = json_int(run, "id");
    int64_t parent = copy_of(copier->cut->runs, json_int(run, "parent"));
    int64_t copy = db_insert(
        db,
        "INSERT INTO runs (mission, parent, account, inherited, parent_call, depth, agent_id,"
        " agent_name, ephemeral, payer_id, payer_account, provider, model, slot, outcome,"
        " created_at, started_at, finished_at, profile, error, task, result, step_label)"
        " SELECT ?, ?, ?, 1, parent_call, depth, agent_id, agent_name, ephemeral, payer_id,"
        " payer_account, provider, model, slot, outcome, created_at, started_at, finished_at,"
        " profile, error, task, result, step_label FROM runs WHERE id = ?",
        copier->mission, db_int_if(parent, parent), account_open(db), id);

    PUT(run, "copy", copy);
    if (!parent)
        db_exec(db, "UPDATE missions SET root = ? WHERE number = ?", copy, copier->mission);
    if (!goes_on(run))
        return;

    /* An agent that was deleted and made again has another account. */
    PUT(run, "profile", id == copier->cut->run ? copier->fork->profile : fork_profile(db, id));
    db_exec(db,
            "UPDATE runs SET inherited = 0, outcome = NULL, finished_at = NULL, error = NULL,"
            " result = NULL, started_at = NULL, profile = ?,"
            " payer_account = (SELECT account FROM agents WHERE id = payer_id) WHERE id = ?",
            json_get(run, "profile"), copy);
    db_exec(db,
            "INSERT INTO live (run, mission, parent, payer_id)"
            " SELECT id, mission, parent, payer_id FROM runs WHERE id = ?",
            copy);
}

/* By whatever columns the table has, so that a step loses nothing that it was given. */
static void copy_steps(struct db *db, int64_t from, int64_t to)
{
    const char *columns = db_text(db, "SELECT group_concat(name) FROM pragma_table_info('steps')"
                                      " WHERE name NOT IN ('id', 'plan')");

    db_script(db, strf("INSERT INTO steps (plan, %s) SELECT %" PRId64 ", %s FROM steps"
                       " WHERE plan = %" PRId64 " ORDER BY position",
                       columns, to, columns, from));
}

/* A carried step may name a run of yet another mission, and goes on naming it. */
static void point_step(const struct copier *copier, const json_t *step, const json_t *reopened)
{
    int64_t id = json_int(step, "copy");
    int64_t earlier = json_int(reopened ? reopened : step, "run");
    int64_t run = copy_of(copier->cut->runs, earlier);

    if (run || reopened)
        db_exec(copier->db, "UPDATE steps SET run = ? WHERE id = ?", db_int_if(run, run), id);
    if (!reopened)
        return;
    db_exec(copier->db, "UPDATE steps SET status = ?, tries = ?, note = NULL WHERE id = ?",
            json_str(reopened, "status"), json_int(reopened, "tries"), id);
    db_exec(copier->db, "UPDATE live SET step = ? WHERE run = ?", id, run);
}

static void copy_plan(const struct copier *copier, int64_t id, int64_t owner)
{
    struct db *db = copier->db;
    json_t *plan = json_get(copier->cut->plans, fork_key(id));
    const json_t *reopened = json_get(plan, "steps");
    int64_t copy = db_insert(
        db,
        "INSERT INTO plans (mission, run, ended, call, kind, name, width, edited, context, extra)"
        " SELECT ?, ?, ?, call, kind, name, width, edited, context, extra FROM plans WHERE id = ?",
        copier->mission, owner, (int)!reopened, id);

    PUT(plan, "copy", copy);
    copy_steps(db, id, copy);
    EACH (step, db_rows(db,
                        "SELECT s.id, s.run, c.id AS copy FROM steps s JOIN steps c"
                        " ON c.plan = ? AND c.position = s.position WHERE s.plan = ?",
                        copy, id))
        point_step(copier, step, json_get(reopened, fork_key(json_int(step, "id"))));
    if (reopened)
        db_exec(db, "UPDATE live SET plan = ? WHERE run = ?", copy, owner);
}

static void renumber(json_t *record, const char *name, const json_t *all)
{
    int64_t copy = copy_of(all, json_int(record, name));

    if (copy)
        PUT(record, name, copy);
}

static void copy_record(const struct copier *copier, const json_t *entry)
{
    const json_t *run = json_get(copier->cut->runs, fork_key(json_int(entry, "run")));
    json_t *record = json_get(entry, "record");
    json_t *origin = OBJECT(KV("mission_id", copier->source_id), KV("id", json_get(entry, "id")),
                            KV("at", json_get(entry, "at")));

    if (json_get(record, "cost"))
        PUT(origin, "cost", json_get(record, "cost"));
    (void)json_object_del(record, "cost");

    /* The last report of a turn brings the findings of all its children, some now undone. */
    if (json_get(run, "open_from") && json_int(entry, "seq") > json_int(run, "open_from"))
        (void)json_object_del(record, "findings");
    if (record_kind(record) != RECORD_FORKED)
        renumber(record, "run", copier->cut->runs);
    renumber(record, "plan", copier->cut->plans);
    PUT(record, "inherited", json_true());
    if (!json_get(record, "origin"))
        PUT(record, "origin", origin);
    journal_append(copier->db,
                   &(struct run){.id = json_int(run, "copy"),
                                 .mission = copier->mission,
                                 .agent_id = json_str(run, "agent_id")},
                   record);
}

/* Returns the id of the page's last entry, or 0 if there were no more. */
static int64_t copy_page(const struct copier *copier, int64_t after)
{
    int64_t last = 0;
    SCOPE;

    EACH (entry, db_page(copier->db, PAGE_BYTES,
                         "SELECT id, run, seq, at AS \"at:time\", record AS \"record:json\""
                         " FROM journal WHERE mission = ? AND id > ? ORDER BY id",
                         copier->cut->mission, after)) {
        if (fork_cut_keeps(copier->cut, json_int(entry, "run"), json_int(entry, "seq")))
            copy_record(copier, entry);
        last = json_int(entry, "id");
    }
    return last;
}

/* In older data a finding names only its agent. */
static json_t *sharer_of(const struct copier *copier, const json_t *finding)
{
    json_t *own = json_get(copier->cut->runs, fork_key(json_int(finding, "run")));

    if (json_get(finding, "run"))
        return json_int(own, "shared") > 0 ? own : NULL;
    EACH (run, copier->runs)
        if (json_int(run, "shared") > 0 &&
            text_is(json_str(run, "agent_id"), json_str(finding, "agent_id")))
            return run;
    return NULL;
}

/* A run's findings are in the order of its calls, so it keeps as many as it has calls left. */
static void copy_findings(const struct copier *copier, const struct run *root)
{
    struct db *db = copier->db;
    const json_t *findings = db_rows(
        db, "SELECT run, agent_id, topic, finding FROM findings WHERE mission = ? ORDER BY rowid",
        copier->cut->mission);

    EACH (run, json_array_size(findings) ? copier->runs : NULL)
        PUT(run, "shared",
            db_int(db,
                   "SELECT count(*) FROM journal WHERE run = ?"
                   " AND record GLOB '{\"kind\":\"tool_result\"*' AND record ->> 'name' = ?"
                   " AND NOT record ->> 'failed'",
                   json_int(run, "copy"), tools[TOOL_SHARE_FINDING].name));
    EACH (finding, findings) {
        json_t *run = sharer_of(copier, finding);
        struct run sharer = *root;

        if (!run)
            continue;
        PUT(run, "shared", json_int(run, "shared") - 1);
        sharer.id = json_int(run, "copy");
        sharer.agent_id = json_str(run, "agent_id");
        finding_add(db, &sharer, json_str(finding, "topic"), json_str(finding, "finding"));
    }
}

static void note_findings_heard(const struct copier *copier, const json_t *run)
{
    json_t *heard = json_array();

    EACH (child, json_get(run, "heard"))
        PUSH(heard, json_get(child, "copy"));
    if (json_array_size(heard) > 0)
        db_exec(copier->db,
                "UPDATE live SET findings_told = (SELECT coalesce(max(rowid), 0) FROM findings f"
                " WHERE mission = ?1 AND EXISTS (WITH RECURSIVE above (id) AS (SELECT f.run"
                "  UNION ALL SELECT parent FROM runs JOIN above USING (id))"
                "  SELECT 1 FROM above WHERE id IN (SELECT value FROM json_each(?2))))"
                " WHERE run = ?3",
                copier->mission, heard, json_int(run, "copy"));
}

/* A run that stands for a given plan is never leased. What came with its task, for every step to
 * see, was kept only while it ran, but the first step's first record has it too. */
static void resume_conducting(const struct copier *copier, const struct run *root)
{
    struct db *db = copier->db;

    if (!db_int(db, "SELECT 1 FROM plans WHERE id = ? AND call IS NULL", root->plan))
        return;
    db_exec(db, "UPDATE live SET state = 'waiting', waiting_for = 'children' WHERE run = ?",
            root->id);
    db_exec(db, "UPDATE runs SET started_at = ? WHERE id = ?", clock_now(), root->id);
    db_exec(db,
            "INSERT INTO enclosures SELECT ?1,"
            " json_object('images', record -> 'images', 'history', record -> 'history')"
            " FROM runs r CROSS JOIN journal j ON j.run = r.id AND seq = 0 WHERE r.mission = ?2"
            " AND parent = ?1 AND record GLOB '{\"kind\":\"started\"*' ORDER BY r.id LIMIT 1",
            root->id, copier->mission);
}

/* A run with no records yet starts as any other does. */
static void mark_forked(const struct copier *copier, const json_t *run)
{
    int64_t id = json_int(run, "id");
    struct run copy;

    if (json_int(run, "end") == 0 || !run_load(copier->db, json_int(run, "copy"), &copy))
        return;

    json_t *record =
        record_new(RECORD_FORKED, OBJECT(KV("mission", copier->source_id), KV("run", id),
                                         KV("turn", json_get(run, "turn"))));
    json_merge(record,
               fork_carried(copier->db, id, json_int(run, "end"), json_get(run, "profile")));
    journal_append(copier->db, &copy,
                   json_merge(record, id == copier->cut->run ? copier->fork->changes : NULL));
}

static void report_again(const struct copier *copier, const json_t *run)
{
    EACH (child, json_get(run, "owed"))
        run_tell_parent(copier->db,
                        &(struct run){.id = json_int(child, "copy"),
                                      .mission = copier->mission,
                                      .parent = json_int(run, "copy"),
                                      .parent_call = json_int(child, "parent_call"),
                                      .agent_id = json_str(child, "agent_id")},
                        json_str(child, "outcome"),
                        db_text(copier->db,
                                "SELECT coalesce(result, error, '') FROM runs WHERE id = ?",
                                json_int(child, "copy")));
}

static void set_going(const struct copier *copier)
{
    struct run root;

    if (!run_load(copier->db, json_int(json_array_get(copier->runs, 0), "copy"), &root))
        return;
    copy_findings(copier, &root);
    resume_conducting(copier, &root);
    EACH (run, copier->runs) {
        SCOPE;
        if (!goes_on(run))
            continue;
        mark_forked(copier, run);
        note_findings_heard(copier, run);
        report_again(copier, run);
    }
    EACH (plan, json_values(copier->cut->plans))
        if (json_get(plan, "steps"))
            plan_resume(copier->db, json_int(plan, "copy"));
    activity_note(copier->db, (struct activity){0});
}

int64_t fork_copy(struct db *db, const struct new_fork *fork, int64_t mission)
{
    const struct fork_cut *cut = fork->cut;
    const char *source_id = db_text(db, "SELECT id FROM missions WHERE number = ?", cut->mission);
    struct copier copier = {db, fork, cut, source_id, mission, json_array()};

    EACH (id, db_column(db, "SELECT id FROM runs WHERE mission = ? ORDER BY id", cut->mission)) {
        json_t *run = json_get(cut->runs, fork_key(json_integer_value(id)));

        if (run) {
            copy_run(&copier, run);
            PUSH(copier.runs, run);
        }
    }
    EACH (plan,
          db_rows(db, "SELECT id, run FROM plans WHERE mission = ? ORDER BY id", cut->mission))
        if (json_get(cut->plans, fork_key(json_int(plan, "id"))))
            copy_plan(&copier, json_int(plan, "id"), copy_of(cut->runs, json_int(plan, "run")));
    for (int64_t after = copy_page(&copier, 0); after;)
        after = copy_page(&copier, after);
    set_going(&copier);
    return copy_of(cut->runs, cut->run);
}
