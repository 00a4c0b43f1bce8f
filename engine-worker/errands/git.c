/* git.c - reads the input's `folder`, or else the registry, from the latest commit at its `url`.
 *
 * Git runs in the sandbox and checks nothing out, so no hook, filter or link of the repository's
 * takes effect, and what it fetched goes with it. The outcome is {commit, files}: see lib/bundle.h.
 */
#include <stdlib.h>
#include <string.h>

#include "engine-worker/errands/errand.h"
#include "engine-worker/sandbox/child.h"
#include "lib/buf.h"
#include "lib/bundle.h"
#include "lib/clock.h"
#include "lib/errands.h"
#include "lib/fields.h"
#include "lib/settings.h"
#include "lib/text.h"

#define MOST_REPOSITORY_MB 64
#define PATIENCE_MS (2 * MINUTE)

enum status { TOO_LARGE = 3, NO_FOLDER = 4, LINKED_FOLDER = 5, NO_GIT = 6 };

/* Takes the URL, the limit in KiB, the folder, and perhaps the only files that are wanted. Prints
 *
 *   COMMIT LF   (MODE TYPE ID TAB PATH NUL)...   NUL   (ID TYPE SIZE LF BYTES LF)... */
static const char script[] =
    "url=$1 most=$2 folder=$3; shift 3\n"
    "command -v git >/dev/null || exit 6\n"
    "ulimit -f $((most * 2))\n"
    "git init -q --bare --template= \"$GIT_DIR\" || exit 1\n"
    "if ! git fetch -q --depth 1 --no-tags --no-recurse-submodules -- \"$url\" HEAD; then\n"
    "  [ \"$(du -sk \"$GIT_DIR\" | cut -f1)\" -lt \"$most\" ] || exit 3\n"
    "  exit 1\n"
    "fi\n"
    "tree=FETCH_HEAD:$folder\n"
    "case $(git cat-file -t \"$tree\" 2>/dev/null) in\n"
    "  tree) ;;\n"
    "  *) git ls-tree FETCH_HEAD -- \"$folder\" | grep -q '^1[26]' && exit 5; exit 4 ;;\n"
    "esac\n"
    "[ $# -gt 0 ] || git cat-file -e \"FETCH_HEAD:${folder:+$folder/}" BUNDLE_SWARM "\" || exit 4\n"
    "git rev-parse FETCH_HEAD && git ls-tree -r -z \"$tree\" -- \"$@\" && printf '\\0' &&\n"
    "git ls-tree -r \"$tree\" -- \"$@\" | cut -f1 | cut -d' ' -f3 | git cat-file --batch\n";

/* A redirect could lead a private fetch outside. One pack, never unpacked, keeps the limit whole.
 */
#define CONFIG                                                                                     \
    "[safe]\ndirectory = *\n[fetch]\nunpackLimit = 1\n[gc]\nauto = 0\n[maintenance]\nauto = no\n"  \
    "[pack]\nthreads = 1\n[http]\nfollowRedirects = %s\n"

struct fetch {
    struct child *child;
    struct buf output;
};

static int64_t most_mb(void)
{
    return min64(MOST_REPOSITORY_MB, setting_int(SET_SANDBOX_FILE_MB));
}

static json_t *refusal(const struct error *err)
{
    return errand_failure(err->kind == ERR_TOO_LARGE   ? FAULT_TOO_LARGE
                          : err->kind == ERR_NOT_FOUND ? FAULT_GONE
                          : err->kind == ERR_INVALID   ? FAULT_INVALID
                                                       : FAULT_UNAVAILABLE,
                          err->detail);
}

static bool garbled(struct error *err)
{
    return fail(err, ERR_UNAVAILABLE, "Git's listing of the repository was cut short. Try again.");
}

/* Takes the contents at *at, and moves past them. */
static bool take_file(struct bundle *bundle, const char *entry, const char **at, const char *end,
                      struct error *err)
{
    const char *tab = strchr(entry, '\t');
    const char *line_end = memchr(*at, '\n', (size_t)(end - *at));
    const char *size = line_end ? memrchr(*at, ' ', (size_t)(line_end - *at)) : NULL;

    if (!tab || !size)
        return garbled(err);

    size_t len = strtoull(size, NULL, 10);
    bool is_missing = text_starts(size, " missing\n"); /* as a submodule's commit is */
    if (!is_missing && len >= (size_t)(end - line_end - 1))
        return garbled(err);
    *at = line_end + 1 + (is_missing ? 0 : len + 1);
    if (bundle_is_hidden(tab + 1))
        return true;
    return text_starts(entry, "100") && !is_missing
               ? bundle_add(bundle, tab + 1, line_end + 1, len, err)
               : bundle_refuse_link(tab + 1, err);
}

