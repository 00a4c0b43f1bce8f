/* probe.h - asks an Ollama which chat models it has, and what each can do. */
#ifndef TP_PROBE_H
#define TP_PROBE_H

#include "lib/bus.h"

/* Answers the keeper's "probe" message, later, with a "models" message. */
void probe_start(struct bus *bus, const json_t *message);

/* Call after egress_free. */
void probes_free(void);

#endif
