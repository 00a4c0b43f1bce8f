/* forks.c - forking an ended mission at a turn, seeing first what that would keep, and listing. */
#include <inttypes.h>

#include "fcgi/router.h"
#include "handlers/missions.h"
#include "handlers/resources.h"
#include "handlers/slots.h"
#include "handlers/tasks.h"
#include "lib/money.h"
#include "lib/persona.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/fork_runs.h"
#include "sql/store/forks.h"
#include "sql/store/missions.h"
#include "sql/store/reach.h"

#define MOST_FILES_NAMED 10

static int64_t find_run(struct request *req, int64_t mission, const json_t *given)
{
    const char *step = text_or(json_str(given, "step"), NULL);
    const json_t *of_step = step ? fork_runs_of_step(req->db, mission, step) : NULL;
    int64_t run = json_int(given, "run_id");

    if (step && run)
        fail_field(&req->err, "/step", "Give either \"run_id\" or \"step\", not both.");
    else if (step && json_array_size(of_step) == 0)
        fail_field(&req->err, "/step", "No step \"%s\" ran in this mission.", text_clip(step, 200));
    else if (json_array_size(of_step) > 1)
        fail_field(&req->err, "/step", "Several steps are called \"%s\". Give one of the runs %s.",
                   text_clip(step, 200), text_clip(json_text(of_step), 200));
    else if (run && !fork_has_run(req->db, mission, run))
        fail_field(&req->err, "/run_id", "This mission has no run %" PRId64 ".", run);
    else
        return step  ? json_integer_value(json_array_get(of_step, 0))
               : run ? run
                     : fork_root(req->db, mission);
    return 0;
}

/* Finds where the query or the body says to fork. */
static bool find_cut(struct request *req, const json_t *given, struct fork_cut *cut)
{
    int64_t mission = mission_find(req);
    int64_t run = mission && fork_check_source(req->db, mission, &req->err)
                      ? find_run(req, mission, given)
                      : 0;
    if (!run)
        return false;

    if (!reach_has_agent(req->db, fork_payer(req->db, run)))
        return fail(&req->err, ERR_FORBIDDEN, "That run is of an agent outside your clusters.");

    struct fork_turns turns = fork_turns_of(req->db, run);
    int64_t turn = json_get(given, "turn") ? json_int(given, "turn") : turns.last;
    if (turns.last < turns.first)
        return fail_field(&req->err, "/run_id",
                          "Run %" PRId64 " has no turns: it never started, or it asks no model. "
                          "If it leads a plan, name one of its steps.",
                          run);
    if (turn < turns.first || turn > turns.last)
        return fail_field(&req->err, "/turn",
                          "\"turn\" must be from %" PRId64 " to %" PRId64 " in this run.",
                          turns.first, turns.last);
    return fork_cut_find(req->db, mission, run, turn, cut, &req->err);
}

static bool is_given(const struct request *req, const char *name)
{
    return !text_blank(json_str(req->body, name));
}

/* As with a task's own model, the helpers that the run recruits have the agent's. */
static json_t *slots_to_change(json_t *profile)
{
    if (!json_get(profile, "own"))
        PUT(profile, "own",
            json_deep_copy(members_copy(json_object(), profile, NAMES("slots", "first_slot"))));
    return json_get(profile, "slots");
}

static bool change_model(struct request *req, const char *cluster, json_t *profile, json_t *changes)
{
    json_t *given = members_copy(json_object(), req->body, NAMES("temperature"));
    int64_t number = json_int(json_get(req->body, "slot") ? req->body : profile,
                              json_get(req->body, "slot") ? "slot" : "first_slot");
    const json_t *old = json_array_get(json_get(profile, "slots"), (size_t)number - 1);

    for (const char *const *name = NAMES("provider", "model_id"); *name; name++)
        if (is_given(req, *name))
            PUT(given, *name, text_trim(json_str(req->body, *name)));
    if (!json_is_object(old))
        return fail_field(&req->err, "/slot", "That run's slot %" PRId64 " was empty.", number);

    json_t *slot = slot_changed(req, old, given);

    slot_warn(req, cluster, slot);
    if (json_object_size(given) == 0 && !json_get(req->body, "slot"))
        return true;
    (void)json_array_set(slots_to_change(profile), (size_t)number - 1, slot);
    PUT(profile, "first_slot", number);
    json_merge(changes, OBJECT(KV("slot", number), KV("options", persona_options(slot))));
    return true;
}

