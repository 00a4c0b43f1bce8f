/* listeners.h - the sockets of those who hold a session or an API token.
 *
 * Each sits in the topic of its pass (see the store's credentials.h). Passes are checked whenever a
 * relay repeats its topics, and after every change by a handler; one that no longer holds has its
 * sockets closed. So a lost message delays that by one repeat at most.
 *
 * A listener who is limited to some clusters hears neither the common events nor the common pulse,
 * but topics of its own, which are filled here. */
#ifndef TP_LISTENERS_H
#define TP_LISTENERS_H

#include "keeper/keeper.h"
#include "sql/store/swarm.h"

/* Takes in a "watch" message, after topics_note. */
void listeners_note(struct keeper *keeper, const json_t *watch);

/* After a turn, with its messages: checks the passes, and passes on what handlers announced. */
void listeners_follow_up(struct keeper *keeper, const json_t *messages);

/* Whether anybody, limited or not, hears events; or the pulse. */
bool listeners_want_events(void);
bool listeners_want_pulse(void);

/* Sends an event to the limited listeners who have this cluster. NULL reaches none of them. */
void listeners_tell(struct keeper *keeper, const char *cluster_id, const char *type,
                    const json_t *members);

/* The same, for an event that tells of no cluster. */
void listeners_tell_all(struct keeper *keeper, const char *type, const json_t *members);

/* Calls fn for each limited listener to the pulse, while the connection has its reach. */
typedef void pulse_fn(struct keeper *keeper, const char *topic, struct swarm *drawn);
void listeners_pulse(struct keeper *keeper, pulse_fn *fn);

void listeners_free(void);

#endif
