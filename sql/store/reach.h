/* reach.h - whether one thing is within a connection's reach; see sql/acting.h.
 *
 * With no limit everything is, even what does not exist, and the store is not asked. */
#ifndef TP_STORE_REACH_H
#define TP_STORE_REACH_H

#include "sql/acting.h"

bool reach_is_limited(const struct db *db);

/* Under a limit, NULL is out of reach. */
bool reach_has_cluster(struct db *db, const char *id);
bool reach_has_mission(struct db *db, const char *id);
bool reach_has_agent(struct db *db, const char *id);

/* Whether it also belongs to no cluster out of reach, and is at work in none. */
bool reach_has_all_of_agent(struct db *db, const char *id);

/* Takes from a mission's reach whatever is outside the connection's. */
void reach_narrow_mission(struct db *db, int64_t number);

/* The cluster that a thing belongs to, whatever the reach. NULL if it does not exist, or belongs to
 * the whole engine. */
const char *cluster_of_mission(struct db *db, const char *id);
const char *cluster_of_approval(struct db *db, const char *id);
const char *cluster_of_lesson(struct db *db, const char *id);
const char *cluster_of_job(struct db *db, const char *id);
const char *cluster_of_source(struct db *db, const char *id);

#endif
