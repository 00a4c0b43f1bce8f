/* citations.h - checks quotes against what a mission really read (read_texts.h).
 *
 *   verified       it is in the source that it names; or in any, if it names no file or address
 *   misattributed  it is in something else that was read
 *   own_words      it is only where an agent could have put it, after an agent had written it
 *   not_found      its source was read, and the quote is not in what was read of it
 *   unread         its source was never read, and the quote is nowhere else
 *   unchecked      there was too much text to search */
#ifndef TP_CITATIONS_H
#define TP_CITATIONS_H

#include "sql/db.h"

/* Gives each of lib/citing.h's citations {verified, status, why, passage}. The passage is null, or
 * {source, kind, place, sha256, mission_id, run_id, entry, before, text, after}: where the quote
 * is, or else what is most like it. `missions` are numbers, oldest first. Returns whether they read
 * anything but their tasks. */
bool citations_check(struct db *db, const json_t *missions, json_t *citations);

#endif
