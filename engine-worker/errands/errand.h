/* errand.h - the errands that this worker holds (see lib/errands.h), and what their kinds share.
 *
 * An errand is held until the keeper says to stop, and its outcome is sent again at each heartbeat
 * until then. A stop may come at any moment: what is in flight is hung up, and nothing is called
 * back. A kind is one file, and a row of the table in errand.c. */
#ifndef TP_ERRAND_H
#define TP_ERRAND_H

#include "engine-worker/egress/egress.h"
#include "engine-worker/errands/listing.h"
#include "engine-worker/providers/call.h"

/* The keeper's "errand", "errand_answer" and "errand_stop". */
void errand_take(const json_t *grant);
void errand_answer(const json_t *message);
void errand_stop(const json_t *message);

/* [{errand, fence}] */
json_t *errands_held(void);

/* After a renewal: begins those that waited for one, and sends unanswered outcomes again. */
void errands_resume(void);

/* Call before egress_free. */
void errands_drop_all(void);

/* The rest is for the kinds. */

struct errand {
    struct arena arena;    /* holds the next three; enter it to change them or keep more */
    json_t *input, *route; /* as the keeper prepared them */
    void *state;           /* the kind's own, zeroed */
    int64_t tries;         /* this one included */

    /* What is in flight. Its callback sets it to NULL. */
    struct egress *egress;
    struct listing *listing;
    struct model_call *call;

    /* For errand.c alone. */
    const struct errand_kind *kind;
    const char *id;
    int64_t fence, reported_at;
    char *progress, *outcome;
    struct timer *report;
    bool begun;
    struct errand *next;
};

struct errand_kind {
    const char *name;
    size_t state_size;
    void (*begin)(struct errand *errand);
    void (*release)(struct errand *errand); /* frees what a begun one's state holds; may be NULL */
    void (*answer)(struct errand *errand, const json_t *message); /* to errand_step; likewise */
};

extern const struct errand_kind trace_errand, sync_errand, pull_errand, search_errand,
    benchmark_errand, delivery_errand, mcp_tools_errand, embed_errand, embed_query_errand,
    source_errand, git_errand, deploy_errand, mesh_call_errand, mesh_sync_errand, mesh_scan_errand,
    export_errand, live_errand;

/* Sends a request along the errand's route, unless it has its own, with the errand as its context.
 * If it cannot start, the errand ends. */
void errand_request(struct errand *errand, struct egress_request request);

/* Lists the models at the errand's route, with the errand as the context. */
void errand_list(struct errand *errand, listing_fn *on_done);

/* Call as often as you like: the keeper is sent only the latest, a few times a second. */
void errand_progress(struct errand *errand, const json_t *progress);

/* Asks the keeper, at once and only once, to take a step. `question` may be NULL. Either message
 * may be lost. */
void errand_step(struct errand *errand, int64_t number, const json_t *question);

/* With nothing in flight. The errand itself is freed later. */
void errand_end(struct errand *errand, json_t *outcome);

#endif
