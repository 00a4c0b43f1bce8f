/* skill_files.h - what an uploaded file would become. */
#ifndef TP_SKILL_FILES_H
#define TP_SKILL_FILES_H

#include "fcgi/upload.h"

/* {type, data, preview}, in scope: a skill, workflow or hook, its definition, and the file's text.
 * Adds to req->warnings. On failure: NULL, and req->err names the cause. */
json_t *skill_file_read(struct request *req, const struct upload *file);

#endif
