/* jobs.h - what the routes of scheduled jobs and of their webhooks share. */
#ifndef TP_HANDLERS_JOBS_H
#define TP_HANDLERS_JOBS_H

#include "handlers/resources.h"

#define JOBS_PATH "/v1/continuity/jobs"

/* The job that the path names. If there is none: NULL, and req->err says so. */
json_t *job_in_path(struct request *req);

/* Creates or changes a job from fields of the right types, with every check of the routes'. */
MUST_USE bool job_put(struct request *req, const char *id, const json_t *body);

#endif
