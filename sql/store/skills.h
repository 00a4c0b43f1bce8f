/* skills.h - scripts and manifests (see skill_forms.h), and the tool that each name makes.
 *
 * A manifest that was loaded from the data folder has `file`, its path there. What is returned is
 * in scope. */
#ifndef TP_SKILLS_H
#define TP_SKILLS_H

#include "sql/db.h"
#include "sql/store/skill_forms.h"

/* A third kind: what was said of a workflow (see workflows.h) besides its text. It makes no tool.
 */
#define SKILL_WORKFLOW_NOTES "workflow"

/* The definitions of one kind, by name. */
json_t *skills_list(struct db *db, const char *kind);

/* NULL if there is none. */
json_t *skill_get(struct db *db, const char *kind, const char *name);

/* As skill_combine, for what is stored under this name. */
json_t *skill_load(struct db *db, const char *name);

/* Fails if a built-in tool or an MCP server has the name, or a new one would pass the limit. */
MUST_USE bool skill_may_save(struct db *db, const char *kind, const char *name, struct error *err);

/* Stores a checked definition. On failure nothing has changed. */
MUST_USE bool skill_save(struct db *db, const char *kind, const json_t *definition,
                         struct error *err);

/* Deleting what is not there is no failure. */
MUST_USE bool skill_delete(struct db *db, const char *kind, const char *name, struct error *err);

/* Makes the manifests that have `file` match skills/NAME/skill.json in the data folder, each with
 * the text files beside it. One that cannot be read stays as it was. Writes only what differs. */
void skills_load_folder(struct db *db);

/* Why the last load left some out: sentences. */
json_t *skills_folder_problems(struct db *db);

#endif