static json_t *read_output(const struct buf *output)
{
    const char *start = buf_text(output), *end = start + output->len;
    const char *list = start + strcspn(start, "\n") + 1, *at = list;
    struct bundle bundle = {json_object()};
    struct error err;

    while (at < end && *at)
        at += strlen(at) + 1;

    bool ok = at++ < end || garbled(&err);
    for (const char *entry = list; ok && *entry; entry += strlen(entry) + 1)
        ok = take_file(&bundle, entry, &at, end, &err);
    return ok ? OBJECT(KV("commit", text_copy(start, strcspn(start, "\n"))),
                       KV("files", bundle.files))
              : refusal(&err);
}

static json_t *failure_of(const struct errand *errand, const struct child_end *end)
{
    const char *folder = text_or(json_str(errand->input, "folder"), "");
    struct error err;

    if (end->never_ran)
        fail(&err, ERR_UNAVAILABLE,
             "Git runs only in the sandbox. %s Or clone the repository yourself, and give its "
             "folder's path.",
             end->stopped);
    else if (end->stopped)
        fail(&err, ERR_UNAVAILABLE, "Git did not finish. %s", end->stopped);
    else if (end->status == NO_GIT)
        fail(&err, ERR_UNAVAILABLE, "Git is not installed. Run \"sudo apt install git\".");
    else if (end->status == TOO_LARGE)
        fail(&err, ERR_TOO_LARGE, "The repository is larger than the limit of %d MiB.",
             (int)most_mb());
    else if (end->status == NO_FOLDER)
        bundle_refuse_missing(folder, &err);
    else if (end->status == LINKED_FOLDER)
        bundle_refuse_link(folder, &err);
    else
        return errand_failure(
            FAULT_REPOSITORY,
            strf("Git could not fetch the repository. Check its address. If it needs a password, "
                 "clone it yourself, and give its folder's path. Git said: %s",
                 text_clip(text_trim(text_or(end->errs, "")), 400)));
    return refusal(&err);
}

static void release(struct errand *errand)
{
    struct fetch *fetch = errand->state;

    child_free(fetch->child);
    fetch->child = NULL;
    buf_free(&fetch->output);
}

static void conclude(struct errand *errand, json_t *outcome)
{
    release(errand);
    errand_end(errand, outcome);
}

static void on_output(void *context, const char *bytes, size_t len)
{
    struct errand *errand = context;
    struct fetch *fetch = errand->state;
    struct error err;

    buf_add(&fetch->output, bytes, len);
    if (!fetch->output.full)
        return;
    bundle_refuse_size(&err);
    conclude(errand, refusal(&err));
}

static void on_end(void *context, const struct child_end *end)
{
    struct errand *errand = context;
    const struct fetch *fetch = errand->state;

    conclude(errand,
             end->status || end->stopped ? failure_of(errand, end) : read_output(&fetch->output));
}

static json_t *environment(const struct errand *errand, bool on_disk)
{
    json_t *env =
        OBJECT(KV("GIT_DIR", "/tmp/.fetched"), KV("GIT_CONFIG_GLOBAL", CHILD_FILES "/gitconfig"),
               KV("GIT_ALLOW_PROTOCOL", on_disk ? "file" : "https:http"),
               KV("GIT_TERMINAL_PROMPT", "0"), KV("GIT_LITERAL_PATHSPECS", "1"));

    for (const char *const *name = CHOICES("https_proxy", "HTTPS_PROXY", "http_proxy", "all_proxy",
                                           "ALL_PROXY", "no_proxy", "NO_PROXY");
         *name && !json_bool(errand->route, "local"); name++)
        if (getenv(*name))
            PUT(env, *name, getenv(*name));
    return env;
}

static void begin(struct errand *errand)
{
    struct fetch *fetch = errand->state;
    const char *folder = json_str(errand->input, "folder");
    const char *root = json_str(errand->input, "root");
    const char *redirects = json_bool(errand->route, "private") ? "false" : "initial";
    json_t *argv = json_array();
    json_t *visible = json_array();
    struct error err;

    for (const char *const *word = CHOICES("sh", "-c", script, "fetch",
                                           root ? strf("file://%s", text_url_encode(root, "/"))
                                                : text_or(json_str(errand->input, "url"), ""),
                                           strf("%d", (int)most_mb() * 1024), text_or(folder, ""),
                                           folder ? NULL : BUNDLE_REGISTRY, BUNDLE_INDEX);
         *word; word++)
        PUSH(argv, *word);
    if (root)
        PUSH(visible, root);
    fetch->output = BUF(MOST_BUNDLE_BYTES + MIB);
    fetch->child =
        child_start(&(struct child_plan){.argv = argv,
                                         .env = environment(errand, root != NULL),
                                         .network = !root,
                                         .files = OBJECT(KV("gitconfig", strf(CONFIG, redirects))),
                                         .visible = visible,
                                         .most_ms = PATIENCE_MS,
                                         .most_output = 4 * KIB,
                                         .on_output = on_output,
                                         .on_end = on_end,
                                         .context = errand},
                    &err);
    if (!fetch->child)
        conclude(errand, errand_failure(FAULT_UNAVAILABLE, err.detail));
}

const struct errand_kind git_errand = {ERRAND_GIT, sizeof(struct fetch), begin, release};
