#include "engine-worker/map/asking.h"

#include <fcntl.h>
#include <unistd.h>

#include "engine-worker/ingest/document.h"
#include "engine-worker/sandbox/child.h"
#include "lib/clock.h"
#include "lib/code_map.h"
#include "lib/engines.h"
#include "lib/fields.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#define PATIENCE_MS (4 * MINUTE)
#define MOST_ANSWER_BYTES (4 * MIB)

void map_release(struct map_asking *asking)
{
    child_free(asking->reader);
    asking->reader = NULL;
    buf_free(&asking->output);
}

static void on_output(void *context, const char *bytes, size_t len)
{
    struct map_asking *asking = context;

    buf_add(&asking->output, bytes, len);
}

/* The code may have taken the reader over, so it chooses only among a few kinds of error. */
static json_t *answer_of(const struct buf *output, const struct child_end *end, struct error *err)
{
    json_t *answer = output->full ? NULL : json_parse(buf_text(output), output->len, err);
    bool too_large = output->full || (!answer && err->kind == ERR_TOO_LARGE);
    int64_t kind = json_int(answer, "kind");

    if (end->never_ran)
        fail(err, ERR_UNAVAILABLE, "Code is mapped only in the sandbox. %s", end->stopped);
    else if (end->stopped || too_large)
        fail(err, ERR_TOO_LARGE, "The map is too large. %s Leave some code out with a .gitignore.",
             text_or(end->stopped, "Ask for less of it."));
    else if (end->status || !json_is_object(answer))
        fail(err, ERR_INVALID, "The workspace made tadpole-reader fail, with status %d.",
             end->status);
    else if (json_str(answer, "error"))
        fail(err,
             kind == ERR_NOT_FOUND || kind == ERR_UNAVAILABLE ? (enum error_kind)kind : ERR_INVALID,
             "%s", json_str(answer, "error"));
    else
        return answer;
    return NULL;
}

static void on_end(void *context, const struct child_end *end)
{
    struct map_asking *asking = context;
    struct error err = {0};
    json_t *answer = answer_of(&asking->output, end, &err);

    map_release(asking);
    asking->on_done(asking->context, answer, &err);
}

/* The one file that the reader may write. Without it, as on a full disk, it is only slower. */
static int open_index(const char *cluster)
{
    struct error ignored;

    return field_is_id(cluster) && file_make_dirs(MAP_INDEXES, &ignored)
               ? open(strf(MAP_INDEXES "/%s", cluster), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
                      0600)
               : -1;
}

/* Shows the reader the Ctags in the data folder, if there is one. */
static json_t *environment(json_t *visible)
{
    const char *folder = path_real(ENGINES_FOLDER "/map");

    /* A sanitized build looks for leaks with ptrace, which the sandbox forbids. */
    json_t *env = OBJECT(KV("LSAN_OPTIONS", "detect_leaks=0"));

    if (folder) {
        PUSH(visible, folder);
        PUT(env, MAP_CTAGS, strf("%s/bin/ctags", folder));
    }
    return env;
}

bool map_ask(struct map_asking *asking, const char *cluster, const json_t *question,
             map_done_fn *on_done, void *context, struct error *err)
{
    const char *program = document_reader(err);
    json_t *argv = json_array(), *visible = json_array();

    if (!program)
        return false;
    if (!cluster)
        return fail(err, ERR_INVALID, "There is no workspace to map.");
    PUSH(visible, program);
    PUSH(argv, program);
    PUSH(argv, "map");
    PUSH(argv, json_text(question));

    int index = open_index(cluster);
    *asking = (struct map_asking){NULL, BUF(MOST_ANSWER_BYTES), on_done, context};
    asking->reader = child_start(&(struct child_plan){.argv = argv,
                                                      .env = environment(visible),
                                                      .cluster = cluster,
                                                      .read_only = true,
                                                      .visible = visible,
                                                      .most_ms = PATIENCE_MS,
                                                      .most_output = 4 * KIB,
                                                      .input_file = index >= 0 ? &index : NULL,
                                                      .on_output = on_output,
                                                      .on_end = on_end,
                                                      .context = asking},
                                 err);
    if (index >= 0)
        (void)close(index);
    return asking->reader != NULL;
}
