/* job_missions.h - the mission that carries out one run of a job. */
#ifndef TP_JOB_MISSIONS_H
#define TP_JOB_MISSIONS_H

#include "sql/db.h"

struct job_obstacle {
    const char *reason, *detail; /* a word, and a sentence */
    bool lasts;                  /* until the job is edited, so it counts as a failure */
};

/* Creates it, with the job's budget and standing approvals, and returns its number. `run` is {id,
 * cause, payload}. If it cannot start: 0, and nothing has changed. */
int64_t job_start_mission(struct db *db, const json_t *job, const json_t *run,
                          struct job_obstacle *obstacle);

#endif
