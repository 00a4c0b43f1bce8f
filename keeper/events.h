/* events.h - tells watchers what the journal says.
 *
 * Events are read off the journal after it has committed, whoever wrote it. So none reports what
 * did not happen, and none is built while nobody watches. */
#ifndef TP_EVENTS_H
#define TP_EVENTS_H

#include "keeper/replays.h"

/* After a turn: publishes the events for new records. */
void events_publish(struct keeper *keeper);

/* When the first watcher arrives: what is already in the journal is not news. */
void events_skip_past(struct keeper *keeper);

/* A mission's journal as server-sent events. */
replay_fn events_replay;

/* Publishes one WebSocket event: `members` with a type and a counter added. Of the listeners
 * who are limited, it reaches none; those who have the cluster, which may be NULL; or all. */
void event_send(struct keeper *keeper, const char *type, json_t *members);
void event_send_in(struct keeper *keeper, const char *cluster_id, const char *type,
                   json_t *members);
void event_send_all(struct keeper *keeper, const char *type, json_t *members);

/* Announces that an approval has expired. `entry` is the record of that, if it has a run. */
void event_expired(struct keeper *keeper, const json_t *entry, const json_t *approval);

void events_free(void);

#endif
