/* guessing.h - checking and hashing people's passwords, at a pace that makes guessing useless.
 *
 *   1. One hash is made at a time, since each takes 64 MiB. Two more requests may wait; others get
 *      429, so the rest of the API keeps its threads.
 *   2. Wrong passwords are counted by name, from wherever they come. From the fifth in a row, each
 *      earns a pause twice as long as the last.
 *   3. A name that nobody has is treated alike, and takes as long.
 *
 * Counts are in memory, in a table of fixed size. Call these with no transaction open. */
#ifndef TP_GUESSING_H
#define TP_GUESSING_H

#include "fcgi/request.h"

enum guess { GUESS_REFUSED, GUESS_WRONG, GUESS_RIGHT };

/* `hash` is NULL if no password would be right. Only GUESS_REFUSED sets req->err. */
enum guess guessing_check(struct request *req, const char *name, const char *password,
                          const char *hash);

/* Checks the new password that the body has as `field`, and returns its hash. On failure: NULL. */
const char *guessing_hash(struct request *req, const char *field);

/* For a name whose password has just been replaced. */
void guessing_forgive(const char *name);

#endif
