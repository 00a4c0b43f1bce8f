/* governance.h - the rules that an operator can change while the engine runs: some of the settings,
 * and a policy for each tool. The keeper reads them at every intent, so they bind running missions.
 */
#ifndef TP_GOVERNANCE_H
#define TP_GOVERNANCE_H

#include "lib/settings.h"
#include "lib/tools.h"
#include "sql/db.h"

/* As setting_int, with the operator's change applied. Use it for every setting that the API can
 * change. PRIVACY_MODE=true in the settings cannot be switched off this way. */
int64_t governed(struct db *db, enum setting_id id);

/* Whether so many of `what` fit a limit. If not, ERR_CONFLICT tells a model so. */
MUST_USE bool governed_within(struct db *db, enum setting_id limit, int64_t wanted,
                              const char *what, struct error *err);

/* The value must be within the setting's range. Fails only for that PRIVACY_MODE. */
MUST_USE bool govern(struct db *db, enum setting_id id, int64_t value, struct error *err);

/* At start: forgets the changes to settings whose configured value has since been edited. */
void governance_refresh(struct db *db);

/* The name whose policy binds an MCP tool: its own, else the longest pattern that covers it. */
const char *policy_name_for_mcp(struct db *db, const char *tool_name);

/* A tool's policy: the operator's, else the tool's own; POLICY_NONE if it has neither. */
enum policy policy_of(struct db *db, const struct tool *tool);

/* `mode` is "allow", "deny", "prompt", or "default" to remove the operator's. A name that is no
 * tool is stored for when it is. Allowing a tool that always needs a person is refused. */
MUST_USE bool policy_set(struct db *db, const char *tool_name, const char *mode, struct error *err);

/* Every tool, each MCP server's pattern, and every other name with a policy:
 * [{tool_name, mode, is_default, always_asks}].
 * `mode` is what happens now. */
json_t *policies_list(struct db *db);

#endif
