/* backup_history.h - what a database knows of its own backups (backups.h) and restores. */
#ifndef TP_BACKUP_HISTORY_H
#define TP_BACKUP_HISTORY_H

#include "sql/db.h"

/* Notes a finished one, in the audit log too; and reads the latest: {created_at, files, bytes,
 * flawed}, or NULL. */
void backup_note(struct db *db, const json_t *made);
json_t *backup_latest(struct db *db);

/* The paths of the backups in the data folder, and of what restores moved aside there, that are no
 * older than a mission. */
json_t *backups_that_may_hold(struct db *db, int64_t mission);

/* A restored database may be of any age, so it is only marked. The first start, having migrated it,
 * audits the restore, and cancels what was unfinished if that was asked. */
void backup_mark_restored(struct db *db, const json_t *manifest, bool cancel);
void backup_settle_restored(struct db *db);

/* How many missions have not ended, in a database of any age. */
int64_t backup_unfinished(struct db *db);

#endif
