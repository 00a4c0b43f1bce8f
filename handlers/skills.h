/* skills.h - what the routes under /v1/skills share. */
#ifndef TP_HANDLERS_SKILLS_H
#define TP_HANDLERS_SKILLS_H

#include "fcgi/request.h"

#define SKILLS_PATH "/v1/skills"

/* Each checks a definition and saves it, or sets req->err. */
MUST_USE bool skills_save_script(struct request *req, const json_t *given);
MUST_USE bool skills_save_workflow(struct request *req, const json_t *given);

/* Adds what may surprise the author of a checked script or manifest to req->warnings. */
void skills_warn(struct request *req, const char *kind, const json_t *definition);

#endif
