/* approvals.h - questions that only a person may answer.
 *
 *     type               asks                                   decisions
 *     tool_call          may this call run?                     approved, rejected
 *     unknown_outcome    it may or may not have run: what now?  retry, skip, fail
 *     question           whatever ask_operator was given        answered, rejected
 *     template_install   may this template have what it asks?   approved, rejected
 *
 * Each may instead become `expired`, or `cancelled` with its run. An install has no run, so its
 * mission and agent are null.
 *
 *   1. A question is decided once, in the transaction that mails the decision to its run.
 *   2. A yes covers one start of one call, with exactly the arguments stored here.
 *   3. An answer is kept as the `reason`, and is mailed as the call's result.
 *
 * An approval reads as {id, type, mission_id, cluster_id, run_id, agent_id, agent_name, department,
 * tool, arguments, why, decision, decided_by, decided_at, reason, created_at, expires_at}. */
#ifndef TP_APPROVALS_H
#define TP_APPROVALS_H

#include "lib/tools.h"
#include "sql/store/runs.h"

#define APPROVAL_TOOL_CALL "tool_call"
#define APPROVAL_UNKNOWN_OUTCOME "unknown_outcome"
#define APPROVAL_QUESTION "question"
#define APPROVAL_INSTALL "template_install"

struct question {
    const char *type;
    const struct tool *tool;
    int64_t call;
    const json_t *arguments;
    const char *why;
};

/* Stores the question, and journals that the run has asked it. */
void approval_ask(struct db *db, const struct run *run, const struct question *question);

/* Stores the question whether to install what a preview shows, and returns its id. Whoever approves
 * it must install it in that transaction. */
const char *approval_ask_install(struct db *db, const json_t *preview, const char *why);

/* Whether this id is a yes to this very call that has not been spent; it then is. A repeatable
 * tool's may be spent again, after a crash. Ignores the question's type and why. */
MUST_USE bool approval_spend(struct db *db, const struct run *run, const char *id,
                             const struct question *question);

/* The same, but it is left unspent. */
bool approval_holds(struct db *db, const struct run *run, const char *id,
                    const struct question *question);

/* `decision` is one of the type's own; for an unknown outcome, approved means retry and rejected
 * means skip. reason, which may be NULL, reaches the model. Fails with ERR_NOT_FOUND, saying which,
 * if it is unknown, decided or past its time. */
MUST_USE bool approval_decide(struct db *db, const char *id, const char *decision, const char *by,
                              const char *reason, struct error *err);

/* Approves a tool call, and grants a standing approval (standing.h), which also approves the
 * mission's other pending calls of that tool. Returns the ids of all that it approved.
 * On failure, as for approval_decide or if it is of another type: NULL. */
json_t *approval_extend(struct db *db, const char *id, const char *by, const char *reason,
                        struct error *err);

/* Returns the ids of those that have no run, and so no journal to tell of it. */
json_t *approvals_expire_due(struct db *db);

/* A run's; or for 0, those that have none. */
void approvals_cancel(struct db *db, int64_t run);

/* NULL if there is none. */
json_t *approval_get(struct db *db, const char *id);

/* The pending ones, oldest first; or the ledger of the rest, latest decision first. */
json_t *approvals_list(struct db *db, bool pending, int64_t offset, int64_t most);
int64_t approvals_count(struct db *db, bool pending);

/* An approval as the API and its events show it: the 1.x members added, and the arguments moved to
 * tool_call.params. */
json_t *approval_entry(const json_t *approval);

#endif
