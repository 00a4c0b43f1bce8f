#include "engine-worker/tools/actions.h"

static action_fn *const actions[TOOL_COUNT] = {
    [TOOL_READ_FILE] = action_read_file,     [TOOL_WRITE_FILE] = action_write_file,
    [TOOL_DELETE_FILE] = action_delete_file, [TOOL_LIST_FILES] = action_list_files,
    [TOOL_GREP_SEARCH] = action_grep_search, [TOOL_READ_CODEBASE_FILE] = action_read_codebase_file,
};

action_fn *action_for(const struct tool *tool)
{
    enum tool_id id = tool_id(tool);

    return tool->place == TOOL_IN_WORKER && id < TOOL_COUNT ? actions[id] : NULL;
}
