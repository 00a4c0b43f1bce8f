/* agent_file.h - loads the data folder's agents.json, as if each entry had been sent to the API.
 *
 * An id is loaded once, so an agent that is later edited or deleted stays so. An entry whose id is
 * taken changes that agent only if no mission has run yet: that is how it replaces a default one.
 * What cannot be loaded is logged, and tried again at the next start. */
#ifndef TP_AGENT_FILE_H
#define TP_AGENT_FILE_H

#include "fcgi/bus.h"
#include "sql/db.h"

/* Before any request is served. It borrows both connections. */
void agent_file_load(struct db *db, struct bus_link *bus);

#endif
