#include "sql/store/fork_cut.h"

#include <inttypes.h>

#include "lib/expect.h"
#include "lib/handled.h"
#include "lib/records.h"
#include "lib/text.h"
#include "lib/tools.h"
#include "sql/store/receipts.h"
#include "sql/store/runs.h"

#define IS(kind) " record GLOB '{\"kind\":\"" kind "\"*' "

struct cutter {
    struct db *db;
    struct fork_cut *cut;
    json_t *runs; /* all of the mission's, with their `children`, `plans` and `on_path` */
};

/* A run's records, without their words. A `group` is the children of one call, or the steps of one
 * plan: {turn, seq, call?, plan?, children: {id: the name of its step, or ""}}. */
struct outline {
    json_t *records; /* each with `turn`: the replies up to it */
    json_t *groups;
    int64_t replies;
};

const char *fork_key(int64_t id)
{
    return strf("%" PRId64, id);
}

/* A draft stands for a first reply, which no model gave. */
struct fork_turns fork_turns_of(struct db *db, int64_t run)
{
    /* clang-format off */
    const json_t *about = db_row(
        db,
        "SELECT record ->> 'draft' IS NOT NULL AS drafted, r.outcome,"
        " (SELECT count(*) FROM journal WHERE run = ?1 AND" IS("model_reply") ") AS replies,"
        " (SELECT" IS("model_call") "OR json_array_length(record, '$.calls') > 0"
        "  OR record ->> 'outcome' IS '" CHECK_HANDED_BACK "' FROM journal WHERE run = ?1"
        "  AND (" IS("model_call") "OR" IS("model_reply") "OR" IS("check_result") ")"
        "  ORDER BY seq DESC) AS wants_more"
        " FROM journal JOIN runs r ON r.id = run WHERE run = ?1 AND seq = 0 AND" IS("started")
        " AND record ->> 'system' IS NOT NULL AND record ->> 'only_call' IS NULL",
        run);
    /* clang-format on */
    int64_t drafted = json_int(about, "drafted"), replies = json_int(about, "replies");
    bool reported = text_is(json_str(about, "outcome"), OUTCOME_COMPLETED); /* perhaps by a call */
    bool wants_more =
        (json_int(about, "wants_more") && !reported) || (about && replies + drafted == 0);

    return (struct fork_turns){drafted + 1, drafted + replies + wants_more};
}

static json_t *run_of(const struct cutter *cutter, int64_t id)
{
    return json_get(cutter->runs, fork_key(id));
}

static void load_runs(struct cutter *cutter)
{
    const struct fork_cut *cut = cutter->cut;

    EACH (run, db_rows(cutter->db,
                       "SELECT r.id, parent, parent_call, agent_id, payer_id, outcome, suspended"
                       " FROM runs r LEFT JOIN agents a ON a.id = payer_id WHERE mission = ?"
                       " ORDER BY r.id",
                       cut->mission)) {
        PUT(run, "children", json_array());
        PUT(run, "plans", json_array());
        PUT(cutter->runs, fork_key(json_int(run, "id")), run);
        if (json_get(run, "parent"))
            PUSH(json_get(run_of(cutter, json_int(run, "parent")), "children"), run);
    }
    EACH (plan, db_rows(cutter->db, "SELECT id, run FROM plans WHERE mission = ? ORDER BY id",
                        cut->mission))
        PUSH(json_get(run_of(cutter, json_int(plan, "run")), "plans"), json_get(plan, "id"));
    for (json_t *run = run_of(cutter, cut->run); run; run = run_of(cutter, json_int(run, "parent")))
        PUT(run, "on_path", json_true());
}

static bool can_work(const json_t *run)
{
    return json_get(run, "suspended") && !json_int(run, "suspended");
}

static bool can_go_on(const json_t *run)
{
    const char *outcome = json_str(run, "outcome");

    return json_bool(run, "on_path") ||
           ((text_is(outcome, OUTCOME_CANCELLED) || text_is(outcome, OUTCOME_BUDGET)) &&
            can_work(run));
}

static json_t *add_group(struct outline *outline, const json_t *start, const json_t *plan)
{
    json_t *group = OBJECT(KV("turn", outline->replies), KV("seq", json_get(start, "seq")),
                           KV("call", json_get(start, "call")), KV("plan", plan),
                           KV("children", json_object()));

    PUSH(outline->groups, group);
    return group;
}

