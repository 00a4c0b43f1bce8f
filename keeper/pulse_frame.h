/* pulse_frame.h - the swarm as one MessagePack map; docs/events.md gives its members.
 *
 * It is written ten times a second inside the keeper's loop, so it goes straight to bytes. */
#ifndef TP_PULSE_FRAME_H
#define TP_PULSE_FRAME_H

#include "keeper/keeper.h"
#include "lib/buf.h"
#include "sql/store/swarm.h"

/* Call inside a transaction. `degraded` is whether idle agents lack a model. */
void pulse_frame(const struct keeper *keeper, const struct swarm *swarm, bool degraded,
                 struct buf *out);

#endif
