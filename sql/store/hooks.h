/* hooks.h - every hook: those saved through the API, which run in the sandbox, and the files in the
 * data folder, which run on the host and which the API only lists. See lib/hooks.h.
 *
 * A hook reads as {name, hook_type, source, active, description, category, content}. `source` is
 * "api" or "file". A file has a `path` within the data folder, and an `error` if it cannot run. */
#ifndef TP_STORE_HOOKS_H
#define TP_STORE_HOOKS_H

#include "lib/fields.h"
#include "lib/hooks.h"
#include "sql/db.h"

/* What hook_save takes: for a route's body. */
extern const struct field hook_fields[];

/* A hook as it would be saved, or NULL if it would not be. It need not have been checked. */
json_t *hook_check(const json_t *given, struct error *err);

/* Checks it, then creates or replaces it. */
MUST_USE bool hook_save(struct db *db, const json_t *given, struct error *err);

/* Fails with ERR_NOT_FOUND, or with ERR_CONFLICT for a file. */
MUST_USE bool hook_delete(struct db *db, const char *name, struct error *err);

/* All of them, by stage and then in the order that they run. */
json_t *hooks_list(struct db *db);

/* Those that run at a stage, in order: {name, content} or {name, path}. A folder that cannot be
 * read is one, with an `error`. It asks the store nothing while no hook is saved there. */
json_t *hooks_active(struct db *db, const char *stage);

/* The last two of a run's records that bear on whether a call is vetted, the latest first. */
json_t *hooks_latest_records(struct db *db, int64_t run, int64_t call);

#endif
