/* stores.h - the threads' connections to the store.
 *
 * Each holds its own copy of the schema, statements and pages. So one is opened only when all the
 * others are in use, and the one used last is lent first: a quiet engine has just one. */
#ifndef TP_STORES_H
#define TP_STORES_H

#include "sql/db.h"

/* More than there are cores, since writers queue for the disk while readers carry on. */
#define FCGI_THREADS 6

/* Opens the first. */
MUST_USE bool stores_open(struct error *err);

/* Lends one, at most one to a thread. If no more can be opened, waits for one to come back. */
struct db *stores_borrow(void);
void stores_give_back(struct db *db);

/* Once all are back. */
void stores_close(void);

#endif