static bool change_prompt(struct request *req, int64_t run, json_t *profile, json_t *changes)
{
    const char *prompt = json_str(req->body, "system_prompt");
    const json_t *old = prompt ? fork_prompt(req->db, run) : NULL;

    if (prompt && !old)
        return fail_field(&req->err, "/system_prompt",
                          "The journal does not show which part of this run's prompt was the "
                          "agent's own. Use \"instruction\" instead.");
    if (!prompt || text_is(text_trim(prompt), json_str(old, "prompt")))
        return true;
    EACH (slot, slots_to_change(profile))
        if (json_is_object(slot))
            PUT(slot, "system_prompt", prompt);
    json_merge(changes, OBJECT(KV("prompt", prompt), KV("prompt_at", json_get(old, "prompt_at"))));
    return true;
}

static void warn_of_files(struct request *req, const struct fork_cut *cut)
{
    const json_t *paths = fork_cut_later_files(req->db, cut);
    json_t *named = json_array();

    EACH (path, paths)
        if (path_index < MOST_FILES_NAMED)
            PUSH(named, text_clip(json_string_value(path), 200));
    if (json_array_size(paths) > MOST_FILES_NAMED)
        PUSH(named, strf("and %zu more", json_array_size(paths) - MOST_FILES_NAMED));
    if (json_array_size(paths) > 0)
        request_warn(req,
                     "The workspace is not rewound. After this point the earlier mission changed: "
                     "%s.",
                     json_join(named, ", "));
}

static const char *start(struct request *req, const struct fork_cut *cut, const char *request_hash)
{
    const char *cluster = json_str(mission_row(req->db, cut->mission), "cluster_id");
    json_t *profile = fork_profile(req->db, cut->run);
    json_t *changes = members_copy(json_object(), req->body, NAMES("max_turns"));

    if (!task_check_length(req, "/instruction", json_str(req->body, "instruction")) ||
        !change_model(req, cluster, profile, changes) ||
        !change_prompt(req, cut->run, profile, changes))
        return NULL;
    if (json_get(changes, "max_turns") && json_int(changes, "max_turns") < cut->turn) {
        fail_field(&req->err, "/max_turns",
                   "\"max_turns\" counts the inherited turns too, so it must be at least %" PRId64
                   ".",
                   cut->turn);
        return NULL;
    }
    if (is_given(req, "instruction"))
        PUT(changes, "instruction", json_get(req->body, "instruction"));
    warn_of_files(req, cut);

    const char *id = fork_create(
        req->db,
        &(struct new_fork){.cut = cut,
                           .trace_id = req->trace_id,
                           .name = is_given(req, "name") ? json_str(req->body, "name") : NULL,
                           .idempotency_key = json_str(req->headers, "Idempotency-Key"),
                           .request_hash = request_hash,
                           .limits = req->body,
                           .profile = profile,
                           .changes = changes},
        &req->err);
    if (id)
        router_audit(req,
                     OBJECT(KV("mission_id", id), KV("run_id", cut->run), KV("turn", cut->turn)));
    return id;
}

static bool create(struct request *req)
{
    const char *hash = task_hash(req, strf("fork of %s", request_param(req, "id")));
    const char *id = NULL;
    struct fork_cut cut = {0};

    if (!task_find_repeat(req, hash, &id))
        return false;
    if (!id && find_cut(req, req->body, &cut))
        id = start(req, &cut, hash);
    if (!id)
        return false;
    reply_header(req, "Location", resource_path(MISSIONS_PATH, id));
    return reply_json(
        req, OBJECT(KV("status", "accepted"), KV("mission_id", id),
                    KV("fork", json_get(mission_row(req->db, mission_number(req->db, id)), "fork")),
                    KV("warnings", req->warnings), KV("_links", mission_links(id))));
}

static bool preview(struct request *req)
{
    struct fork_cut cut = {0};

    if (!find_cut(req, req->query, &cut))
        return false;

    const json_t *totals = fork_cut_totals(req->db, &cut);
    const json_t *profile = fork_profile(req->db, cut.run);
    const json_t *slot =
        json_array_get(json_get(profile, "slots"), (size_t)json_int(profile, "first_slot") - 1);
    const json_t *carried = fork_carried(req->db, cut.run, INT64_MAX, profile);

    return fork_check_size(totals, &req->err) &&
           reply_json(req,
                      OBJECT(KV("run_id", cut.run), KV("turn", cut.turn),
                             KV("first_turn", fork_turns_of(req->db, cut.run).first),
                             KV("last_turn", fork_turns_of(req->db, cut.run).last),
                             KV("inherited_turns", json_get(totals, "turns")),
                             KV("inherited_cost_usd", money_to_usd(json_int(totals, "cost"))),
                             KV("runs_going_on", json_get(totals, "going_on")),
                             KV("provider", json_get(slot, "provider")),
                             KV("model_id", json_get(slot, "model_id")),
                             KV("system_prompt", json_get(fork_prompt(req->db, cut.run), "prompt")),
                             KV("withdrawn_tools", json_get(carried, "withdrawn")
                                                       ? json_get(carried, "withdrawn")
                                                       : json_array()),
                             KV("later_files", fork_cut_later_files(req->db, &cut))));
}

