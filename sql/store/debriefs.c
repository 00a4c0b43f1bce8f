#include "sql/store/debriefs.h"

#include "lib/lesson_text.h"
#include "lib/records.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "lib/untrusted.h"
#include "sql/store/agents.h"
#include "sql/store/audit.h"
#include "sql/store/digest.h"
#include "sql/store/exposure.h"
#include "sql/store/lesson_file.h"
#include "sql/store/lessons.h"
#include "sql/store/missions.h"
#include "sql/store/runs.h"

#define MOST_AT_ONCE 4
#define MOST_REPLY_TOKENS 2048
#define MOST_TURNS 2

#define SKIPPED "skipped"
#define NO_CLUSTER "The mission's cluster was deleted."
#define NO_BUDGET "What was left of the mission's budget would not pay for it."

/* The request comes last, where a small model is likeliest to heed it. */
#define REQUEST                                                                                    \
    "Write a debrief of a mission that has ended. Do not do its task. Here is its record.\n\n%s"   \
    "\n\nThat was the record. In a few sentences, say what went well and what went wrong. Then "   \
    "give up to three lessons that would help with other missions, each on its own line:\n"        \
    "LESSON: " LESSON_PLACEHOLDER "\n"                                                             \
    "A lesson must make sense by itself, and hold no secrets or personal details. If this "        \
    "mission taught one that is already in your long-term memory, copy it word for word. If it "   \
    "taught nothing, write LESSON: none"

#define IS_PRIVATE "coalesce((SELECT private FROM clusters WHERE id = m.cluster_id), 0)"

void debrief_request(struct db *db, int64_t mission)
{
    db_exec(db,
            "INSERT INTO debriefs (mission, status, private) SELECT number, 'waiting', " IS_PRIVATE
            " FROM missions m WHERE number = ?",
            mission);
}

bool debriefs_note_end(struct db *db, int64_t mission)
{
    return text_is(db_text(db,
                           "UPDATE debriefs SET status = iif(mission = ?1, 'due', 'written'),"
                           " private = private OR (SELECT " IS_PRIVATE " FROM missions m"
                           "  WHERE number = ?1) WHERE mission = ?1 OR writer = ?1"
                           " RETURNING status",
                           mission),
                   "written");
}

const char *debrief_obstacle(struct db *db)
{
    const json_t *paused =
        db_value(db, "SELECT suspended FROM agents WHERE id = ?", DEBRIEF_AGENT_ID);

    return !paused                      ? "There is no agent " DEBRIEF_AGENT_ID " to write it."
           : json_integer_value(paused) ? "Agent " DEBRIEF_AGENT_ID ", who writes it, is paused."
                                        : NULL;
}

static void read_agenda(void *context, struct db_cells *row)
{
    *(struct debrief_agenda *)context =
        (struct debrief_agenda){db_cell_int(row, 0), db_cell_int(row, 1)};
}

struct debrief_agenda debriefs_agenda(struct db *db)
{
    struct debrief_agenda agenda = {0};

    (void)db_each(db, read_agenda, &agenda,
                  "SELECT EXISTS (SELECT 1 FROM debriefs WHERE status IN ('due', 'written')),"
                  " EXISTS (SELECT 1 FROM lessons INDEXED BY lessons_unfiled"
                  "  WHERE " LESSON_UNFILED ")");
    return agenda;
}

static void conclude(struct db *db, const json_t *due, const char *status, const char *reason)
{
    db_exec(db, "UPDATE debriefs SET status = ?, reason = ? WHERE mission = ?", status, reason,
            json_int(due, "mission"));
    audit_add(db, AUDIT_CHANGE, ACTOR_ENGINE, strf("debrief %s", status),
              OBJECT(KV("mission_id", json_get(due, "id")), KV("reason", reason)));
}

static const char *reason_to_skip(struct db *db, const json_t *due, const json_t *left)
{
    if (text_is(json_str(due, "outcome"), OUTCOME_CANCELLED))
        return "The mission was cancelled.";
    if (text_starts(json_str(due, "error"), DEGRADED_MARK))
        return "The engine is set to call no model.";
    if (!json_int(due, "has_cluster"))
        return NO_CLUSTER;
    if (json_get(left, "budget_tokens") && json_int(left, "budget_tokens") == 0)
        return NO_BUDGET;
    return debrief_obstacle(db);
}

