/* privacy.h - whose work must stay inside the building.
 *
 * Two guards keep the promise. The keeper refuses a private run's call to a cloud provider, and
 * marks its other routes `private`; for those, the worker refuses to connect to a public address.
 */
#ifndef TP_PRIVACY_H
#define TP_PRIVACY_H

#include "sql/db.h"

/* Whether privacy mode is on, or this cluster is private. cluster_id may be NULL. */
bool privacy_applies(struct db *db, const char *cluster_id);

/* True for everything, else the private clusters' ids. It must not be changed. */
const json_t *privacy_extent(struct db *db);

/* After privacy may have been switched on: breaks off the cloud calls that it now forbids, and has
 * the workers ask for its extent, by which they break off tools. */
void privacy_enforce(struct db *db);

#endif
