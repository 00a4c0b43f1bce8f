/* versions.h - what a workspace's files held before they were overwritten or deleted.
 *
 * Each file has a folder, versions/CLUSTER/HASH, named after its path's hash. In it "path" holds
 * the path, and each version is named after the time at which it was displaced. A version's id is
 * TIME-HASH. No workspace path leads here. These calls block on the disk. */
#ifndef TP_VERSIONS_H
#define TP_VERSIONS_H

#include "lib/file.h"
#include "lib/json.h"

#define VERSIONS_KEPT 20

/* For workspace.c, which gives a clean path and keeps other writers out of `dir`. Keeps the file
 * `name` there, if there is one, and returns once that is on disk. Bytes that equal the newest
 * version's, as after a crash, are not kept. */
MUST_USE bool version_keep(const char *cluster, const char *path, int dir, const char *name,
                           struct error *err);

/* Whether `name` is a regular file with the bytes of `successor`, a descriptor. */
bool version_is_same(int dir, const char *name, int successor);

/* Removes all but a file's latest VERSIONS_KEPT. */
void versions_prune(const char *cluster, const char *path);

/* The ids of a clean path's versions, or with NULL of every file's, newest first.
 * Sets *more if it left out some files, having found `most`. */
json_t *versions_list(const char *cluster, const char *path, size_t most, bool *more);

/* Opens a version, and sets *about to {id, path, size, modified_at, replaced_at}.
 * The caller closes it. On failure: -1. */
MUST_USE int version_open(const char *cluster, const char *id, json_t **about, struct error *err);

#endif
