/* survey.h - finds the files that code changed, by looking at its workspace before and after.
 *
 * Both steps are work for an aside, since they wait for the disk. */
#ifndef TP_SURVEY_H
#define TP_SURVEY_H

#include "engine-worker/tools/aside.h"

/* Takes {cluster}, and gives what survey_after takes. */
aside_fn survey_before;

/* Gives members for the call's record: `files` (lib/handled.h), and `files_unknown` if there may
 * be more than those. */
aside_fn survey_after;

#endif
