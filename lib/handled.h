/* handled.h - what a tool_result says of a file that its call handled.
 *
 *   {path, action, sha256?, bytes?, observed?, vault?}
 *
 * The hash is of the whole file: as it was read, as it was left, or as it was before it was
 * deleted. It is absent if the bytes could not be had. `observed` marks a file that changed while
 * code ran, so that another writer in that workspace may have been the cause. With `vault` the path
 * is in the operator's vault, and not in the workspace. */
#ifndef TP_HANDLED_H
#define TP_HANDLED_H

#include "lib/json.h"

#define FILE_READ "read"
#define FILE_WRITTEN "written"
#define FILE_DELETED "deleted"

/* Each of these is in scope, and has the path in its plainest spelling. `bytes` may be NULL. */
json_t *handled_bytes(const char *path, const char *action, const void *bytes, size_t len);

/* Reads the descriptor from its start, and leaves its offset alone. Blocks on the disk. */
json_t *handled_fd(const char *path, const char *action, int fd);

/* A workspace's file as it is now. Blocks on the disk. */
json_t *handled_now(const char *cluster, const char *path, const char *action);

/* A list of one. */
json_t *handled_only(const json_t *file);

#endif
