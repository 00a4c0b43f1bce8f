/* source_files.h - what is known of each file in a source, and the keeper's half of a sync (see
 * lib/sources.h).
 *
 * 1. The rows are the sync's only memory, so one that is broken off goes on where it was.
 * 2. Each try at a sync is a `round`, a number that only rises. A file is deleted only if a whole
 *    listing missed it, and it lies beneath nothing that could not be listed.
 * 3. A file has a hash only while its passages are those of that hash.
 * 4. Each reading of a file is an `edition`. Passages that it shares with the last one are kept,
 *    with their vectors, and the others are deleted only once it is complete. A renamed file
 *    keeps its row, so this holds for it too.
 * 5. No call stores or deletes more than a few passages.
 *
 * A file reads as {path, size, status, passages, read_at, detail}. */
#ifndef TP_SOURCE_FILES_H
#define TP_SOURCE_FILES_H

#include "sql/db.h"

#define FILE_STATUSES "reading", "failed", "partial", "waiting", "skipped", "indexed"

/* Those that need attention first. `status` may be NULL. */
json_t *source_files_list(struct db *db, int64_t source, const char *status, int64_t offset,
                          int64_t most);

/* {files, bytes, passages, current}, and how many have each status. `current` is being read. */
json_t *source_files_census(struct db *db, int64_t source);

/* Answers what a worker asks. With `retry`, a file that failed, even in part, is read again. */
json_t *source_files_answer(struct db *db, const json_t *source, int64_t round, bool retry,
                            const json_t *question);

/* Deletes a few of a source's files and passages. Returns whether there may be more. */
bool source_files_sweep(struct db *db, int64_t source);

#endif
