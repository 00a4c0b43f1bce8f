/* signer.h - signs the audit log's head, a moment after each commit.
 *
 * It builds on a tree of its own, checked at start against the last head. So a log that was changed
 * behind its back is never signed anew: the head goes on disagreeing with it. */
#ifndef TP_SIGNER_H
#define TP_SIGNER_H

#include "sql/db.h"

/* Fails only if there is no key. A log that cannot be trusted is reported, and left unsigned. */
MUST_USE bool signer_start(struct db *db, struct error *err);

/* Signs what is left. */
void signer_stop(void);

/* Call after anything may have been committed, by any program. */
void signer_note_turn(void);

#endif
