/* prepared.h - how servers that run on their own agree on one data folder.
 *
 * The keeper prepares it, as "tadpole up" would, and then leaves a mark that it keeps locked. So a
 * mark counts only while its keeper lives. The others wait for one of their own version, and may be
 * started in any order. The keeper and the FastCGI server share the folder's lock, which a
 * migration needs alone: no server ever sees the schema change under it.
 *
 * Call these in the data folder. What they lock stays locked through an exec. */
#ifndef TP_PREPARED_H
#define TP_PREPARED_H

#include "lib/error.h"

/* Makes this process the folder's only one of its name. */
MUST_USE bool prepared_claim(const char *name, struct error *err);

/* For the keeper. Waits, if it must migrate, until older servers have stopped. */
MUST_USE bool prepared_make(struct error *err);

/* Waits for the mark, for as long as it takes. With `for_store`, it then holds the folder's lock,
 * and has put the token and the audit's public key in the environment. */
MUST_USE bool prepared_await(bool for_store, struct error *err);

/* Whether a keeper has prepared the folder and still runs. */
bool prepared_is_live(void);

#endif