static void start_writer(struct db *db, const json_t *due)
{
    int64_t mission = json_int(due, "mission");
    const json_t *left = db_row(db,
                                "SELECT max(cap - spent, 0) AS \"budget_usd:usd\", budget_secs,"
                                " max(token_cap - tokens_spent, 0) AS budget_tokens FROM missions m"
                                " JOIN accounts a ON a.id = account WHERE number = ?",
                                mission);
    const char *reason = reason_to_skip(db, due, left);
    bool untrusted = mission_is_exposed(db, mission);

    db_exec(db, "UPDATE debriefs SET untrusted = ? WHERE mission = ?", (int)untrusted, mission);
    if (reason) {
        conclude(db, due, SKIPPED, reason);
        return;
    }

    const json_t *agent = agent_for_work(db, DEBRIEF_AGENT_ID);
    const char *digest = digest_of(db, mission);
    const char *id = mission_create(
        db, &(struct new_mission){
                .agent = agent,
                .message = strf(REQUEST, untrusted ? untrusted_wrap(digest) : digest),
                .cluster_id = json_str(due, "cluster_id"),
                .trace_id = secret_random_hex(16),
                .name = strf("Debrief: %s", text_clip(lesson_tidy(json_str(due, "title")), 80)),
                .limits = left,
                .reach = json_str(due, "reach"),
                .options = OBJECT(KV(DEBRIEF_OPTION, json_get(due, "id")), KV("workflow", "none")),
                .profile = json_merge(agent_profile(agent), OBJECT(KV("skills", json_array()))),
                .sampling = OBJECT(KV("max_turns", MOST_TURNS)),
                .reply_cap = MOST_REPLY_TOKENS,
            });
    db_exec(db, "UPDATE debriefs SET status = 'writing', writer = ? WHERE mission = ?",
            mission_number(db, id), mission);
    audit_add(db, AUDIT_CHANGE, ACTOR_ENGINE, "debrief started",
              OBJECT(KV("mission_id", json_get(due, "id")), KV("writer_id", id)));
}

static void learn(struct db *db, const json_t *due, const char *debrief)
{
    /* The writer's own prompt may have held strangers' text too, recalled from memory. */
    const struct lesson_source source = {
        .mission_id = json_str(due, "id"),
        .cluster_id = json_int(due, "private") ? json_str(due, "cluster_id") : NULL,
        .untrusted = json_int(due, "untrusted") || mission_is_exposed(db, json_int(due, "writer")),
        .own_lines = lesson_file_own_lines(db),
    };

    lessons_learn(db, &source, lessons_in(debrief));
}

static void settle(struct db *db, const json_t *due)
{
    const json_t *writer = db_row(db,
                                  "SELECT r.outcome, result, error FROM missions"
                                  " JOIN runs r ON r.id = root WHERE number = ?",
                                  json_int(due, "writer"));
    const char *outcome = json_str(writer, "outcome"), *error = json_str(writer, "error");

    if (!json_int(due, "has_cluster")) {
        conclude(db, due, SKIPPED, NO_CLUSTER);
    } else if (text_is(outcome, OUTCOME_COMPLETED)) {
        conclude(db, due, OUTCOME_COMPLETED, NULL);
        learn(db, due, text_or(json_str(writer, "result"), ""));
    } else if (text_is(outcome, OUTCOME_FAILED)) {
        conclude(db, due, OUTCOME_FAILED, error);
    } else {
        conclude(db, due, SKIPPED, text_starts(error, "The mission has") ? NO_BUDGET : error);
    }
}

void debriefs_advance(struct db *db)
{
    EACH (due, db_rows(db,
                       "SELECT d.mission, status, writer, untrusted, m.id, m.outcome, cluster_id,"
                       " reach, d.private OR reach IS NOT NULL OR " IS_PRIVATE " AS private,"
                       " substr(error, 1, 100) AS error,"
                       " coalesce(name, substr(task, 1, 200)) AS title, EXISTS (SELECT 1"
                       "  FROM clusters WHERE id = cluster_id AND account = cluster_account)"
                       " AS has_cluster FROM debriefs d CROSS JOIN missions m ON number = d.mission"
                       " CROSS JOIN runs r ON r.id = root WHERE status IN ('due', 'written')"
                       " ORDER BY d.mission LIMIT ?",
                       MOST_AT_ONCE)) {
        SCOPE;

        if (text_is(json_str(due, "status"), "due"))
            start_writer(db, due);
        else
            settle(db, due);
    }
}

json_t *debrief_get(struct db *db, int64_t mission)
{
    return db_row(db,
                  "SELECT m.id AS mission_id, iif(status IN ('due', 'written'), 'writing', status)"
                  " AS status, reason, iif(status = 'completed', result, NULL) AS text,"
                  " w.id AS writer_id, coalesce(cost, 0) AS \"cost_usd:usd\","
                  " coalesce(input_tokens + output_tokens, 0) AS tokens,"
                  " coalesce(untrusted, 0) AS \"untrusted:bool\", private AS \"private:bool\""
                  " FROM debriefs d JOIN missions m ON m.number = d.mission"
                  " LEFT JOIN missions w ON w.number = writer LEFT JOIN runs r ON r.id = w.root"
                  " LEFT JOIN accounts a ON a.id = w.account WHERE d.mission = ?",
                  mission);
}
