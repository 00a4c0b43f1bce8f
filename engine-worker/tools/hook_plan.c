#include "engine-worker/tools/hook_plan.h"

#include <elf.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/hooks.h"
#include "lib/layout.h"
#include "lib/secret.h"
#include "lib/text.h"

#define MOST_SCRIPT_BYTES MIB
#define MOST_VARIABLE_BYTES (100 * KIB) /* the kernel takes 128 */
#define CLEAN_COPIES LAYOUT_RUN "/hooks"

#define PARAMS "TOOL_PARAMS"
#define PARAMS_OMITTED PARAMS "_OMITTED"

struct source {
    const char *path;   /* from the data folder, to what is run */
    const char *script; /* NULL for a compiled program */
};

/* Interpreters choke on CRLF, a byte order mark or UTF-16, so they are given a copy without. */
static bool use_clean_copy(struct source *source, struct error *err)
{
    const char *folder =
        strf(CLEAN_COPIES "/%s", secret_hash(source->script, strlen(source->script)));

    source->path = strf("%s%s", folder, strrchr(source->path, '/'));
    return access(source->path, R_OK) == 0 ||
           (file_make_dirs(folder, err) && file_write(source->path, source->script, err));
}

static bool read_open(int fd, struct source *source, struct error *err)
{
    char magic[SELFMAG];
    struct stat about;
    size_t len = 0;

    if (fstat(fd, &about) != 0 || !S_ISREG(about.st_mode))
        return fail(err, ERR_INVALID, "It is not an ordinary file.");
    if (pread(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0)
        return access(source->path, X_OK) == 0 ||
               fail(err, ERR_INVALID, "It is a program with no execute bit. Use chmod +x.");

    const char *bytes = file_read_fd(fd, source->path, MOST_SCRIPT_BYTES, &len, err);
    if (!bytes)
        return false;
    source->script = text_decode(bytes, len);
    if (!source->script)
        return fail(err, ERR_INVALID, "It is neither a script nor a program for Linux.");
    return text_is(source->script, bytes) || use_clean_copy(source, err);
}

static bool read_source(struct source *source, struct error *err)
{
    int fd = open(source->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return fail_errno(err, "It cannot be opened");

    bool done = read_open(fd, source, err);
    (void)close(fd);
    return done;
}

/* A guard that looks only at the variable would let through whatever was too long to go in it. */
static bool tell(const struct order *order, const char *script, const char *workspace,
                 struct child_plan *plan, struct error *err)
{
    const char *params = json_text(json_get(order->arguments, "params"));
    bool fits = strlen(params) <= MOST_VARIABLE_BYTES;
    json_t *context =
        OBJECT(KV("agent_id", order->agent), KV("mission_id", order->mission),
               KV("skill", order->tool), KV("cluster_id", order->cluster),
               KV("workspace", workspace), KV("stage", json_get(order->warrant, "stage")));

    if (!fits && script && strstr(script, PARAMS) && !strstr(script, PARAMS_OMITTED))
        return fail(err, ERR_TOO_LARGE,
                    "It reads " PARAMS ", which holds at most %zu bytes, and these arguments have "
                    "%zu. Send less at once, or have the hook read its standard input.",
                    MOST_VARIABLE_BYTES, strlen(params));
    plan->env = OBJECT(KV("AGENT_CONTEXT", json_text(context)),
                       fits ? KV(PARAMS, params) : KV(PARAMS_OMITTED, "1"));
    plan->input = strf("%s\n", json_text(json_merge(context, order->arguments)));
    plan->input_len = strlen(plan->input);
    return true;
}

static bool set_command(const json_t *hook, const char *script, const char *path,
                        struct child_plan *plan, struct error *err)
{
    json_t *argv = script ? hook_interpreter(json_str(hook, "name"), script, err) : json_array();

    if (argv)
        PUSH(argv, path);
    plan->argv = argv;
    return argv != NULL;
}

static bool plan_file(const struct order *order, const json_t *hook, struct child_plan *plan,
                      struct error *err)
{
    struct source source = {json_str(hook, "path")};
    char data[PATH_MAX];

    if (!getcwd(data, sizeof data))
        return fail_errno(err, "The data folder cannot be found");
    plan->confinement = CONFINE_HOST;
    plan->network = !json_bool(order->warrant, "private");
    plan->folder = dirname(strf("%s/%s", data, source.path));
    return read_source(&source, err) &&
           set_command(hook, source.script, strf("%s/%s", data, source.path), plan, err) &&
           tell(order, source.script, strf("%s/" LAYOUT_WORKSPACES "/%s", data, order->cluster),
                plan, err);
}

bool hook_plan(const struct order *order, const json_t *hook, struct child_plan *plan,
               struct error *err)
{
    const char *name = json_str(hook, "name");
    const char *script = json_str(hook, "content");

    if (json_get(hook, "error"))
        return fail(err, ERR_CONFLICT, "%s", json_str(hook, "error"));
    if (!script)
        return plan_file(order, hook, plan, err);
    plan->confinement = CONFINE_SANDBOX;
    plan->cluster = order->cluster;
    plan->read_only = true;
    plan->files = OBJECT(KV(name, script));
    return set_command(hook, script, strf(CHILD_FILES "/%s", name), plan, err) &&
           tell(order, script, ".", plan, err);
}
