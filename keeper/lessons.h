/* lessons.h - debriefs' and lessons' part in a turn; see sql/store/debriefs.h and lesson_file.h.
 * With nothing to do it costs one statement, and a look at the file's date once a second. */
#ifndef TP_KEEPER_LESSONS_H
#define TP_KEEPER_LESSONS_H

#include "keeper/keeper.h"

/* During a turn, before runs are leased. */
void lessons_step(struct keeper *keeper);

/* After that transaction: tells watchers, and asks for a turn if there may be more to do. */
void lessons_follow_up(struct keeper *keeper, bool committed);

#endif
