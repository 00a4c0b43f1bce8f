#include "engine-worker/tools/check.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine-worker/sandbox/child.h"
#include "engine-worker/tools/aside.h"
#include "lib/clock.h"
#include "lib/expect.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "lib/verdicts.h"
#include "lib/workspace.h"

#define MOST_SEARCHED 20000
#define MOST_OUTPUT_BYTES (3 * KIB)
#define MOST_SUBJECT_BYTES 200

struct state {
    struct aside *aside;
    struct child *child;
    json_t *checks; /* in the act's arena */
};

/* From the worst to the best. */
enum standing { ABSENT, GONE, STALE, EMPTY, DELIVERED };

static enum standing standing_of(const char *cluster, const char *path, const json_t *warrant)
{
    bool written = json_holds(json_get(warrant, "written"), path);
    struct error ignored;
    struct stat status;
    int fd = workspace_open(cluster, path, &ignored);
    bool is_there = fd >= 0 && fstat(fd, &status) == 0;

    if (fd >= 0)
        (void)close(fd);
    if (!is_there)
        return written ? GONE : ABSENT;
    if (!written && json_get(warrant, "since"))
        written = status.st_ctime * SECOND + status.st_ctim.tv_nsec / 1000000 >=
                  json_int(warrant, "since");
    return !written ? STALE : status.st_size == 0 ? EMPTY : DELIVERED;
}

static json_t *paths_for(const char *cluster, const char *wanted, const json_t *warrant)
{
    json_t *paths = json_array();
    struct error ignored;
    bool more;

    if (!expect_is_pattern(wanted)) {
        PUSH(paths, text_or(workspace_clean_path(wanted, &ignored), wanted));
        return paths;
    }
    EACH (path, json_get(warrant, "written"))
        if (expect_covers(wanted, json_string_value(path)))
            PUSH(paths, path);
    EACH (file, json_get(warrant, "since")
                    ? workspace_list(cluster, NULL, MOST_SEARCHED, &more, &ignored)
                    : NULL)
        if (expect_covers(wanted, json_str(file, "path")))
            PUSH(paths, json_get(file, "path"));
    return paths;
}

static const char *file_fault(const char *cluster, const char *wanted, const json_t *warrant)
{
    static const char *const faults[] = {
        [ABSENT] = "was not written.",
        [GONE] = "was written, but is no longer there.",
        [STALE] = "was not written. The one in the workspace is not from this work.",
        [EMPTY] = "is empty.",
    };
    const char *name = expect_is_pattern(wanted) ? strf("A file like %s", wanted) : wanted;
    enum standing best = ABSENT;

    EACH (path, paths_for(cluster, wanted, warrant)) {
        enum standing standing = standing_of(cluster, json_string_value(path), warrant);

        if (standing == DELIVERED)
            return NULL;
        best = standing > best ? standing : best;
    }
    return strf("%s %s", name, faults[best]);
}

static json_t *inspect(const json_t *input, UNUSED const atomic_bool *stopped)
{
    const json_t *expect = json_get(input, "expect");
    json_t *checks = json_array();

    EACH (file, json_get(expect, "files"))
        PUSH(checks, verdict_new("file", json_string_value(file),
                                 file_fault(json_str(input, "cluster"), json_string_value(file),
                                            json_get(input, "warrant"))));
    verdicts_on_answer(checks, expect, json_str(input, "answer"));
    return checks;
}

static const char *command_of(const struct act *act)
{
    return json_str(json_get(act->order.arguments, "expect"), "command");
}

static void end_with_command(struct act *act, const char *fault, bool refused)
{
    const struct state *state = act->state;
    json_t *checks = json_deep_copy(state->checks);

    PUSH(checks, verdict_new("command", text_clip(command_of(act), MOST_SUBJECT_BYTES), fault));
    act_end(act, "", false, OBJECT(KV("checks", checks), KV("refused", refused)));
}

static void on_end(void *context, const struct child_end *end)
{
    const char *said = text_trim(strf("%s\n%s", text_or(end->out, ""), text_or(end->errs, "")));
    const char *how = end->stopped ? strf("did not finish. %s", end->stopped)
                                   : strf("exited with status %d.", end->status);

    if (end->never_ran)
        end_with_command(context, strf("The command could not be run. %s", end->stopped), true);
    else if (end->stopped || end->status != 0)
        end_with_command(
            context, strf("The command %s%s%s", how, *said ? " It printed:\n" : "", said), false);
    else
        end_with_command(context, NULL, false);
}

/* It may run code that the agent wrote, and nobody is asked. So it can change nothing. */
static void run_command(struct act *act)
{
    const char *answer = json_str(act->order.arguments, "answer");
    const char *file = json_str(json_get(act->order.arguments, "expect"), "file");
    struct state *state = act->state;
    struct error err;

    state->child = child_start(
        &(struct child_plan){.argv = json_read("[\"bash\",\"" CHILD_FILES "/check.sh\"]"),
                             .files = OBJECT(KV("check.sh", command_of(act))),
                             .env = file ? OBJECT(KV("FILE", file)) : NULL,
                             .cluster = act->order.cluster,
                             .read_only = true,
                             .input = answer,
                             .input_len = strlen(answer),
                             .most_ms = setting_int(SET_SANDBOX_SECS) * SECOND,
                             .most_output = MOST_OUTPUT_BYTES,
                             .on_end = on_end,
                             .context = act},
        &err);
    if (!state->child)
        end_with_command(act, strf("The command could not be run. %s", err.detail), true);
}

static void on_inspected(void *context, json_t *checks)
{
    struct act *act = context;
    struct state *state = act->state;
    const char *no_shell = json_str(act->order.warrant, "no_shell");

    state->aside = NULL;
    scope_enter(&act->arena);
    state->checks = json_deep_copy(checks);
    scope_leave(&act->arena);
    if (!command_of(act))
        act_end(act, "", false, OBJECT(KV("checks", checks)));
    else if (no_shell)
        end_with_command(act, no_shell, true);
    else
        run_command(act);
}

static void begin(struct act *act)
{
    struct state *state = act->state;
    json_t *input = OBJECT(KV("cluster", act->order.cluster), KV("warrant", act->order.warrant));
    struct error err;

    state->aside =
        aside_start(inspect, json_merge(input, act->order.arguments), on_inspected, act, &err);
    if (!state->aside)
        act_fail(act, err.detail);
}

static void release(struct act *act)
{
    const struct state *state = act->state;

    aside_cancel(state->aside);
    child_free(state->child);
}

const struct performer check_performer = {EXPECT_PERFORMER, sizeof(struct state), begin, release};
const struct performer check_command_performer = {EXPECT_COMMAND_PERFORMER, sizeof(struct state),
                                                  begin, release};
