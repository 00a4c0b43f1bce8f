/* embedding_holds.h - as budgets.h and rates.h, for a call to the embedder, whose hold is its
 * errand's.
 *
 * Such a call never queues for money: memory can do without it. */
#ifndef TP_EMBEDDING_HOLDS_H
#define TP_EMBEDDING_HOLDS_H

#include "sql/store/runs.h"

struct embedding_bill {
    const struct run *run;  /* whose caps it counts against; or NULL, and then ... */
    const json_t *passage;  /* ... those of this one's mission, agent and cluster, if it has any */
    const json_t *price;    /* NULL if unknown */
    int64_t tokens;         /* the most that it can take */
    const json_t *gate;     /* see rates.h; may be NULL */
    const char *cloud_from; /* the cluster whose text it would take to a cloud; may be NULL */
};

/* Whether it fits every cap, and the gate's minute and day (else ERR_RATE_LIMIT). If not, err says
 * which, or that a dollar cap meets an unknown price. With nobody else to pay, the embedder's own
 * account does. */
MUST_USE bool embedding_fits(struct db *db, const struct embedding_bill *bill, struct error *err);

/* Whether as many calls are in flight as the gate, which may be NULL, allows at a time. */
bool embedding_is_crowded(struct db *db, const json_t *gate);

/* Sets aside a bill that fits. The errand must have no hold. */
void embedding_hold(struct db *db, const char *errand, const struct embedding_bill *bill);

/* Replaces an errand's hold, if it has one, with the cost of `tokens`; if that is NULL, of all that
 * it held. */
void embedding_settle(struct db *db, const char *errand, const json_t *tokens);

/* Charges in full the holds of errands that are no longer running. */
void embeddings_settle_lost(struct db *db);

/* Takes back the errands that would take a private cluster's text to a cloud. */
void embeddings_make_private(struct db *db);

#endif
