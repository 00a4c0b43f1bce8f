#include "engine-worker/tools/code.h"

#include <signal.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/settings.h"
#include "lib/text.h"

#define SIGNALLED 128

/* The workspace's modules can be imported, but cannot stand in for Python's own. */
#define PYTHON_SETUP "import sys\nsys.path.append('" WARDEN_WORKSPACE "')\n"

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
    json_t *more = OBJECT(KV("exit_status", end->status));

    if (json_bool(act->order.warrant, "outbound"))
        PUT(more, "untrusted", json_true());
    if (end->never_ran)
        act_end(act, strf("%s%s", end->stopped, section("stderr", end->errs)), true,
                OBJECT(KV("refused", json_true())));
    else if (!failed && !text_blank(end->out) && text_blank(end->errs))
        act_end(act, end->out, false, more);
    else
        act_end(
            act,
            strf("%s%s%s", verdict(end), section("stdout", end->out), section("stderr", end->errs)),
            failed, more);
}

static void on_end(void *context, const struct child_end *end)
{
    code_end_act(context, end);
}

static json_t *command(const char *program, const char *argument)
{
    json_t *argv = json_array();

    PUSH(argv, program);
    PUSH(argv, argument);
    return argv;
}

static void plan_shell(struct child_plan *plan, const char *code)
{
    plan->argv = command("bash", CHILD_FILES "/main.sh");
    plan->files = OBJECT(KV("main.sh", code));
}

/* Unbuffered, what it printed is seen even if it is then stopped. */
static void plan_python(struct child_plan *plan, const char *code)
{
    plan->argv = command("python3", CHILD_FILES "/main.py");
    plan->files = OBJECT(KV("main.py", code), KV("sitecustomize.py", PYTHON_SETUP));
    plan->env = OBJECT(KV("PYTHONPATH", CHILD_FILES), KV("PYTHONUNBUFFERED", "1"),
                       KV("PYTHONDONTWRITEBYTECODE", "1"));
}

/* Read from standard input, a program looks for modules from the working folder. Older versions
 * have to be told which of the two kinds it is. */
static void plan_node(struct child_plan *plan, const char *code)
{
    bool is_script = strstr(code, "require(") && !strstr(code, "createRequire");
    bool imports = strstr(strf("\n%s", code), "\nimport ") && !is_script;

    plan->argv = command("node", imports ? "--input-type=module" : "-");
    plan->input = code;
    plan->input_len = strlen(code);
}

static void begin(struct act *act)
{
    const json_t *arguments = act->order.arguments;
    const char *language = json_str(arguments, "language");
    const char *code = text_or(json_str(arguments, "code"), json_str(arguments, "command"));
    struct state *state = act->state;
    struct error err;
    struct child_plan plan = {.cluster = act->order.cluster,
                              .most_ms = setting_int(SET_SANDBOX_SECS) * SECOND,
                              .most_output = CODE_MOST_OUTPUT,
                              .on_end = on_end,
                              .context = act};

    if (text_is(language, "python"))
        plan_python(&plan, code);
    else if (text_is(language, "node"))
        plan_node(&plan, code);
    else
        plan_shell(&plan, code);
    state->child = child_start(&plan, &err);
    if (!state->child)
        act_fail(act, err.detail);
}

static void release(struct act *act)
{
    const struct state *state = act->state;

    child_free(state->child);
}

static bool may_write(UNUSED const struct order *order)
{
    return true;
}

const struct performer code_performer = {"code", sizeof(struct state), begin, release, may_write};