static void add_child(const json_t *group, const json_t *record)
{
    if (group && json_get(record, "run"))
        PUT(json_get(group, "children"), fork_key(json_int(record, "run")),
            text_or(json_str(record, "step"), ""));
}

static struct outline outline_of(const struct cutter *cutter, const json_t *run)
{
    struct outline outline = {
        db_rows(cutter->db,
                "SELECT seq, record ->> 'kind' AS kind, record ->> 'call' AS call,"
                " record ->> 'name' AS name, record ->> 'children' AS children,"
                " record ->> 'conducts' AS conducts, record ->> 'run' AS run,"
                " record ->> 'plan' AS plan, record ->> 'step' AS step,"
                " record ->> 'status' AS status, record ->> 'draft' IS NOT NULL AS drafts"
                " FROM journal WHERE run = ? ORDER BY seq",
                json_int(run, "id")),
        json_array()};
    json_t *by_call = json_object(), *by_plan = json_object();

    EACH (record, outline.records) {
        enum record_kind kind = record_kind(record);
        bool delegates = kind == RECORD_TOOL_START && json_int(record, "children");
        const char *call = fork_key(json_int(record, "call"));

        outline.replies += kind == RECORD_MODEL_REPLY || json_int(record, "drafts");
        PUT(record, "turn", outline.replies);
        if (json_get(record, "conducts") ||
            (delegates && text_is(json_str(record, "name"), tools[TOOL_PLAN].name))) {
            const json_t *plan = json_array_get(json_get(run, "plans"), json_object_size(by_plan));
            PUT(by_plan, fork_key(json_integer_value(plan)), add_group(&outline, record, plan));
        } else if (delegates) {
            PUT(by_call, call, add_group(&outline, record, NULL));
        } else if (kind == RECORD_CHILD_STARTED) {
            add_child(json_get(by_call, call), record);
        } else if (kind == RECORD_STEP) {
            add_child(json_get(by_plan, fork_key(json_int(record, "plan"))), record);
        }
    }

    /* News of a step comes by mail, which its owner may have been stopped before reading. */
    EACH (group, json_values(by_plan))
        EACH (step, db_rows(cutter->db,
                            "SELECT run, name AS step FROM steps WHERE plan = ? AND NOT carried",
                            json_int(group, "plan")))
            add_child(group, step);
    return outline;
}

static json_t *children_in(const struct cutter *cutter, const json_t *group)
{
    json_t *children = json_array();
    const char *id;
    json_t *step;

    json_object_foreach (json_get(group, "children"), id, step) {
        json_t *child = json_get(cutter->runs, id);

        if (child) {
            PUT(child, "step_name", step);
            PUSH(children, child);
        }
    }
    return children;
}

static void keep_plan(const struct cutter *cutter, const json_t *id, const json_t *steps)
{
    if (id)
        PUT(cutter->cut->plans, fork_key(json_integer_value(id)),
            OBJECT(KV("id", id), KV("steps", steps)));
}

static void keep_whole(const struct cutter *cutter, const json_t *run)
{
    PUT(cutter->cut->runs, fork_key(json_int(run, "id")), run);
    EACH (plan, json_get(run, "plans"))
        keep_plan(cutter, plan, NULL);
    EACH (child, json_get(run, "children"))
        keep_whole(cutter, child);
}

static void go_on(const struct cutter *cutter, json_t *run);

/* {position: true} for the steps that depend on the one that leads to the fork. */
static json_t *steps_after(const struct cutter *cutter, int64_t plan, const char *name)
{
    json_t *after = json_object();

    EACH (position,
          db_column(cutter->db,
                    "WITH RECURSIVE after (position) AS (SELECT f.value FROM steps s,"
                    "  json_each(s.feeds) f WHERE plan = ?1 AND name = ?2 UNION"
                    "  SELECT f.value FROM after a JOIN steps s ON s.plan = ?1"
                    "  AND s.position = a.position, json_each(s.feeds) f) SELECT * FROM after",
                    plan, name))
        PUT(after, fork_key(json_integer_value(position)), json_true());
    return after;
}

/* A stopped try that has nothing to show starts afresh, so that it waits its turn under the plan's
 * width. */
