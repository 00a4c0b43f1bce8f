/* exposure.h - which missions have read what strangers wrote.
 *
 * A mission's runs pass text to each other, and a follow-up is given the earlier answers. So one
 * untrusted record exposes all of its conversation from then on. */
#ifndef TP_EXPOSURE_H
#define TP_EXPOSURE_H

#include "sql/db.h"

/* It has a record that is marked `untrusted` or holds wrapped text, or it carries on the work of a
 * mission that has. */
void mission_expose(struct db *db, int64_t number);

bool mission_is_exposed(struct db *db, int64_t number);

#endif
