/* cache.h - what read-only tools last returned, for calls that are repeated. Safe from any thread.
 *
 * An entry is served only if every file that the call looks at is, by inode, size and times, as it
 * was just before the entry was made. Whoever changes a file, the engine or not, so makes the
 * entry useless without having to say so. The gate is not skipped: a cached call is still recorded
 * and approved. */
#ifndef TP_TOOL_CACHE_H
#define TP_TOOL_CACHE_H

#include "engine-worker/tools/actions.h"

/* As the tool's action, or from the cache, which sets `cached`. */
struct output cache_perform(const struct tool *tool, const char *cluster, const json_t *arguments,
                            struct error *err);

void cache_free(void);

#endif
