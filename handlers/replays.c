/* replays.c - a mission turn by turn, and two missions side by side. They only read the journal. */
#include <inttypes.h>

#include "handlers/missions.h"
#include "handlers/resources.h"
#include "lib/text.h"
#include "sql/store/comparison.h"
#include "sql/store/erasures.h"
#include "sql/store/forks.h"
#include "sql/store/missions.h"
#include "sql/store/reach.h"
#include "sql/store/turns.h"

static bool replay(struct request *req)
{
    int64_t number = mission_find(req);
    int64_t run = json_int(req->query, "run_id");

    if (!number)
        return false;
    if (run && !fork_has_run(req->db, number, run))
        return fail(&req->err, ERR_NOT_FOUND, "This mission has no run %" PRId64 ".", run);
    return page_reply(req, turns_list(req->db, number, run, page_offset(req), page_size(req)),
                      turns_count(req->db, number, run));
}

static bool compare(struct request *req)
{
    const char *other = request_param(req, "other");
    int64_t left = mission_find(req);
    int64_t right = reach_has_mission(req->db, other) ? mission_number(req->db, other) : 0;

    if (!left)
        return false;
    if (!right)
        return fail(&req->err, ERR_NOT_FOUND, "There is no mission \"%s\".", text_clip(other, 200));
    if (!erasure_check_kept(req->db, right, &req->err))
        return false;

    json_t *comparison = comparison_of(req->db, left, right);
    json_merge(json_get(comparison, "left"), mission_view(mission_row(req->db, left)));
    json_merge(json_get(comparison, "right"), mission_view(mission_row(req->db, right)));
    return reply_json(req, comparison);
}

static const struct field replay_query[] = {
    {"run_id", FIELD_INT, "Only this run's turns.", .min = 1},
    {NULL},
};

static const struct field call_fields[] = {
    {"name", FIELD_TEXT, .required = true, .may_be_empty = true},
    {"arguments", FIELD_TEXT, "As the model wrote them."},
    {"result", FIELD_TEXT, "At most 16 KiB of it. Null if it had none.", .nullable = true},
    {"result_bytes", FIELD_INT, "Only if the result is cut."},
    {"failed", FIELD_BOOL},
    {"decisions", FIELD_OBJECTS},
    {"children", FIELD_ANY, "The ids of the runs that it started."},
    {NULL},
};

static const struct field turn_fields[] = {
    {"position", FIELD_INT, "In this list, from 1.", .required = true},
    {"run_id", FIELD_INT, .required = true},
    {"turn", FIELD_INT, "In its run, from 1.", .required = true},
    {"agent_id", FIELD_LINE},
    {"model", FIELD_LINE, "Of its last try."},
    {"inherited", FIELD_BOOL, "A fork took it, and its cost, from an earlier mission."},
    {"system", FIELD_TEXT, "On a run's first turn, and where a fork changed it."},
    {"task", FIELD_TEXT, "On a run's first turn."},
    {"instruction", FIELD_TEXT, "What a fork added before it.", .nullable = true},
    {"failures", FIELD_ANY, "Why each of its failed tries failed."},
    {"text", FIELD_TEXT, "Null if no reply came.", .nullable = true},
    {"calls", FIELD_OBJECTS, .fields = call_fields, .required = true},
    {"check", FIELD_OBJECT, "If its answer was held to an expectation: the outcome and checks."},
    {"cost_usd", FIELD_USD},
    {NULL},
};

static const struct field pair_fields[] = {
    {"name", FIELD_TEXT, "Their step or agent.", .required = true},
    {"left", FIELD_OBJECT, "The run's id, status and turns.", .nullable = true},
    {"right", FIELD_OBJECT, .nullable = true},
    {"same_turns", FIELD_INT, "How many at the start have the same words and calls."},
    {NULL},
};

static const struct field file_fields[] = {
    {"path", FIELD_TEXT, .required = true},
    {"left", FIELD_OBJECT, "Its sha256 and bytes, as that mission left it.", .nullable = true},
    {"right", FIELD_OBJECT, .nullable = true},
    {"same", FIELD_BOOL, "Null if a hash is missing.", .nullable = true},
    {NULL},
};

static const struct field comparison_fields[] = {
    {"left", FIELD_OBJECT,
     "The mission, with turns, inherited_turns, and its own models, tools and failed_calls.",
     .required = true},
    {"right", FIELD_OBJECT, "The other, likewise.", .required = true},
    {"runs", FIELD_OBJECTS, "Paired by their place in the tree.", .fields = pair_fields,
     .required = true},
    {"files", FIELD_OBJECTS, .fields = file_fields, .required = true},
    {NULL},
};

const struct route replay_routes[] = {
    {"GET", MISSIONS_PATH "/{id}/replay", "replay_mission",
     "Read a mission turn by turn. No model is called.", .role = ROLE_VIEWER,
     .about = ABOUT_MISSION, .query = replay_query, .gives = GIVES_PAGE, .reply = turn_fields,
     .handle = replay},
    {"GET", MISSIONS_PATH "/{id}/compare/{other}", "compare_missions",
     "Set two missions side by side.", .role = ROLE_VIEWER, .about = ABOUT_MISSION,
     .reply = comparison_fields, .handle = compare},
    {NULL},
};
