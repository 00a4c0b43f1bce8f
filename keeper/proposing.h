/* proposing.h - how a run comes to make a proposal; see the store's proposals.h. */
#ifndef TP_PROPOSING_H
#define TP_PROPOSING_H

#include "keeper/store_tools.h"

store_tool_fn propose_script, propose_change;

/* For a helper that has completed its task. Each role is proposed once, while there is room. */
void propose_specialist(struct db *db, const struct run *run);

#endif
