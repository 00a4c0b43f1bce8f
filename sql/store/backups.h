/* backups.h - the data folder as one archive (lib/tarball.h), made while the engine runs.
 *
 *   manifest -> audit.head -> tadpole.db -> the other files
 *
 * They are taken in that order. So the log holds every entry that the head covers, and no file is
 * older than the journal says. Whatever the folder holds is taken unless it is known not to matter,
 * so a new kind of key needs nothing here.
 *
 * The manifest is {format, version, schema, whole, created_at, audit_key}. Unless `whole`, the
 * archive has only what a migration could spoil: the database, its head and the keys. */
#ifndef TP_BACKUPS_H
#define TP_BACKUPS_H

#include "sql/db.h"

#define BACKUP_FORMAT 1
#define BACKUP_NAME_START "tadpole-backup-"

/* Names that start so, in the top two levels, belong to backups and restores and not to the data.
 */
#define BACKUP_OWN ".tadpole-"
#define BACKUP_MANIFEST BACKUP_OWN "backup.json"

/* Whether a name at the top of the data folder is neither backed up nor replaced by a restore. */
bool backup_leaves_alone(const char *name);

/* Writes to fd, which is borrowed and not synced. Returns the manifest with {files, bytes, flawed,
 * flaws[]}; see lib/packing.h. On failure: NULL. */
json_t *backup_write(struct db *db, int fd, const char *name, bool whole, struct error *err);

/* db_migrate, with a backup first if there is anything to migrate. Without that, nothing changes.
 */
MUST_USE bool backup_and_migrate(struct db *db, struct error *err);

#endif
