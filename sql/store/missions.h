/* missions.h - one request from a person, and the tree of runs that answers it.
 *
 * A mission reads as {id, name, follows, conversation_id, status, mode, agent_id, cluster_id,
 * message, result, error, degraded, cost_usd, budget_usd, budget_tokens, budget_secs, tokens,
 * input_tokens, output_tokens, trace_id, options, fork, forks, started_by, created_at,
 * finished_at}. Inside the store it goes by its number. */
#ifndef TP_MISSIONS_H
#define TP_MISSIONS_H

#include "sql/db.h"

struct new_mission {
    const json_t *agent;
    const char *message, *cluster_id, *trace_id;
    const char *name, *follows;                 /* optional; see conversations.h */
    const char *idempotency_key, *request_hash; /* both or neither */
    const json_t *limits;                       /* see account_set_limits; also budget_secs */
    const json_t *options;                      /* the task's other fields */
    const json_t *slot;                         /* to start with, if not the agent's usual one, */
    int64_t slot_number;                        /* and in place of which of its own */
    const char *skill;                          /* if the agent is to have only this one */

    const char
        *reach; /* see sql/acting.h. The connection's own limit, if it has one, outranks it */

    const json_t *plan;    /* a checked spec, to run in place of the agent's loop; see plans.h */
    const json_t *profile; /* in place of the agent's own */

    /* For the first run alone, whichever model it uses. */
    const json_t *sampling; /* members to put in each of its slots, such as temperature */
    int64_t reply_cap;      /* tokens, or 0; it can only lower a slot's own limit */
    const json_t *enclosed; /* {images, history, instructions}; see the worker's prompt.h */
};

/* Queues the mission's first run, or starts its plan or its agent's procedures, and returns the
 * mission's id. The cluster must exist. */
const char *mission_create(struct db *db, const struct new_mission *mission);

/* A new mission, like an ended one, to run the rest of a plan that one of its runs owned. It has
 * fresh caps of the same size, unless `limits` has others. Asking again gives the same mission.
 * Returns its id. On failure: NULL. */
const char *mission_continue(struct db *db, int64_t number, int64_t owner, json_t *spec,
                             const json_t *limits, struct error *err);

/* The id of the mission that mission_continue made for a plan, or NULL. */
const char *mission_continuing(struct db *db, int64_t plan);

/* The mission made with this key: {id, request_hash}, or NULL. */
json_t *mission_by_key(struct db *db, const char *idempotency_key);

/* 0 if there is no such mission. */
int64_t mission_number(struct db *db, const char *id);

json_t *mission_row(struct db *db, int64_t number);

/* The mission with its `runs`, parents before children. A run that was stopped has a `partial`: the
 * last thing that it wrote. */
json_t *mission_get(struct db *db, int64_t number);
bool mission_has_ended(struct db *db, int64_t number);

/* Newest first. `filter` may hold status, agent_id, cluster_id, conversation_id, and q: an id, or
 * text to find in the name, message or result. */
json_t *missions_list(struct db *db, const json_t *filter, int64_t offset, int64_t most);
int64_t missions_count(struct db *db, const json_t *filter);

/* Those that ran a saved workflow, retries included, newest first. */
json_t *missions_of_flow(struct db *db, const char *flow, int64_t offset, int64_t most);
int64_t missions_of_flow_count(struct db *db, const char *flow);

/* False if it had already ended. */
bool mission_cancel(struct db *db, int64_t number, const char *reason);

/* Ends the missions that have reached their time cap. */
void missions_end_overdue(struct db *db);

/* {runs, ephemeral}: its runs so far and the steps yet to start, but for those of a plan
 * that it was given; and its unfinished ephemeral runs. */
json_t *mission_size(struct db *db, int64_t number);

#endif
