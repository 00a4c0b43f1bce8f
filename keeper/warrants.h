/* warrants.h - what a worker needs to carry out a tool on its loop: addresses, limits, a script,
 * sealed secrets. Workers cannot read the store, so the keeper hands this over with the call's
 * tool_start. It is never journalled.
 *
 *   {performer, private, outbound?, host?, secrets?, ...the performer's own} or {error}
 *
 * `outbound` says that the call may reach the network. It then gets an egress entry, for `host` or
 * else that of its "url" argument, and is broken off if privacy is switched on meanwhile. */
#ifndef TP_WARRANTS_H
#define TP_WARRANTS_H

#include "lib/tools.h"
#include "sql/store/runs.h"

/* On failure: NULL, and err tells the model why the tool cannot be used now. The gate asks before
 * it troubles a person. A refusal for privacy is audited. */
json_t *warrant_for(struct db *db, const struct run *run, const struct tool *tool,
                    struct error *err);

/* Notes an outbound call's start in the audit log. */
void warrant_audit(struct db *db, const struct run *run, const struct tool *tool,
                   const json_t *arguments, const json_t *warrant);

/* Gives each record that starts such a tool, hooks or a check its "warrant", from `first` on. */
void warrants_attach(struct db *db, const struct run *run, json_t *records, int64_t first);

/* A performer's part: it adds to a warrant that has `performer` and `private`. It only reads, and
 * may be asked more than once for a call. Fail with ERR_FORBIDDEN only for privacy, having set
 * `host`, and with ERR_CONFLICT for what the operator must set up. Each has a row in warrants.c; a
 * performer that needs nothing needs none. */
typedef bool warrant_fn(struct db *db, const struct run *run, const struct tool *tool,
                        json_t *warrant, struct error *err);

#endif
