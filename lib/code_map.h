/* code_map.h - the Neural Map: the files, symbols and references of a workspace's code.
 *
 * "tadpole-reader map QUESTION" answers one question, in a sandbox that may only read the
 * workspace. Its standard input is that workspace's index, which it first brings up to date. So no
 * answer is stale, nothing watches files, and an index may be deleted at any time. A question is
 *
 *   {ask: "graph", path?}  {ask: "search", q, path?, limit?}
 *   {ask: "blast", symbol?, path?, line?, depth?, limit?, certain?}
 *
 * with `since`, a version whose answer the asker has, or `as_text`. It prints one JSON object: the
 * answer (see docs/neural-map.md), or {text}, or {error, kind} with an error_kind. */
#ifndef TP_CODE_MAP_H
#define TP_CODE_MAP_H

#include "lib/layout.h"

#define ERRAND_MAP "map"

/* Holds an index for each workspace that has been asked about, named after its cluster. */
#define MAP_INDEXES LAYOUT_RUN "/maps"

/* A variable for the reader: the path of the Ctags that was installed in the data folder. */
#define MAP_CTAGS "TADPOLE_CTAGS"

#define MAP_MOST_DEPTH 20
#define MAP_MOST_LISTED 2000

#endif
