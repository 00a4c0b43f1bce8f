/* blockings.h - the audit log's entries for requests that privacy mode blocked, as they come. */
#ifndef TP_BLOCKINGS_H
#define TP_BLOCKINGS_H

#include "sql/db.h"

/* The place of the log's latest entry, of any kind; -1 if it is empty. */
int64_t blockings_end(struct db *db);

/* [{host, at, cluster_id}] after one place and up to another, oldest first. Of a flood, only the
 * first 100. Only a mission's request has a cluster. */
json_t *blockings_between(struct db *db, int64_t after, int64_t last);

#endif
