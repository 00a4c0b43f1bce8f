#include "engine-worker/tools/code.h"

#include <signal.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/settings.h"
#include "lib/text.h"

#define SIGNALLED 128

/* Each is told to look for modules in the workspace, as if the script were there. */
static const struct language {
    const char *name, *program, *file, *variable, *value;
} languages[] = {
    {"shell", "bash", "main.sh", "TERM", "dumb"},
    {"python", "python3", "main.py", "PYTHONPATH", "."},
    {"node", "node", "main.js", "NODE_PATH", "node_modules:."},
};

struct state {
    struct child *child;
};

static const char *section(const char *title, const char *text)
{
    return text_blank(text) ? "" : strf("\n\n%s:\n%s", title, text);
}

static const char *verdict(const struct child_end *end)
{
    if (end->stopped)
        return end->stopped;
    if (end->status == SIGNALLED + SIGXFSZ)
        return strf("It was stopped for writing a file of more than %d MB (SANDBOX_FILE_MB).",
                    (int)setting_int(SET_SANDBOX_FILE_MB));
    return strf("It exited with status %d.", end->status);
}

void code_end_act(struct act *act, const struct child_end *end)
{
    bool failed = end->stopped || end->status != 0;

    if (end->never_ran)
        act_end(act, strf("%s%s", end->stopped, section("stderr", end->errs)), true,
                OBJECT(KV("refused", json_true())));
    else if (!failed && !text_blank(end->out) && text_blank(end->errs))
        act_succeed(act, end->out);
    else
        act_end(
            act,
            strf("%s%s%s", verdict(end), section("stdout", end->out), section("stderr", end->errs)),
            failed, NULL);
}

static void on_end(void *context, const struct child_end *end)
{
    code_end_act(context, end);
}

static const struct language *language_named(const char *name)
{
    for (size_t i = 0; i < COUNT(languages); i++)
        if (text_is(languages[i].name, name))
            return &languages[i];
    return &languages[0];
}

static void begin(struct act *act)
{
    const json_t *arguments = act->order.arguments;
    const struct language *language = language_named(json_str(arguments, "language"));
    const char *code = text_or(json_str(arguments, "code"), json_str(arguments, "command"));
    struct state *state = act->state;
    struct error err;
    json_t *argv = json_array();

    PUSH(argv, language->program);
    PUSH(argv, strf(CHILD_FILES "/%s", language->file));
    /* Unbuffered, what Python printed is seen even if it is then stopped. */
    struct child_plan plan = {
        .argv = argv,
        .env = OBJECT(KV(language->variable, language->value), KV("PYTHONUNBUFFERED", "1"),
                      KV("PYTHONDONTWRITEBYTECODE", "1")),
        .cluster = act->order.cluster,
        .files = OBJECT(KV(language->file, text_or(code, ""))),
        .most_ms = setting_int(SET_SANDBOX_SECS) * SECOND,
        .most_output = CODE_MOST_OUTPUT,
        .on_end = on_end,
        .context = act,
    };
    state->child = child_start(&plan, &err);
    if (!state->child)
        act_fail(act, err.detail);
}

static void release(struct act *act)
{
    const struct state *state = act->state;

    child_free(state->child);
}

const struct performer code_performer = {"code", sizeof(struct state), begin, release};
