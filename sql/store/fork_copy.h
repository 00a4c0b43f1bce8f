/* fork_copy.h - for forks.c: fills a new mission with what it inherits, and sets it going. */
#ifndef TP_FORK_COPY_H
#define TP_FORK_COPY_H

#include "sql/store/forks.h"

/* Returns the id of the copy of the run that the fork is made at. */
int64_t fork_copy(struct db *db, const struct new_fork *fork, int64_t mission);

#endif
