/* deliveries.h - the outbox. A delivery is one message to one place, which an errand then carries.
 * Its id stays the same at every try, so that a receiver can drop a repeat.
 *
 * A row reads as {id, channel, kind, recipients, clusters, private, message}, where the message is
 * {subject, text, payload?}, and the payload is what a webhook gets. */
#ifndef TP_DELIVERIES_H
#define TP_DELIVERIES_H

#include "sql/db.h"

struct delivery {
    const char *kind;       /* see notices.h */
    const char *channel;    /* which says where it goes; or NULL */
    const char *recipients; /* of an email without a channel */
    const json_t *clusters; /* the ids of those that it tells of */
    bool private;           /* besides what those and privacy mode say now */
    const json_t *message;
};

/* What a webhook gets; docs/messages.md describes it. */
json_t *delivery_payload(const char *type, const char *summary, int64_t count,
                         const json_t *notices);

/* Returns its id. */
const char *delivery_add(struct db *db, const struct delivery *delivery);

/* NULL if there is none. */
json_t *delivery_get(struct db *db, const char *id);

/* Whether privacy bound it when it was queued, or does now. */
bool delivery_is_private(struct db *db, const json_t *delivery);

/* Notes the errand that carries it, whose input is {delivery, once?}. */
void delivery_set_errand(struct db *db, const char *id, const char *errand);

/* Whether any delivery or notice is waiting. All that a turn pays for messages when none is. */
bool deliveries_are_waiting(struct db *db);

/* Gives errands to those that have none, as far as there is room. */
void deliveries_start(struct db *db);

/* Ends those whose errands have ended, tells their channels or jobs, and forgets old ones. */
void deliveries_collect(struct db *db);

#endif
