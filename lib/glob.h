/* glob.h - patterns for paths, in either case: '*', '?' and [sets] stay within a folder, and a
 * part that is "**" crosses any number. Only a pattern's own '.' matches one that starts a name. */
#ifndef TP_GLOB_H
#define TP_GLOB_H

#include "lib/json.h"

bool glob_matches(const char *pattern, const char *path);

/* Those of workspace_list's files that match. */
json_t *glob_filter(const char *pattern, const json_t *files);

#endif
