/* flags.h - where what agents said disagrees with their journal.
 *
 * A flag is {kind, text, run_id, agent_id}, and its text is for a person. The kinds:
 *
 *   unsaved_file      with `path`: a result says that it was saved, and no run wrote it
 *   unverified_quote  with `quote`, and `file` if it is in one: see citations.h
 *   not_json          `structured_output` was asked for, and an answer was taken without it
 *
 * Nothing is stored. They are worked out when asked for, so a mission pays nothing for them, and
 * anyone with the journal can do it again. What the earlier missions of a conversation or a retry
 * read and wrote counts too. */
#ifndef TP_FLAGS_H
#define TP_FLAGS_H

#include "sql/db.h"

/* As receipt_of (receipts.h), with the `flags` and `citations` of those runs' results, and of the
 * text files that they left. A citation has `run_id`, `agent_id` and `file`, which may be null. */
json_t *receipt_checked(struct db *db, int64_t mission, int64_t run);

/* The flags on a mission's own result. Unless that claims or cites something, or was to be JSON, no
 * journal is read. */
json_t *flags_of_result(struct db *db, int64_t mission);

/* Those, as lines to put after the result; "" if there are none. In scope. */
const char *flags_postscript(struct db *db, int64_t mission);

#endif
