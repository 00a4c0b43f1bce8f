/* erasing.h - erases missions that have passed the retention period, and scrubs after any erasure
 * (sql/store/erasures.h). It works in short transactions of its own, between turns. */
#ifndef TP_KEEPER_ERASING_H
#define TP_KEEPER_ERASING_H

#include "keeper/keeper.h"

/* A handler of messages: looks for work, at the cost of one statement. */
void erasing_heed(struct keeper *keeper, const json_t *message);

void erasing_stop(void);

#endif
