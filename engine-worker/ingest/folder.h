/* folder.h - looks into a source's folder (see lib/sources.h), and nowhere else.
 *
 * The folder's own path may hold links, if they stay inside its fence. Links beneath it are never
 * followed, and the kernel sees to that, so none can be swapped in after a check. Both calls block
 * on the disk, keep nothing between calls, and give {error} if the folder cannot be opened.
 *
 * A file's origin is the cluster whose workspace it is in, or else `home`. */
#ifndef TP_INGEST_FOLDER_H
#define TP_INGEST_FOLDER_H

#include "engine-worker/tools/aside.h"

/* {type, uri, home?, after?} -> {folder, entries, more}: the next few, in a fixed order, that
 * follow the entry whose path is `after`. Hidden files and office lock files are left out. */
aside_fn folder_list;

/* {type, uri, home?, path} -> {fd, hash, origin, name}, or {failed}. The caller closes fd. `name`
 * is what a hit calls the file. The hash covers that and the origin, as well as the contents. */
aside_fn folder_open_file;

#endif
