/* change.h - carries out a plan whole or not at all, though it is partly rows and partly files.
 *
 *   write a note of the files -> create the new ones -> COMMIT, with the note's id
 *                             -> replace and remove the others -> delete the note
 *
 * So whoever finds a note can tell from the store which way to go: back, by removing the new files,
 * or on. That is done after a failure, and when the server starts. No step touches a file whose
 * mark is not the one expected, so each can be repeated. */
#ifndef TP_TEMPLATES_CHANGE_H
#define TP_TEMPLATES_CHANGE_H

#include "fcgi/request.h"

/* Changes take turns, from planning to the end. Take one outside any transaction. It first settles
 * what an earlier one left. change_end follows even if it fails. */
MUST_USE bool change_begin(struct request *req);
void change_end(void);

/* Finds whatever the store would refuse, and changes nothing. */
MUST_USE bool change_try(struct request *req, const json_t *plan);

/* With the plan's `approval`, {id, reason}, if it has one: that is approved in the same commit. */
MUST_USE bool change_make(struct request *req, json_t *plan);

/* Before the server takes requests. A failure is logged, and met again by the next change. */
void change_recover(struct db *db);

#endif
