/* recordings.h - audio on its way to a worker, which may be on another host. It is stored in parts
 * that fit a message, and deleted by whatever transaction ends its errand. */
#ifndef TP_RECORDINGS_H
#define TP_RECORDINGS_H

#include "sql/db.h"

int64_t recording_parts(size_t len);
void recording_save(struct db *db, const char *errand, const char *bytes, size_t len);

/* In base64. NULL if there is none. */
const char *recording_part(struct db *db, const char *errand, int64_t part);

#endif
