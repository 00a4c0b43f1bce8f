#include "engine-worker/run/prompt.h"

#include "lib/buf.h"
#include "lib/clock.h"
#include "lib/records.h"
#include "lib/text.h"
#include "lib/tools.h"

#define MOST_PROMPT_BYTES (16 * MIB)

static void add_section(struct buf *prompt, const char *heading, const char *text)
{
    if (!text_blank(text))
        buf_printf(prompt, "\n\n%s%s", heading, text);
}

static json_t *offered_tools(const json_t *brief, bool *delegates)
{
    json_t *names = json_array();

    for (size_t i = 0; i < TOOL_COUNT; i++) {
        if (json_holds(json_get(brief, "skills"), tools[i].name) &&
            (tools[i].in_safe_mode || !json_bool(brief, "safe_mode"))) {
            PUSH(names, tools[i].name);
            *delegates = *delegates || tools[i].place == TOOL_DELEGATES;
        }
    }
    return names;
}

static const char *system_prompt(const json_t *brief, bool delegates)
{
    struct buf prompt = BUF(MOST_PROMPT_BYTES);
    char stamp[CLOCK_STAMP_SIZE];

    buf_printf(&prompt, "You are %s (id %s), %s.", json_str(brief, "name"), json_str(brief, "id"),
               text_or(json_str(brief, "role"), "an agent"));
    add_section(&prompt, "",
                json_bool(brief, "ephemeral")
                    ? "You were recruited for one task. Do it, and answer with what you found."
                    : text_or(json_str(json_get(brief, "slot"), "system_prompt"),
                              json_str(brief, "description")));
    add_section(&prompt, "", json_str(brief, "identity"));
    add_section(&prompt, "Long-term memory:\n", json_str(brief, "memory"));
    buf_printf(&prompt, "\n\nToday is %.10s.", clock_stamp(json_int(brief, "now"), stamp));

    if (delegates && json_bool(brief, "at_depth_limit"))
        buf_puts(&prompt, "\n\nYou are at the end of the chain, and cannot delegate.");
    EACH (agent, json_get(brief, "colleagues"))
        buf_printf(&prompt, "%s\n- %s: %s, %s",
                   agent_index ? "" : "\n\nYou may delegate to:", json_str(agent, "id"),
                   json_str(agent, "name"), json_str(agent, "role"));
    EACH (item, json_get(brief, "findings"))
        buf_printf(&prompt, "%s\n[%s, from %s] %s",
                   item_index ? "" : "\n\nFindings shared in this mission so far:",
                   json_str(item, "topic"), json_str(item, "agent_id"), json_str(item, "finding"));
    return buf_finish(&prompt);
}

static const char *task_message(const json_t *brief)
{
    const json_t *context = json_get(brief, "context");
    struct buf task = BUF(MOST_PROMPT_BYTES);

    buf_puts(&task, text_or(json_str(brief, "task"), ""));
    add_section(&task, "The larger goal: ", json_str(context, "primary_goal"));
    add_section(&task, "Department: ", json_str(context, "department"));
    add_section(&task, "Recent findings:\n", json_str(context, "recent_findings"));
    add_section(&task, "Files to use, in the workspace: ",
                json_join(json_get(context, "context_files"), ", "));
    return buf_finish(&task);
}

json_t *prompt_start(const json_t *brief)
{
    static const char *const sampling[] = {"temperature", "top_p", "top_k", "extra_parameters"};
    const json_t *slot = json_get(brief, "slot");
    json_t *options = json_object();
    bool delegates = false;
    json_t *offered = offered_tools(brief, &delegates);

    for (size_t i = 0; i < COUNT(sampling); i++)
        if (json_get(slot, sampling[i]))
            PUT(options, sampling[i], json_get(slot, sampling[i]));

    json_t *record = record_new(
        RECORD_STARTED,
        OBJECT(KV("role", json_get(brief, "role")), KV("system", system_prompt(brief, delegates)),
               KV("task", task_message(brief)), KV("tools", offered),
               KV("max_turns", json_get(brief, "max_turns")), KV("options", options)));
    if (json_get(brief, "history"))
        PUT(record, "history", json_get(brief, "history"));
    return record;
}
