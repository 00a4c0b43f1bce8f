/* deliveries.h - the keeper's side of messages to people (see the store's notices.h).
 *
 * A channel has at most one message under way, and begins at most one in its quiet time. Whatever
 * is raised meanwhile goes into the next, so a flood of notices is a trickle of digests. */
#ifndef TP_KEEPER_DELIVERIES_H
#define TP_KEEPER_DELIVERIES_H

#include "keeper/errands.h"
#include "keeper/warrants.h"

/* Before errands are leased: gathers the notices that are due, and starts deliveries. Returns
 * whether any were waiting, and so whether the store's deliveries_collect is worth calling after.
 */
bool deliveries_step(struct db *db);

extern const struct errand_rules delivery_rules;

/* For notify_discord and send_email. */
warrant_fn discord_warrant, email_warrant;

#endif
