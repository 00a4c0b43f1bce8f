/* staging.h - replaces what the data folder holds, with no moment at which anything is lost.
 *
 *   unpack beside it -> (the caller checks) -> mark -> move the old aside -> move in -> unmark
 *
 * No engine starts while the mark is there, and doing it all again mends an interruption. Files
 * only ever move within a **home**: the data folder, or a folder in it that is a mount or a link.
 * All this is done in the data folder, which the caller has claimed. */
#ifndef TP_STAGING_H
#define TP_STAGING_H

#include "lib/json.h"
#include "lib/tarball.h"
#include "sql/store/backups.h"

/* In each home. The database and the keys are unpacked into the data folder's. */
#define STAGING_FOLDER BACKUP_OWN "unpacking"

/* Whether the folder is an engine's already. */
bool staging_finds_engine(void);

/* Unpacks the rest of an archive. Unless `whole`, only what is at its top. Afterwards, whatever
 * happens, call staging_clear. */
MUST_USE bool staging_unpack(struct tarball *ball, bool whole, struct error *err);

/* Returns the folders that now hold what was replaced. With `everything`, that includes what the
 * archive has no successor for. Unless `replace`, nothing may be in the way. On failure: NULL. */
json_t *staging_swap(bool everything, bool replace, struct error *err);

void staging_clear(void);

#endif
