#include "engine-worker/tools/script.h"

#include <string.h>

#include "engine-worker/tools/code.h"
#include "lib/clock.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "lib/tools.h"

#define ARGUMENTS_VARIABLE "TADPOLE_SKILL_ARGS"
#define MOST_VARIABLE_BYTES (100 * KIB) /* Linux refuses to start a program with 128 KiB in one */

struct script {
    struct child *child;
    bool only_on_input;
};

static void ended(void *context, const struct child_end *end)
{
    struct act *act = context;
    const struct script *script = act->state;
    struct child_end told = *end;

    if (script->only_on_input && end->status != 0)
        told.errs = strf("%s\n[The arguments were too long for " ARGUMENTS_VARIABLE
                         ", and came only on standard input.]",
                         text_or(end->errs, ""));
    code_end_act(act, &told);
}

/* A word that names one of the skill's own files means that file, whatever the workspace holds. */
static json_t *command_of(const json_t *warrant)
{
    json_t *argv = json_array();

    EACH (each, json_get(warrant, "argv")) {
        const char *word = json_string_value(each);
        const char *name = text_starts(word, "./") ? word + 2 : word;

        PUSH(argv,
             json_get(json_get(warrant, "files"), name) ? strf(CHILD_FILES "/%s", name) : word);
    }
    return argv;
}

static void begin(struct act *act)
{
    struct script *script = act->state;
    const json_t *warrant = act->order.warrant;
    const char *arguments = json_text(act->order.arguments);
    struct error err;
    json_t *env = OBJECT(KV("PYTHONUNBUFFERED", "1"), KV("PYTHONDONTWRITEBYTECODE", "1"));

    script->only_on_input = strlen(arguments) > MOST_VARIABLE_BYTES;
    if (!script->only_on_input)
        PUT(env, ARGUMENTS_VARIABLE, arguments);
    script->child = child_start(
        &(struct child_plan){
            .argv = command_of(warrant),
            .env = env,
            .confinement = CONFINE_SANDBOX,
            .network = json_bool(warrant, "outbound"),
            .cluster = json_bool(warrant, "workspace") ? act->order.cluster : NULL,
            .read_only = json_bool(warrant, "read_only"),
            .files = json_get(warrant, "files"),
            .most_ms = setting_int(SET_SANDBOX_SECS) * SECOND,
            .most_output = CODE_MOST_OUTPUT,
            .input = arguments,
            .input_len = strlen(arguments),
            .on_end = ended,
            .context = act,
        },
        &err);
    if (!script->child)
        act_end(act, err.detail, true, OBJECT(KV("refused", json_true())));
}

static void release(struct act *act)
{
    child_free(((struct script *)act->state)->child);
}

static bool may_write(const struct order *order)
{
    return json_bool(order->warrant, "workspace") && !json_bool(order->warrant, "read_only");
}

const struct performer script_performer = {TOOL_SCRIPT, sizeof(struct script), begin, release,
                                           may_write};
