/* embedding.h - what the two kinds of errand that call the embedder have in common. */
#ifndef TP_EMBEDDING_H
#define TP_EMBEDDING_H

#include "keeper/errands.h"
#include "sql/store/embedding_holds.h"

struct embedding {
    const json_t *texts;
    const char *cluster;   /* that they come from; may be NULL */
    bool private;          /* whatever that cluster is now */
    const struct run *run; /* who pays, with the next: see struct embedding_bill */
    const json_t *passage;
    bool in_background; /* so it leaves part of each rate limit to searches */
};

/* The route by which the texts may be embedded now. On failure, for want of an embedder, for
 * privacy (ERR_FORBIDDEN), for a budget or for a rate limit (ERR_RATE_LIMIT): NULL. */
json_t *embedding_route(struct db *db, const struct embedding *embedding, struct error *err);

/* For an errand's `prepare`: gives it the texts, holds their cost and returns the route. Or returns
 * a failure that is no fault of the embedder's; or NULL, to wait for a call in flight. */
json_t *embedding_prepare(struct db *db, json_t *errand, const struct embedding *embedding);

/* For its `ended`: settles the hold. Returns whether the embedder itself failed. */
bool embedding_ended(struct db *db, const json_t *errand, const json_t *outcome);

#endif
