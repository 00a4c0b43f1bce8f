/* tools.h - the tools that agents can be given. One row feeds the model's tool list, the check of
 * its arguments, crash recovery and the API. Zero is the cautious value of each policy. */
#ifndef TP_TOOLS_H
#define TP_TOOLS_H

#include "lib/fields.h"

enum tool_id {
    TOOL_READ_FILE,
    TOOL_WRITE_FILE,
    TOOL_DELETE_FILE,
    TOOL_LIST_FILES,
    TOOL_GREP_SEARCH,
    TOOL_SHARE_FINDING,
    TOOL_ISSUE_ALPHA_DIRECTIVE,
    TOOL_SPAWN_SUBAGENT,
    TOOL_RECRUIT_SPECIALIST,
    TOOL_READ_OUTPUT,
    TOOL_COUNT
};

/* Who carries a call out. The keeper's tools only change the store, in the transaction that
 * records them, so a crash can neither lose nor repeat them. A run's own tools only read its
 * journal, and are no agent's skill: the run offers them when it must. */
enum tool_place { TOOL_IN_WORKER, TOOL_IN_RUN, TOOL_IN_KEEPER, TOOL_DELEGATES };

enum approval {
    APPROVAL_ALWAYS,
    APPROVAL_UNLESS_AUTO, /* a safe tool: AUTO_APPROVE_SAFE_SKILLS covers it */
    APPROVAL_BY_POLICY,   /* it only reads: allowed unless a policy says otherwise */
};

/* What a tool can do that always needs a person, whatever else its row says. */
enum permission { PERMIT_SHELL_EXECUTE = 1, PERMIT_BUDGET_SPEND = 2 };

enum policy { POLICY_NONE, POLICY_ALLOW, POLICY_PROMPT, POLICY_DENY };

struct tool {
    const char *name;
    const char *summary;
    const struct field *params; /* the first is text that sums up a call, for logs */
    enum tool_place place;
    enum approval approval;
    unsigned permissions;
    const char *reads; /* if its result depends only on the files at the path in this argument */
    bool repeatable;   /* may simply run again after a crash */
    bool in_safe_mode; /* is offered in a task with safe_mode */
};

extern const struct tool tools[TOOL_COUNT];

/* The agent that issue_alpha_directive goes to. */
#define ALPHA_AGENT_ID "2"

/* NULL if there is no such tool. */
const struct tool *tool_find(const char *name);

/* {name, description, parameters}, as a model is told of it. */
json_t *tool_declaration(const struct tool *tool);

bool tool_always_asks(const struct tool *tool);

/* Why a person must approve a call that no policy denies; NULL if nobody need. */
const char *tool_why_ask(const struct tool *tool, enum policy policy, bool auto_approve,
                         bool agent_requires_oversight);

static inline enum tool_id tool_id(const struct tool *tool)
{
    return (enum tool_id)(tool - tools);
}

#endif
