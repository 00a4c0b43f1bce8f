/* offline.h - for commands that work on the data folder itself, whether or not an engine runs. */
#ifndef TP_OFFLINE_H
#define TP_OFFLINE_H

#include "sql/db.h"

/* Root takes the part of whoever owns the data folder, so that the engine can use what it makes,
 * and can then be itself again. For anybody else these do nothing. */
MUST_USE bool offline_act_as_owner(struct error *err);
MUST_USE bool offline_act_as_self(struct error *err);

/* Acts as the owner, enters the data folder and opens its database. On failure: NULL. */
struct db *offline_open(struct error *err);

/* Such as "1.5 MB", in scope. */
const char *offline_size(int64_t bytes);

#endif
