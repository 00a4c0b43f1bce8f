/* jobs.h - the scheduler's part in a turn; see sql/store/job_runs.h. With nothing due and no run
 * open it costs one statement. */
#ifndef TP_KEEPER_JOBS_H
#define TP_KEEPER_JOBS_H

#include "keeper/keeper.h"

/* During a turn: ends runs, and fires what is due. */
void jobs_step(struct keeper *keeper);

/* After that transaction, in the same scope: tells watchers, starts writing a result's file, and
 * asks for a turn when the next job is due. */
void jobs_follow_up(struct keeper *keeper, bool committed);

/* Waits for a file that is being written. */
void jobs_stop(void);

#endif
