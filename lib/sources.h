/* sources.h - a source is a folder whose documents are kept in memory. This says where one may be,
 * and what a worker and the keeper say to each other while they sync it.
 *
 * A sync is an errand. Its worker asks one thing at a time, and again until it is answered, so each
 * may safely come twice. Every answer may be {error} instead, which ends the sync.
 *
 *   {folder, entries: [entry]}                     -> {}     until the whole folder is listed
 *   {}                                             -> next
 *   {file, origin, name, from, passages: [{text, place}]}  -> {}     some of a file's text
 *   {file, ..., end}                               -> next   the last of it
 *
 *   folder {inode, empty}                          the source's own
 *   entry  {path, size, device, inode, origin, mark}  a file. With no mark, it may have changed
 *          {path, size, device, skipped | failed}  something that is not read, and why
 *          {path, blocked}                         something that cannot be looked into, and why
 *          {path, device, empty}                   a subfolder with nothing in it
 *   end    {hash, detail?, partial?}               it was read, perhaps with pages left unread
 *          {hash, failed}                          these contents cannot be read
 *          {failed}                                it could not be read just now
 *          {same}                                  its contents have the hash that was given
 *   next   {more} | {file, path, hash} | {done}    ask again; read this; end */
#ifndef TP_SOURCES_H
#define TP_SOURCES_H

#include "lib/json.h"

#define SOURCE_TYPE "fs"

/* What one turn of the keeper is asked to do for one sync. */
#define SOURCE_STEP_ENTRIES 256
#define SOURCE_STEP_PASSAGES 16

struct source_place {
    const char *path;    /* absolute */
    const char *fence;   /* its workspace, or else its root: no link may lead out of this */
    const char *cluster; /* whose workspace that is, or NULL */
};

/* Where a source is, by its words alone: this never waits on a share. A relative uri starts from
 * the workspaces. The strings are in scope. Fails if no source may be there. */
MUST_USE bool source_locate(const char *type, const char *uri, struct source_place *place,
                            struct error *err);

/* The absolute paths of the allowed roots. The first is the workspaces. */
json_t *source_roots(void);

#endif
