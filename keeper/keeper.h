/* keeper.h - the keeper commits what workers report, and starts what is due.
 *
 * It works in turns. A turn is one transaction: heartbeats, then the other messages that have
 * gathered, then whatever is due, then new leases. Only when that is on disk do the answers go out,
 * and after them the events. It keeps nothing in memory that a restart cannot do without. */
#ifndef TP_KEEPER_H
#define TP_KEEPER_H

#include "lib/bus.h"
#include "sql/db.h"

struct keeper {
    struct db *db;
    struct bus *bus;
    struct worker *workers; /* see workers.h */
    struct letter *outbox;  /* during a turn: what to send once it commits */
    int64_t started_at;     /* by clock_steady */
    int64_t turn_ms;        /* how long the last turn took */
};

/* Starts taking messages from the bus. */
void turns_start(struct keeper *keeper);
void turns_stop(void);

/* Asks for a turn, even with no message waiting. */
void turn_soon(void);

/* Outside a turn: leaves a copy of a message for the next, which it asks for. */
void turn_leave(const json_t *message);

/* During a turn: sends a message to a worker if, and when, the turn commits. */
void turn_tell(struct keeper *keeper, const char *worker, const json_t *message);

#endif
