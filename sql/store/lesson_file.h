/* lesson_file.h - keeps LONG_TERM_MEMORY.md and the lessons that are for everyone in step.
 *
 * A change to a lesson is committed first, and stays "unfiled" until a later transaction has
 * written the file. A crash anywhere between leaves it unfiled, and filing it again does no harm.
 * Prompts include what is unfiled, so they never wait for the file. See lib/lesson_lines.h. */
#ifndef TP_LESSON_FILE_H
#define TP_LESSON_FILE_H

#include "sql/db.h"

/* As in the index lessons_unfiled. */
#define LESSON_UNFILED "cluster = '' AND filed IS NOT CASE status WHEN 'active' THEN text END"

#define META_LESSON_FILE_ERROR "lesson_file_error"

/* Takes a person's edits into the store, and writes the file if it lacks anything. Only the keeper
 * calls it, before its transaction changes any lesson. On failure: false, and nothing changes but
 * the file_error that unfiled lessons show. */
MUST_USE bool lesson_file_sync(struct db *db, struct error *err);

/* The lines of the file that a person wrote. */
json_t *lesson_file_own_lines(struct db *db);

/* The long-term memory of a run in this cluster, given the file's text, which may be NULL. It is
 * cut to `most` bytes, but for the lessons. */
const char *lesson_file_prompt(struct db *db, const char *text, const char *cluster_id,
                               size_t most);

#endif
