#include "sql/store/procedures.h"

#include <string.h>

#include "lib/procedure.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/plans.h"
#include "sql/store/workflows.h"

#define MOST_ASSIGNED 10

static const char *bare(const char *name)
{
    if (text_starts(name, WORKFLOWS_FOLDER "/"))
        name += strlen(WORKFLOWS_FOLDER "/");
    return text_ends(name, ".md") ? text_copy(name, strlen(name) - strlen(".md")) : name;
}

json_t *procedure_named(const char *name, struct error *err)
{
    const char *text = workflow_read(bare(name), err);

    return text ? procedure_parse(text, err) : NULL;
}

static json_t *names_for(const json_t *agent, const json_t *options)
{
    const char *own = text_or(json_str(options, "workflow"), NULL);
    json_t *names = json_object();

    if (own && !text_is(own, NO_PROCEDURE))
        PUT(names, own, bare(own));
    EACH (name, own ? NULL : json_get(json_get(agent, "config"), "workflows"))
        PUT(names, bare(json_string_value(name)), bare(json_string_value(name)));
    EACH (name, own ? NULL : json_get(agent_slot(agent), "workflows"))
        PUT(names, bare(json_string_value(name)), bare(json_string_value(name)));
    return json_values(names);
}

static json_t *step_for(const json_t *found, size_t number, size_t count, const char *message)
{
    json_t *needs = json_array();

    if (number > 1)
        PUSH(needs, strf("%zu", number - 1));
    return OBJECT(KV("id", strf("%zu", number)), KV("title", json_get(found, "title")),
                  KV("depends_on", needs),
                  KV("task", strf("%s\n\nYou are doing this by a procedure, a step at a time. Do "
                                  "only step %zu of %zu now. %s\n\n%s",
                                  message, number, count,
                                  number == count ? "It is the last, so your reply is the result."
                                                  : "Reply with what it produced.",
                                  json_str(found, "text"))));
}

json_t *procedures_for(const json_t *agent, const json_t *options, const char *message,
                       json_t *notices)
{
    json_t *followed = json_array();
    json_t *contexts = json_array();
    json_t *found = json_array();
    json_t *steps = json_array();

    EACH (name, names_for(agent, options)) {
        struct error err = {.detail = "An agent follows at most ten."};
        const json_t *procedure = json_array_size(followed) < MOST_ASSIGNED
                                      ? procedure_named(json_string_value(name), &err)
                                      : NULL;

        if (!procedure) {
            PUSH(notices, strf("The workflow \"%s\" is not followed. %s",
                               text_clip(json_string_value(name), 200), err.detail));
            continue;
        }
        PUSH(followed, name);
        if (!text_blank(json_str(procedure, "context")))
            PUSH(contexts, strf("About the procedure \"%s\":\n%s", json_string_value(name),
                                json_str(procedure, "context")));
        EACH (step, json_get(procedure, "steps"))
            PUSH(found, step);
    }
    EACH (step, found)
        PUSH(steps, step_for(step, step_index + 1, json_array_size(found), message));
    if (json_array_size(steps) == 0)
        return NULL;
    return OBJECT(KV("kind", PLAN_PROCEDURE), KV("name", json_join(followed, ", ")),
                  KV("context", json_join(contexts, "\n\n")), KV("steps", steps));
}
