/* probe.h - asks one service whether it is well, in the way that its clients would. */
#ifndef TP_PROBE_H
#define TP_PROBE_H

#include "supervisor/services.h"

/* Takes a few seconds at most. Moves into the data folder, if there is one. */
MUST_USE bool probe_service(const struct service *service, struct error *err);

/* What the ids of this host's workers begin with, in scope. */
const char *probe_worker_name(void);

#endif
