/* export.h - sends spans to an OpenTelemetry collector, if one is set.
 *
 * The journal is the queue: a place in it is stored, and one errand at a time carries the stretch
 * after that place. So an outage or a restart loses no span, though one may arrive twice. Private
 * work goes only to a collector on the local network, and is otherwise passed over for good. */
#ifndef TP_KEEPER_EXPORT_H
#define TP_KEEPER_EXPORT_H

#include "keeper/errands.h"

extern const struct errand_rules export_rules;

/* Before the first turn. Export begins with what happens after it is switched on. */
void export_start(struct db *db);

/* During a turn, before the errands. */
void export_step(struct db *db);

#endif
