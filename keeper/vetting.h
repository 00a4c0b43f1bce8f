/* vetting.h - the keeper's part in hooks. Workers run them; the journal says what came of that.
 *
 *   1. While there are pre-tool hooks, a call starts only if the latest that its journal says of it
 *      is that every one of them passed these very arguments.
 *   2. So a pass is forgotten when the call starts, a person is asked, or the lease is lost.
 *   3. Post-tool hooks follow each call whose tool_start says `post_hooks`. */
#ifndef TP_VETTING_H
#define TP_VETTING_H

#include "sql/store/approvals.h"

enum verdict { VETTING_PASSED, VETTING_DUE, VETTING_VETOED };

/* Changes nothing. For a veto, *veto says why, in scope. Ignores the question's type and why. */
enum verdict vetting_verdict(struct db *db, const struct run *run, const struct question *call,
                             const char **veto);

/* Each journals a hook_start: in place of a tool_start, and for a worker's intent. */
void vetting_begin(struct db *db, const struct run *run, const struct question *call);
void vetting_follow_up(struct db *db, const struct run *run, const json_t *intent);

/* The warrant for a hook_start: {performer, stage, hooks, private, outbound}. */
json_t *vetting_warrant(struct db *db, const struct run *run, const json_t *record);

#endif