static json_t *cut_step(const struct cutter *cutter, const json_t *step, const json_t *tries)
{
    const char *status = "pending";
    const json_t *latest = NULL;
    int64_t count = 0;

    EACH (try, tries) {
        bool decides = json_equal(json_get(try, "id"), json_get(step, "run")) &&
                       text_is(json_str(try, "outcome"), json_str(step, "status"));
        bool goes_on = json_bool(try, "on_path") || (decides && can_go_on(try));

        if (goes_on && !json_bool(try, "on_path") &&
            fork_turns_of(cutter->db, json_int(try, "id")).last <= 1)
            break;
        latest = json_get(try, "id");
        count++;
        if (goes_on) {
            go_on(cutter, try);
            status = "running";
            break;
        }
        keep_whole(cutter, try);
        status = decides ? json_str(step, "status") : status;
    }
    return OBJECT(KV("status", status), KV("run", latest), KV("tries", count));
}

static void cut_plan(const struct cutter *cutter, const json_t *group)
{
    int64_t plan = json_int(group, "plan");
    json_t *tries = json_object(), *steps = json_object();
    const json_t *after = NULL;

    EACH (child, children_in(cutter, group)) {
        const char *name = json_str(child, "step_name");

        if (!json_get(tries, name))
            PUT(tries, name, json_array());
        PUSH(json_get(tries, name), child);
        if (json_bool(child, "on_path"))
            after = steps_after(cutter, plan, name);
    }
    EACH (step, db_rows(cutter->db,
                        "SELECT id, position, name, status, run FROM steps WHERE plan = ?"
                        " AND NOT carried",
                        plan))
        PUT(steps, fork_key(json_int(step, "id")),
            cut_step(cutter, step,
                     json_get(after, fork_key(json_int(step, "position")))
                         ? NULL
                         : json_get(tries, json_str(step, "name"))));
    keep_plan(cutter, json_get(group, "plan"), steps);
}

/* Whether a record comes of a group's end: a report, the call's result, or the hooks after it. */
static bool concludes(const json_t *record, const json_t *group)
{
    enum record_kind kind = record_kind(record);

    return json_int(record, "seq") > json_int(group, "seq") &&
           json_equal(json_get(record, "turn"), json_get(group, "turn")) &&
           json_equal(json_get(record, "call"), json_get(group, "call")) &&
           kind != RECORD_CHILD_STARTED;
}

static bool is_open(const struct cutter *cutter, const struct outline *outline, const json_t *group)
{
    EACH (child, children_in(cutter, group))
        if (can_go_on(child))
            return true;
    EACH (record, outline->records)
        if (record_kind(record) == RECORD_TOOL_RESULT && concludes(record, group))
            return false;
    return true;
}

/* Of a step's changes there stay the start of each try that is inherited, and its end if it has. */
static bool is_undone(const struct cutter *cutter, const json_t *record, const json_t *group)
{
    const json_t *run = json_get(cutter->cut->runs, fork_key(json_int(record, "run")));

    return record_kind(record) == RECORD_STEP &&
           json_equal(json_get(record, "plan"), json_get(group, "plan")) &&
           (!run || (json_get(run, "turn") && !text_is(json_str(record, "status"), "running")));
}

static void reopen(const struct cutter *cutter, json_t *run, const struct outline *outline,
                   const json_t *group)
{
    if (json_get(group, "plan"))
        cut_plan(cutter, group);
    EACH (child, json_get(group, "plan") ? NULL : children_in(cutter, group)) {
        if (can_go_on(child)) {
            go_on(cutter, child);
        } else {
            keep_whole(cutter, child);
            PUSH(json_get(run, "owed"), child);
        }
    }
    EACH (record, outline->records) {
        if (concludes(record, group) || is_undone(cutter, record, group))
            PUT(json_get(run, "left_out"), fork_key(json_int(record, "seq")), json_true());
        if (!json_get(run, "open_from") &&
            json_equal(json_get(record, "turn"), json_get(group, "turn")))
            PUT(run, "open_from", json_get(record, "seq"));
    }
}

static int64_t next_turn(const struct cutter *cutter, const json_t *run,
                         const struct outline *outline)
{
    if (json_int(run, "id") == cutter->cut->run)
        return cutter->cut->turn;
    EACH (group, outline->groups)
        EACH (child, children_in(cutter, group))
            if (json_bool(child, "on_path"))
                return json_int(group, "turn") + 1;
    return outline->replies + 1;
}

/* The position of the first record that belongs to a turn. */
static int64_t start_of(const struct outline *outline, int64_t turn)
{
    EACH (record, outline->records) {
        enum record_kind kind = record_kind(record);

        if (json_int(record, "turn") >= turn - 1 &&
            (kind == RECORD_MODEL_CALL || kind == RECORD_TOO_LONG || kind == RECORD_COMPACTED ||
             kind == RECORD_WAITING || kind == RECORD_FINISHED))
            return json_int(record, "seq");
    }
    return (int64_t)json_array_size(outline->records);
}

