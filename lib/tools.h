/* tools.h - the tools that agents can be given. One row feeds the model's tool list, the check of
 * its arguments, crash recovery and the API. Zero is the cautious value of each policy.
 *
 * The built-in ones are in tool_rows.c. Skills and MCP servers add more (the store's toolbox.h). */
#ifndef TP_TOOLS_H
#define TP_TOOLS_H

#include "lib/fields.h"

enum tool_id {
    TOOL_READ_FILE,
    TOOL_WRITE_FILE,
    TOOL_DELETE_FILE,
    TOOL_LIST_FILES,
    TOOL_GREP_SEARCH,
    TOOL_QUERY_TABLE,
    TOOL_CODE_MAP,
    TOOL_SHARE_FINDING,
    TOOL_ISSUE_ALPHA_DIRECTIVE,
    TOOL_SPAWN_SUBAGENT,
    TOOL_RECRUIT_SPECIALIST,
    TOOL_SEND_MISSION_DIRECTIVE,
    TOOL_PLAN,
    TOOL_READ_OUTPUT,
    TOOL_ASK_OPERATOR,
    TOOL_UPDATE_WORKING_MEMORY,
    TOOL_GET_AGENT_METRICS,
    TOOL_QUERY_FINANCIAL_LOGS,
    TOOL_REMEMBER,
    TOOL_SEARCH_MEMORY,
    TOOL_ARCHIVE_TO_GLOBAL_VAULT,
    TOOL_SEARCH_GLOBAL_VAULT,
    TOOL_SEARCH_MISSION_KNOWLEDGE,
    TOOL_FETCH_URL,
    TOOL_WEB_SEARCH,
    TOOL_CODE_EXECUTE,
    TOOL_EXECUTE_SHELL,
    TOOL_SYNTHESIZE_MICRO_SCRIPT,
    TOOL_REFACTOR_SYNTHESIZED_SKILL,
    TOOL_ARCHIVE_TO_VAULT,
    TOOL_NOTIFY_DISCORD,
    TOOL_SEND_EMAIL,
    TOOL_READ_CODEBASE_FILE,
    TOOL_SCRIPT_BUILDER,
    TOOL_COMPLETE_MISSION,
    TOOL_COUNT
};

/* Who carries a call out. The keeper's tools only change the store, in the transaction that
 * records them, so a crash can neither lose nor repeat them. A run's own tools only read its
 * journal, and are no agent's skill: the run offers them when it must. A worker does file tools on
 * a thread, and whatever waits on a process or the network on its loop, under a warrant. */
enum tool_place { TOOL_IN_WORKER, TOOL_ON_LOOP, TOOL_IN_RUN, TOOL_IN_KEEPER, TOOL_DELEGATES };

/* Where an added tool came from. A guide only hands its instructions to the model. */
#define TOOL_SCRIPT "script"
#define TOOL_GUIDE "guide"
#define TOOL_MCP "mcp"

/* The longest name that every provider takes. */
#define MOST_TOOL_NAME 64

enum approval {
    APPROVAL_ALWAYS,
    APPROVAL_UNLESS_ALLOWED, /* it reaches outside: only a policy of allow covers it */
    APPROVAL_UNLESS_AUTO,    /* a safe tool: AUTO_APPROVE_SAFE_SKILLS covers it */
    APPROVAL_BY_POLICY,      /* it only reads: allowed unless a policy says otherwise */
};

/* What a tool can do that always needs a person, whatever else its row says. */
enum permission { PERMIT_SHELL_EXECUTE = 1, PERMIT_BUDGET_SPEND = 2 };

enum policy { POLICY_NONE, POLICY_ALLOW, POLICY_PROMPT, POLICY_DENY };

struct tool {
    const char *name;
    const char *alias;             /* another name, in calls, skills and policies */
    const char *const *granted_by; /* other skills that bring it; NULL-terminated */
    const char *summary;
    const struct field *params; /* the first is text that sums up a call, for logs */
    enum tool_place place;
    const char *performer; /* on the loop: see the keeper's warrants.h and the worker's act.h */
    enum approval approval;
    unsigned permissions;
    const char *reads; /* if its result depends only on the files at the path in this argument */
    bool runs_code;    /* in the workspace, so it keeps its place among a turn's calls on files */
    bool reads_any;    /* of the workspace's files, so it keeps its place likewise */
    bool repeatable;   /* may simply run again after a crash */
    bool searches_memory; /* the keeper begins it, and its result comes by mail */
    bool in_safe_mode;    /* is offered in a task with safe_mode */

    /* An added tool has these, and no params. */
    const char *source;
    const char *schema;       /* JSON Schema, as text */
    const json_t *definition; /* whatever its source needs to carry it out */
};

extern const struct tool tools[TOOL_COUNT];

/* The agent that issue_alpha_directive goes to. */
#define ALPHA_AGENT_ID "2"

/* A built-in tool, by its name or alias; NULL if there is none. */
const struct tool *tool_find(const char *name);

bool tool_name_is_valid(const char *name);

/* An added tool, in scope, borrowing from its row: {name, description, parameters, source,
 * definition, approval, repeatable, in_safe_mode}. `approval` is "by_policy", "unless_auto" or
 * "unless_allowed"; anything else always asks. */
struct tool *tool_from_row(const json_t *row);

/* {name, description, parameters}, as a model is told of it. */
json_t *tool_declaration(const struct tool *tool);

/* The arguments as the tool gets them. On failure: NULL, and err names the one at fault. */
json_t *tool_check(const struct tool *tool, const json_t *arguments, struct error *err);

/* Text that sums up a call, for logs; in scope. */
const char *tool_subject(const struct tool *tool, const json_t *arguments);

/* Whether a skill is this MCP tool's name, or ends in '*' and begins as it does. */
bool tool_pattern_covers(const char *skill, const char *name);

/* Whether these skills bring the tool. */
bool tool_is_granted(const struct tool *tool, const json_t *skills);

bool tool_always_asks(const struct tool *tool);

/* Why a person must approve a call that no policy denies; NULL if nobody need. */
const char *tool_why_ask(const struct tool *tool, enum policy policy, bool auto_approve,
                         bool agent_requires_oversight);

/* TOOL_COUNT for an added tool. */
static inline enum tool_id tool_id(const struct tool *tool)
{
    return tool->params ? (enum tool_id)(tool - tools) : TOOL_COUNT;
}

#endif
