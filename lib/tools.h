/* tools.h - the tools that agents can be given. One row feeds the model's tool list, the check of
 * its arguments, crash recovery and the API. Zero is the cautious value of each policy. */
#ifndef TP_TOOLS_H
#define TP_TOOLS_H

#include "lib/fields.h"

enum tool_id {
    TOOL_READ_FILE,
    TOOL_WRITE_FILE,
    TOOL_LIST_FILES,
    TOOL_GREP_SEARCH,
    TOOL_SHARE_FINDING,
    TOOL_ISSUE_ALPHA_DIRECTIVE,
    TOOL_SPAWN_SUBAGENT,
    TOOL_RECRUIT_SPECIALIST,
    TOOL_COUNT
};

/* Who carries a call out. The keeper's tools only change the store, in the transaction that
 * records them, so a crash can neither lose nor repeat them. */
enum tool_place { TOOL_IN_WORKER, TOOL_IN_KEEPER, TOOL_DELEGATES };

struct tool {
    const char *name;
    const char *summary;
    const struct field *params;
    enum tool_place place;
    bool repeatable;   /* may simply run again after a crash */
    bool in_safe_mode; /* is offered in a task with safe_mode */
};

extern const struct tool tools[TOOL_COUNT];

/* The agent that issue_alpha_directive goes to. */
#define ALPHA_AGENT_ID "2"

/* NULL if there is no such tool. */
const struct tool *tool_find(const char *name);

static inline enum tool_id tool_id(const struct tool *tool)
{
    return (enum tool_id)(tool - tools);
}

#endif
