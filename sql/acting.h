/* acting.h - for whom a connection acts: their name, and the clusters within their reach.
 *
 *   1. A handler's connection acts for its caller. The keeper's acts for nobody, except that it
 *      takes on a mission's reach while it briefs that mission's runs or carries out their tools.
 *   2. A mission keeps the reach of whoever started it.
 *   3. Lists, counts and searches by name keep within the reach. Reading one row by its id does
 *      not, since a change may have to carry on work that its maker cannot see: ask reach.h first.
 *
 * An agent is within reach if one of its clusters is. One that has none counts as being in the
 * default cluster, where it works. */
#ifndef TP_ACTING_H
#define TP_ACTING_H

#include "sql/store/clusters.h"

/* All zeroes is nobody, with every cluster in reach. */
struct acting {
    const char *actor; /* as the audit log names them */
    const char *reach; /* a JSON array of cluster ids, or NULL for all */
};

/* Returns what it replaces, which must be put back before the borrowed strings go. */
struct acting db_act(struct db *db, struct acting acting);
struct acting db_acting(const struct db *db);

/* Conditions for SQL, in which reach() is the connection's. */
#define REACHED "(SELECT value FROM json_each(reach()))"
#define IN_REACH(cluster) "(reach() IS NULL OR " cluster " IN " REACHED ")"
#define AGENT_IN_REACH(agent)                                                                      \
    "(reach() IS NULL OR coalesce((SELECT max(cluster_id IN " REACHED ") FROM members"             \
    " WHERE agent_id = " agent "), '" DEFAULT_CLUSTER "' IN " REACHED "))"

#endif
