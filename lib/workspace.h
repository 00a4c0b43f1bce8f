/* workspace.h - a cluster's files, and nothing outside them.
 *
 * Paths come from users and models. The kernel resolves each one beneath the workspace's folder
 * (openat2), so neither ".." nor a symbolic link can lead out, whatever changes meanwhile.
 * Whatever a write or a delete displaces is first kept (see versions.h), or else it fails.
 * These calls block on the disk: keep them off event loops. */
#ifndef TP_WORKSPACE_H
#define TP_WORKSPACE_H

#include "lib/file.h"
#include "lib/json.h"

/* From now on may_change is asked, on the writer's thread, at the last moment before a file is
 * replaced or deleted. If it says no, that call fails. Set it before any thread writes. */
void workspace_guard(bool (*may_change)(void));

/* The path with no empty or "." parts, in scope; "" for the workspace itself. It touches no file.
 * On failure: NULL. */
char *workspace_clean_path(const char *path, struct error *err);

/* Opens a regular file for reading. The caller closes it. On failure: -1. */
MUST_USE int workspace_open(const char *cluster, const char *path, struct error *err);

/* A file's bytes, in scope. On failure: NULL. */
char *workspace_read(const char *cluster, const char *path, size_t *len, struct error *err);

/* Starts replacing or creating a file. The commit makes its folders. See file.h for the rest. */
MUST_USE bool workspace_draft(const char *cluster, const char *path, struct draft *draft,
                              struct error *err);

MUST_USE bool workspace_delete(const char *cluster, const char *path, struct error *err);

/* Whether the path names something to delete. If not, err is as workspace_delete would set it. */
MUST_USE bool workspace_can_delete(const char *cluster, const char *path, struct error *err);

/* As versions_list, for a path as a user gives it. On failure: NULL. */
json_t *workspace_versions(const char *cluster, const char *path, size_t most, bool *more,
                           struct error *err);

/* Drafts a version at its path, to be committed or discarded, and describes it as version_open
 * does. On failure: NULL, and there is no draft. */
MUST_USE json_t *workspace_draft_version(const char *cluster, const char *id, struct draft *draft,
                                         struct error *err);

/* The files at or below `path` (NULL for all), sorted: [{path, size, modified_at}].
 * Sets *more if it stopped at `most`. On failure: NULL. */
json_t *workspace_list(const char *cluster, const char *path, size_t most, bool *more,
                       struct error *err);

/* Text that differs once any file at or below `path` has been changed, added or removed; in scope.
 * NULL if that cannot be promised: a file has only just changed, or is on a network share. */
const char *workspace_mark(const char *cluster, const char *path);

/* {path: text} for every file, where the text differs once the file has changed. Sets *more if it
 * stopped at `most` or could not look, and *fresh if some file has only just changed. */
json_t *workspace_stamps(const char *cluster, size_t most, bool *more, bool *fresh);

#endif