static bool list(struct request *req)
{
    int64_t number = mission_find(req);
    json_t *views = json_array();

    if (!number)
        return false;
    EACH (fork, forks_of(req->db, number, page_offset(req), page_size(req)))
        PUSH(views, mission_view(mission_row(req->db, json_integer_value(fork))));
    return page_reply(req, views, forks_count(req->db, number));
}

/* clang-format off */
#define POINT_FIELDS                                                                               \
    {"turn", FIELD_INT, "The first turn to take again. Otherwise the run's last.", .min = 1},      \
    {"run_id", FIELD_INT, "Whose turn. Otherwise the mission's first run.", .min = 1},             \
    {"step", FIELD_LINE, "Instead of run_id: a step's id or title, for its latest run."}
/* clang-format on */

static const struct field point_fields[] = {POINT_FIELDS, {NULL}};

static const struct field fork_fields[] = {
    POINT_FIELDS,
    {"provider", FIELD_LINE, "For that run alone, as are the next six."},
    {"model_id", FIELD_LINE},
    {"slot", FIELD_INT, "Which of the run's slots to go on with.", .min = 1, .max = AGENT_SLOTS},
    {"temperature", FIELD_NUMBER, .max = 2},
    {"system_prompt", FIELD_TEXT, "In place of the agent's own prompt."},
    {"instruction", FIELD_TEXT, "What you tell the agent just before that turn."},
    {"max_turns", FIELD_INT, "The most replies, inherited ones included.", .min = 1, .max = 100000},
    {"name", FIELD_LINE, "Otherwise the earlier mission's, as are the caps."},
    LIMIT_FIELDS,
    TIME_LIMIT_FIELD,
    {NULL},
};

static const struct field accepted_fields[] = {
    STATUS_FIELD,
    {"mission_id", FIELD_LINE, .required = true},
    {"fork", FIELD_OBJECT, "As in the new mission.", .required = true},
    WARNINGS_FIELD,
    LINKS_FIELD,
    {NULL},
};

static const struct field preview_fields[] = {
    {"run_id", FIELD_INT, .required = true},
    {"turn", FIELD_INT, .required = true},
    {"first_turn", FIELD_INT, "The first at which this run can be forked.", .required = true},
    {"last_turn", FIELD_INT, .required = true},
    {"inherited_turns", FIELD_INT, "Of all runs.", .required = true},
    {"inherited_cost_usd", FIELD_USD, "What those cost when they were taken.", .required = true},
    {"runs_going_on", FIELD_INT, .required = true},
    {"provider", FIELD_LINE, "Of the run's slot. Null for the default.", .nullable = true},
    {"model_id", FIELD_LINE, .nullable = true},
    {"system_prompt", FIELD_TEXT, "Null if it cannot be replaced.", .nullable = true},
    {"withdrawn_tools", FIELD_LINES, "Those that the agent has lost since."},
    {"later_files", FIELD_ANY, "The paths that the mission changed after this point."},
    {NULL},
};

const struct route fork_routes[] = {
    {"POST", MISSIONS_PATH "/{id}/fork", "fork_mission",
     "Start a mission that inherits this one's work up to a turn.", .role = ROLE_OPERATOR,
     .about = ABOUT_MISSION, .audits_itself = true, .headers = task_headers, .body = fork_fields,
     .body_optional = true, .status = HTTP_ACCEPTED, .reply = accepted_fields, .handle = create},
    {"GET", MISSIONS_PATH "/{id}/fork", "preview_fork", "See what a fork would inherit.",
     .role = ROLE_VIEWER, .about = ABOUT_MISSION, .query = point_fields, .reply = preview_fields,
     .handle = preview},
    {"GET", MISSIONS_PATH "/{id}/forks", "list_forks", "List its forks, newest first.",
     .role = ROLE_VIEWER, .about = ABOUT_MISSION, .gives = GIVES_PAGE, .reply = mission_fields,
     .handle = list},
    {NULL},
};
