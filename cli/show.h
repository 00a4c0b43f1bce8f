/* show.h - how the commands word what the API returns. Every string is in scope and safe to print.
 */
#ifndef TP_SHOW_H
#define TP_SHOW_H

#include "lib/json.h"

/* A member that is text or a number, on one line; "-" if it is absent. */
const char *show_member(const json_t *object, const char *key);

/* A member that is an amount in dollars; "-" if it is absent. */
const char *show_usd(const json_t *object, const char *key);

/* "1 token" or "4210 tokens". */
char *show_count(int64_t count, const char *noun);

/* From a health report: the model in use, or why the engine is degraded. */
const char *show_model(const json_t *health);

/* Of a mission, a run or a `finished` record: its status, or "degraded" if it failed because the
 * engine is set to call no model. */
const char *show_status(const json_t *work);

/* Of a run or its `started` record: its agent, after its step if it has one. */
const char *show_run(const json_t *run);

/* "slot 2", or "fallback 1" for the one after an agent's own. */
char *show_slot(int64_t number);

/* A mission's runs, tokens and cost. */
char *show_totals(const json_t *mission);

/* What the runs of a mission that did not complete had written, on several lines; or NULL. */
const char *show_partial_work(const json_t *mission);

/* Prints a reply's `warnings` on standard error. */
void show_warnings(const json_t *reply);

/* The command that decides an approval of this type. */
char *show_decide_command(const char *type, const char *id);

#endif
