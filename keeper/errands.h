/* errands.h - leases errands (see lib/errands.h) to workers, and stores what comes of them.
 *
 * A lease is held as a run's is: under a fence, for as long as the worker's heartbeats list it.
 * Each is entered in the egress log by the transaction that grants it, and its route is worked out
 * then, so that no row holds a copy of a stored key. A kind is a row of the table in errands.c.
 * One whose input names a `worker` goes to that one if it can. */
#ifndef TP_KEEPER_ERRANDS_H
#define TP_KEEPER_ERRANDS_H

#include "keeper/replays.h"

/* During a turn: the "heartbeat" and "errand_report" messages, and whatever is due. */
void errands_heartbeat(struct keeper *keeper, const json_t *message);
void errands_report(struct keeper *keeper, const json_t *message);
void errands_step(struct keeper *keeper);

/* For TOPIC_ERRAND. An errand is cancelled when the client that waits for it hangs up. */
replay_fn errands_replay;
deserted_fn errands_deserted;

/* The rest is for the kinds. Each function takes the errand's row (see the store's errands.h). */

struct errand_rules {
    const char *kind;
    const char *purpose; /* for the egress log */
    int64_t most_tries, most_at_once;
    int64_t most_ms;      /* from its creation */
    int64_t keep_ms;      /* from its end */
    bool goes_out;        /* past a local address too, so privacy mode always forbids it */
    bool patient;         /* it waits for a worker for as long as it may take */
    bool stays_in;        /* it sends nothing out, so it has no entry in the egress log */
    bool outlives_client; /* it goes on if the client that waits hangs up */
    bool resumes;         /* once it succeeds, the request that waits goes back to its handler */

    /* Returns the route, and may add to the row's input for the worker. Or returns a failure, or
     * NULL to be asked again in a later turn. A route may say `stays_in` too, and name a `host` for
     * the log if it has no address. */
    json_t *(*prepare)(struct db *db, json_t *errand);

    /* Takes a numbered step for the worker, and sees that it gets an "errand_answer". Optional. */
    void (*step)(struct keeper *keeper, const json_t *errand, int64_t number);

    /* Or returns the answer to a worker's question, which may come twice. Optional. */
    json_t *(*answer)(struct db *db, const json_t *errand, const json_t *question);

    /* Acts on a worker's success. Returns the outcome to store, which may be a failure.
     * Without it, the worker's is stored. */
    json_t *(*settle)(struct db *db, const json_t *errand, json_t *outcome);

    /* Learns how it ended, unless it was cancelled. The row may be the brief one. Optional. */
    void (*ended)(struct db *db, const json_t *errand, const json_t *outcome);

    /* If NULL, a client that waits gets the outcome's `reply`, or the failure as a problem. */
    void (*replay)(const json_t *errand, struct replay_page *page);

    /* In its place, for a reply that is not all in the row. */
    void (*replay_stored)(struct db *db, const json_t *errand, struct replay_page *page);
};

extern const struct errand_rules trace_rules, sync_rules, pull_rules, search_rules, source_rules,
    git_rules, deploy_rules, live_rules;

#endif
