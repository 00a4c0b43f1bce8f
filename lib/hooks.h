/* hooks.h - what the store and the worker must agree on about hooks: the operator's programs that
 * run before and after each tool call. */
#ifndef TP_HOOKS_H
#define TP_HOOKS_H

#include "lib/json.h"

/* The stages. Each is also a folder in HOOKS_FOLDER, within the data folder. */
#define HOOK_PRE "pre-tool"
#define HOOK_POST "post-tool"
#define HOOKS_FOLDER "hooks"

#define HOOKS_PERFORMER "hooks"

/* False for a dotfile, an editor's backup or a note left among the hooks. */
bool hook_file_counts(const char *name);

/* What the journal calls one of the store's hooks: a file's path, or a saved one's name. */
const char *hook_label(const json_t *hook);

/* The start of the command that runs a script: what its first line names, else what suits its
 * name, else bash. On failure: NULL. */
json_t *hook_interpreter(const char *name, const char *script, struct error *err);

#endif
