/* snapshot.h - copies a workspace, as it is or as it was, to start a new one.
 *
 * A snapshot is only a list, {cluster, files: [{path, version?}], bytes, left_out: [path]}, so its
 * size can be judged before anything is copied. These calls block on the disk. */
#ifndef TP_SNAPSHOT_H
#define TP_SNAPSHOT_H

#include "lib/json.h"

struct snapshot_order {
    const char *cluster;
    const json_t *patterns; /* the files to take; NULL for all */
    int64_t at;             /* 0 for now */
    const json_t *changed;  /* paths known to have been written since then */
};

/* A file that has changed since `at` is taken from its versions. If they lack it, or it is new, it
 * is left out; unless a pattern asks for it and it is not among `changed`. On failure: NULL. */
json_t *snapshot_take(const struct snapshot_order *order, struct error *err);

/* Makes the workspace of `to`, which must have none. On failure, discard it. */
MUST_USE bool snapshot_copy(const json_t *snapshot, const char *to, struct error *err);

/* Waits until all such copies are on disk. */
MUST_USE bool snapshots_sync(struct error *err);

/* The names of all workspaces that have a folder, of files or of versions. */
json_t *snapshot_folders(void);

/* Deletes a workspace and its versions, as far as it can. */
void snapshot_discard(const char *cluster);

#endif
