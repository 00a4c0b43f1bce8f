/* receipts.h - what a mission or a run did, read off the journal and never off a model's words.
 *
 *   files      [{path, action, sha256?, bytes?, observed?, vault?, superseded?}]; see
 *              lib/handled.h. A write is `superseded` once a later call changed that path. Reading
 *              the same bytes again adds no item
 *   commands   [{command, language?, outcome, exit_status?}]: code, and skills' scripts
 *   pages      [{url, outcome, sha256?, bytes?}], or with `query` in place of the url for a search
 *   actions    [{summary, outcome}]: messages, and calls to MCP servers
 *   approvals  [{summary, type, decision, by, reason?, standing?}]
 *   cost_usd, tokens, model_calls, tool_calls
 *   gaps       sentences on what the journal cannot say
 *
 * Each item also has {tool, run_id, agent_id, entry, at}, where `entry` is the id of its record,
 * and `inherited` if a fork took that from an earlier mission. Such records count in no total. An
 * outcome is succeeded, failed, refused, running, or unknown if the call was cut off. */
#ifndef TP_RECEIPTS_H
#define TP_RECEIPTS_H

#include "sql/db.h"

#define MOST_RECEIPT_ITEMS 10000 /* in each list */

/* Of a whole mission if `run` is 0; else of that run and all below it. It takes time in proportion
 * to their journals. In scope. */
json_t *receipt_of(struct db *db, int64_t mission, int64_t run);

/* The ids of the runs that it covers, oldest first. None if the run is not that mission's. */
json_t *receipt_runs(struct db *db, int64_t mission, int64_t top);

/* The files that a receipt shows as left in the workspace: the last write of each path. */
json_t *receipt_deliverables(const json_t *receipt);

#endif
