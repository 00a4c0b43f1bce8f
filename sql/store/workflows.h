/* workflows.h - procedures written in Markdown: the files NAME.md in the data folder's workflows/.
 *
 * The files are the truth, so one that is put there by hand counts at once. These calls touch the
 * disk. What they return is in scope. */
#ifndef TP_WORKFLOWS_H
#define TP_WORKFLOWS_H

#include "lib/json.h"

#define WORKFLOWS_FOLDER "workflows"
#define MOST_WORKFLOW_BYTES MIB
#define MOST_WORKFLOWS 1000

MUST_USE bool workflow_check_name(const char *name, struct error *err);

/* The names, sorted, without ".md". */
json_t *workflows_list(void);

/* Its text, through text_decode. On failure: NULL; one that is missing is ERR_NOT_FOUND. */
const char *workflow_read(const char *name, struct error *err);

/* Whether the next two would refuse, unless the disk fails. */
MUST_USE bool workflow_can_save(const char *name, const char *text, struct error *err);
MUST_USE bool workflow_can_delete(const char *name, struct error *err);

/* Creates or replaces it, atomically. */
MUST_USE bool workflow_save(const char *name, const char *text, struct error *err);

MUST_USE bool workflow_delete(const char *name, struct error *err);

#endif
