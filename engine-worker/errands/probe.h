/* probe.h - lists an Ollama's models for the keeper's discovery. It has no row and no lease. */
#ifndef TP_PROBE_H
#define TP_PROBE_H

#include "lib/json.h"

/* Answers the keeper's "probe" message, later, with a "models" message. */
void probe_start(const json_t *message);

/* Call before egress_free. */
void probes_free(void);

#endif
