/* toolbox.h - every tool that this engine has now: the built-in ones, and those that skills and MCP
 * servers add. An added tool is a row (see tool_from_row) with an owner, which keeps it up to date.
 * One that had its name before a built-in tool did keeps it, and hides that tool.
 * Tools that are returned are in scope. */
#ifndef TP_TOOLBOX_H
#define TP_TOOLBOX_H

#include "lib/tools.h"
#include "sql/db.h"

/* NULL if there is none. */
const struct tool *toolbox_find(struct db *db, const char *name);

/* Whether a skill may have kept this built-in tool's name. Accepts NULL. */
bool toolbox_may_hide(const struct tool *built_in);

/* Every tool, the built-in ones first. The list ends with NULL. */
const struct tool **toolbox_all(struct db *db);

/* The declarations of the added tools that these skills bring, each with its `source`. */
json_t *toolbox_added_for(struct db *db, const json_t *skills, bool safe_mode);

/* The skills, without those that name a hidden built-in tool. In scope, or borrowed. */
const json_t *toolbox_for_built_in(struct db *db, const json_t *skills);

/* The skill or the server that an added tool comes from; NULL for any other name. */
const char *toolbox_owner(struct db *db, const char *name);

/* The names of the added tools that one skill brings. */
json_t *toolbox_added_by(struct db *db, const char *skill);

/* Whether a skill brings any tool. */
bool toolbox_knows(struct db *db, const char *skill);

/* Makes these rows all that the owner has from this source; none removes them. Fails, changing
 * nothing, on a name that is not valid or is taken. */
MUST_USE bool toolbox_replace(struct db *db, const char *source, const char *owner,
                              const json_t *rows, struct error *err);

#endif
