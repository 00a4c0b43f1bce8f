/* workers.h - which workers are alive, and when their leases end.
 *
 * A lease lasts while its worker keeps listing it in heartbeats. Silence proves nothing unless the
 * keeper could have heard, so the keeper also sends itself an echo through Redis at every tick. A
 * gap in the echoes means that it, or Redis, was away: every worker's time then starts afresh. */
#ifndef TP_KEEPER_WORKERS_H
#define TP_KEEPER_WORKERS_H

#include "keeper/keeper.h"

struct worker {
    char *id;
    char *host; /* NULL until its first heartbeat has been admitted */
    bool guest; /* see lib/joining.h */
    int64_t joined_at;
    int64_t slots; /* 0 while it drains, or until its first heartbeat */
    int64_t runs;  /* as of its last heartbeat */
    int64_t heard_at, silent_since;

    /* Only a death is held against its runs. One that this keeper never heard went down with the
     * whole engine, and counts as having left. */
    enum { WORKER_ALIVE, WORKER_LEFT, WORKER_DIED } state;
    bool mourned; /* its loss is in the log */
    struct worker *next;
};

/* Whether it was heard from lately, and takes new runs. */
bool worker_is_available(const struct worker *worker);

/* Likewise, but a guest only if no other is available. An errand is often about the engine's own
 * host: its Ollama, its folders. */
bool worker_runs_errands(const struct keeper *keeper, const struct worker *worker);

/* During a turn. */
void workers_heartbeat(struct keeper *keeper, const json_t *message);
void workers_echo(struct keeper *keeper, const json_t *message);

/* During a turn: revokes the leases of workers that have gone. */
void workers_take_back(struct keeper *keeper);

/* Sends the echo and renews KEY_STATUS. */
void workers_tick(struct keeper *keeper);

/* Updates KEY_STATUS if it has changed. */
void workers_report(struct keeper *keeper);

/* Asks every worker for a heartbeat now. */
void workers_poll(struct keeper *keeper);

void workers_free(struct keeper *keeper);

#endif