static void go_on(const struct cutter *cutter, json_t *run)
{
    struct outline outline = outline_of(cutter, run);
    int64_t turn = next_turn(cutter, run, &outline);
    bool answered = json_int(run, "id") == cutter->cut->run && turn <= outline.replies;
    json_t *heard_last = json_array();

    json_merge(run, OBJECT(KV("turn", turn), KV("end", start_of(&outline, turn)),
                           KV("left_out", json_object()), KV("owed", json_array()),
                           KV("heard", json_array())));
    PUT(cutter->cut->runs, fork_key(json_int(run, "id")), run);
    EACH (group, outline.groups) {
        bool is_last = json_int(group, "turn") == turn - 1;

        if (json_int(group, "turn") >= turn)
            break;
        if (is_last && !answered && is_open(cutter, &outline, group)) {
            reopen(cutter, run, &outline, group);
            continue;
        }
        keep_plan(cutter, json_get(group, "plan"), NULL);
        EACH (child, children_in(cutter, group)) {
            keep_whole(cutter, child);
            PUSH(is_last ? heard_last : json_get(run, "heard"), child);
        }
    }
    EACH (child, json_get(run, "open_from") ? NULL : heard_last)
        PUSH(json_get(run, "heard"), child);
}

bool fork_cut_find(struct db *db, int64_t mission, int64_t run, int64_t turn, struct fork_cut *cut,
                   struct error *err)
{
    struct cutter cutter = {db, cut, json_object()};
    json_t *root = NULL;

    *cut = (struct fork_cut){mission, run, turn, json_object(), json_object()};
    load_runs(&cutter);
    for (json_t *above = run_of(&cutter, run); above;
         above = run_of(&cutter, json_int(above, "parent"))) {
        if (!can_work(above))
            return fail(err, ERR_CONFLICT, "Agent %s %s, and the fork would need it.",
                        json_str(above, "payer_id"),
                        json_get(above, "suspended") ? "is paused" : "was deleted");
        root = above;
    }
    if (root)
        go_on(&cutter, root);
    return json_get(json_get(cut->runs, fork_key(run)), "turn") ||
           fail(err, ERR_CONFLICT,
                "The journal does not say where run %" PRId64 " began. Fork the run above it.",
                run);
}

bool fork_cut_keeps(const struct fork_cut *cut, int64_t run, int64_t seq)
{
    const json_t *kept = json_get(cut->runs, fork_key(run));

    if (!json_get(kept, "turn"))
        return kept != NULL;
    return seq < json_int(kept, "end") && !json_get(json_get(kept, "left_out"), fork_key(seq));
}

json_t *fork_cut_totals(struct db *db, const struct fork_cut *cut)
{
    json_t *ends = json_object();
    int64_t going_on = 0;

    EACH (run, json_values(cut->runs)) {
        PUT(ends, fork_key(json_int(run, "id")), json_get(run, "end"));
        going_on += json_get(run, "turn") != NULL;
    }
    /* clang-format off */
    return json_merge(
        OBJECT(KV("runs", (int64_t)json_object_size(ends)), KV("going_on", going_on)),
        db_row(db,
               "SELECT count(*) AS records, coalesce(sum(length(CAST(record AS BLOB))), 0) AS bytes,"
               " coalesce(sum(" IS("model_reply") "), 0) AS turns,"
               " coalesce(sum(iif(instr(record, '\"cost\":'),"
               "  coalesce(record ->> 'cost', record ->> '$.origin.cost'), 0)), 0) AS cost"
               " FROM json_each(?) e CROSS JOIN journal ON run = CAST(e.key AS INTEGER)"
               " AND coalesce(seq < e.value, 1)",
               ends));
    /* clang-format on */
}

json_t *fork_cut_later_files(struct db *db, const struct fork_cut *cut)
{
    json_t *paths = json_object();

    EACH (file, json_get(receipt_of(db, cut->mission, 0), "files")) {
        const char *path = json_str(file, "path");

        if (path && !text_is(json_str(file, "action"), FILE_READ) && !json_bool(file, "vault") &&
            !fork_cut_keeps(
                cut, json_int(file, "run_id"),
                db_int(db, "SELECT seq FROM journal WHERE id = ?", json_int(file, "entry"))))
            PUT(paths, path, path);
    }
    return json_values(paths);
}
