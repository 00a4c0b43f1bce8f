/* channels.h - where notices go (see notices.h).
 *
 * A channel reads as {id, name, kind, target, events, enabled, quiet_secs, waiting,
 * last_delivery_at, last_error, last_error_at}. A URL holds a token as a rule, so it is sealed, and
 * `target` shows only its origin. A Discord channel with no target uses DISCORD_WEBHOOK. */
#ifndef TP_CHANNELS_H
#define TP_CHANNELS_H

#include "sql/db.h"

json_t *channels_list(struct db *db);

/* NULL if there is none. */
json_t *channel_get(struct db *db, const char *id);

/* Makes one that is switched off and wants nothing, and returns its id. */
const char *channel_add(struct db *db, const char *kind);

/* Takes whichever it is given of {name, target, secret, events, enabled, quiet_secs}, all checked.
 * Switching it off drops its waiting notices. */
void channel_change(struct db *db, const char *id, const json_t *changes);

/* With whatever waits for it. False if there is none. */
bool channel_delete(struct db *db, const char *id);

/* error is NULL for a delivery. id may be NULL. */
void channel_note_outcome(struct db *db, const char *id, const char *error);

/* The ids of those with notices, whose last message has ended and whose quiet time is over. */
json_t *channels_due(struct db *db);

/* Drops a channel's notices that privacy binds, and returns how many. */
int64_t channel_drop_private(struct db *db, const char *id);

/* Removes its notices and begins its quiet time. Returns {count, counts: [{event, count}],
 * clusters, private, notices: [{event, text, link, mission_id, cluster_id, approval_id, at}]},
 * which lists at most `most`, those that wait for a person first. NULL if none still matters. */
json_t *channel_gather(struct db *db, const char *id, int64_t most);

#endif
