/* digest.h - what agent 99 is told of an ended mission. */
#ifndef TP_DIGEST_H
#define TP_DIGEST_H

#include "sql/db.h"

#define MOST_DIGEST_BYTES (6 * KIB)

/* Its task, what happened and how it ended. If not all fits, what went wrong is kept first. */
const char *digest_of(struct db *db, int64_t mission);

#endif
