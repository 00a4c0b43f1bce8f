/* journal.h - runs' journals and mailboxes. A journal is only ever added to. */
#ifndef TP_JOURNAL_H
#define TP_JOURNAL_H

#include "sql/store/runs.h"

/* Also adds the record to the audit log. */
void journal_append(struct db *db, const struct run *run, const json_t *record);
int64_t journal_length(struct db *db, int64_t run);

/* A run's records from position `from`, as far as one message should carry. */
json_t *journal_page(struct db *db, int64_t run, int64_t from);

/* An entry is a record with where it stands: {id, run_id, parent_id, agent_id, agent_name,
 * ephemeral, depth, seq, at, ...}. Ids rise in the order of committing. */

/* A mission's entries by position, among those after an id; or a message's worth of those. */
json_t *journal_entries(struct db *db, int64_t mission, int64_t id, int64_t offset, int64_t most);
json_t *journal_entries_after(struct db *db, int64_t mission, int64_t id);
int64_t journal_count(struct db *db, int64_t mission, int64_t id);

/* A message's worth of all missions' entries after an id. These add mission_id, trace_id, time (as
 * a number), model and, on a run's last entry, its result. */
json_t *journal_tail(struct db *db, int64_t id);

/* As journal_tail, but going back from before an id, and without prompts, replies and what tools
 * returned. A result is only its start. */
json_t *journal_outline_before(struct db *db, int64_t id);
int64_t journal_last_id(struct db *db);

/* Leaves a record for an unfinished run. The sender decides whether to wake it. */
void mail_send(struct db *db, int64_t run, const json_t *record);

/* Moves a run's mail into its journal. */
void mail_deliver(struct db *db, const struct run *run);

#endif
