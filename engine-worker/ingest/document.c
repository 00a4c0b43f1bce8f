#include "engine-worker/ingest/document.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine-worker/ingest/copy.h"
#include "engine-worker/sandbox/child.h"
#include "lib/clock.h"
#include "lib/lines.h"
#include "lib/own_folder.h"
#include "lib/text.h"

#define USUAL_MS (10 * MINUTE)
#define MOST_OUTPUT_MIB 96
#define MOST_EXCERPT_BYTES (32 * KIB)
#define MOST_CAUSE_BYTES 700

/* The reader's exit statuses; see reader/main.c. */
#define STATUS_BAD_FILE 1
#define STATUS_LACKS_PROGRAM 69

struct document_job {
    struct arena arena; /* holds the plan's strings and the result */
    struct document_plan plan;
    int copy;
    struct aside *copying;
    struct child *reader;
    struct lines lines;
    struct buf text;
    size_t received;
    json_t *result;
    bool garbled;
};

void document_cancel(struct document_job *job)
{
    if (!job)
        return;
    aside_cancel(job->copying);
    child_free(job->reader);
    if (job->copy >= 0)
        (void)close(job->copy);
    lines_free(&job->lines);
    buf_free(&job->text);
    arena_free(&job->arena);
    free(job);
}

/* The job's arena is the callback's scope, so that the result need not be copied. */
static void finish(struct document_job *job, const char *text, const struct error *err)
{
    scope_enter(&job->arena);
    if (text)
        PUT(job->result, "text", text);
    job->plan.on_done(job->plan.context, err ? NULL : job->result, err);
    scope_leave(&job->arena);
    document_cancel(job);
}

static void take_excerpt(struct document_job *job, const json_t *excerpt)
{
    int64_t pages = json_int(excerpt, "pages");
    int64_t offset = json_int(excerpt, "next_offset");
    int64_t page =
        offset ? max64(json_int(job->plan.excerpt, "page"), 1) : json_int(excerpt, "next_page");
    json_t *next = json_array();

    if (pages && page)
        PUSH(next, strf("page %" PRId64, page));
    if (offset || (page && json_int(job->plan.excerpt, "offset")))
        PUSH(next, strf("offset %" PRId64, offset));
    PUT(job->result, "text", text_clip(json_str(excerpt, "text"), MOST_EXCERPT_BYTES));
    if (json_array_size(next) == 0)
        return;
    PUT(job->result, "next", json_join(next, " and "));
    PUT(job->result, "extent",
        strf("%" PRId64 " %s%s", pages ? pages : json_int(excerpt, "bytes"),
             pages ? "page" : "byte", pages == 1 ? "" : "s"));
}

/* The document may have taken the reader over, so nothing that it says is relied on. */
static void on_line(void *context, const char *bytes, size_t len)
{
    struct document_job *job = context;
    struct error ignored;

    scope_enter(&job->arena);
    json_t *line = json_parse(bytes, len, &ignored);
    if (job->plan.excerpt && json_str(line, "text"))
        take_excerpt(job, line);
    else if (json_str(line, "place") && json_str(line, "text") && json_object_size(line) == 2)
        PUSH(json_get(job->result, "chunks"), line);
    else if (json_str(line, "notice"))
        PUSH(json_get(job->result, "notices"), json_get(line, "notice"));
    else if (json_int(line, "unread") > 0)
        PUSH(json_get(job->result, "unread"), json_get(line, "unread"));
    else
        job->garbled = true;
    scope_leave(&job->arena);
}

static void on_output(void *context, const char *bytes, size_t len)
{
    struct document_job *job = context;
    struct error err = {0};

    job->received += len;
    if (job->plan.as_text)
        buf_add(&job->text, bytes, len);
    else if (!lines_feed(&job->lines, bytes, len))
        job->garbled = true;
    if (job->received > MOST_OUTPUT_MIB * MIB) {
        fail(&err, ERR_TOO_LARGE, "Its text is larger than %d MiB.", MOST_OUTPUT_MIB);
        finish(job, NULL, &err);
    }
}

static bool ended_well(const struct document_job *job, const struct child_end *end,
                       struct error *err)
{
    const char *cause = text_clip(text_trim(end->errs), MOST_CAUSE_BYTES);

    if (end->never_ran)
        return fail(err, ERR_UNAVAILABLE, "It can be read only in the sandbox. %s", end->stopped);
    if (end->stopped)
        return fail(err, ERR_TOO_LARGE, "%s", end->stopped);
    if (end->status == STATUS_BAD_FILE || end->status == STATUS_LACKS_PROGRAM)
        return fail(err, end->status == STATUS_BAD_FILE ? ERR_INVALID : ERR_UNAVAILABLE, "%s",
                    cause);
    return (end->status == 0 && !job->garbled &&
            (!job->plan.excerpt || json_str(job->result, "text"))) ||
           fail(err, ERR_INVALID, "It made tadpole-reader fail, with status %d.", end->status);
}

static void on_end(void *context, const struct child_end *end)
{
    struct document_job *job = context;
    struct error err = {0};

    if (!ended_well(job, end, &err))
        finish(job, NULL, &err);
    else
        finish(job, job->plan.as_text ? text_repair(buf_text(&job->text), job->text.len) : NULL,
               NULL);
}

const char *document_reader(struct error *err)
{
    const char *folder = own_folder(err);
    const char *path = folder ? strf("%s/tadpole-reader", folder) : NULL;

    if (path && access(path, X_OK) == 0)
        return path;
    fail(err, ERR_UNAVAILABLE,
         "It needs tadpole-reader, which is missing. Run \"make\", or \"make install\", again.");
    return NULL;
}

static struct child *start_reader(struct document_job *job, struct error *err)
{
    const struct document_plan *plan = &job->plan;
    const char *program = document_reader(err);
    const char *options[][2] = {
        {"--as", plan->excerpt   ? "excerpt"
                 : plan->as_text ? "text"
                                 : "chunks"},
        {"--page", strf("%" PRId64, json_int(plan->excerpt, "page"))},
        {"--offset", strf("%" PRId64, json_int(plan->excerpt, "offset"))},
        {"--ocr-secs", strf("%" PRId64, plan->most_ms * 3 / 4 / SECOND)},
        {"--find", plan->find},
        {"--charset", plan->charset},
        {"--base", plan->base},
    };
    json_t *argv = json_array();
    json_t *visible = json_array();

    /* A sanitized build looks for leaks with ptrace, which the sandbox forbids. */
    json_t *env = OBJECT(KV("LSAN_OPTIONS", "detect_leaks=0"));

    if (!program)
        return NULL;
    PUSH(visible, program);
    PUSH(argv, program);
    PUSH(argv, plan->format);
    for (size_t i = 0; i < COUNT(options); i++)
        for (size_t word = 0; options[i][1] && word < 2; word++)
            PUSH(argv, options[i][word]);
    return child_start(&(struct child_plan){.argv = argv,
                                            .env = env,
                                            .confinement = CONFINE_SANDBOX,
                                            .cluster = plan->workspace,
                                            .read_only = true,
                                            .visible = visible,
                                            .most_ms = plan->most_ms,
                                            .most_output = 4 * KIB,
                                            .input_file = &job->copy,
                                            .on_output = on_output,
                                            .on_end = on_end,
                                            .context = job},
                       err);
}

static void on_copied(void *context, json_t *copied)
{
    struct document_job *job = context;
    struct error err = {0};

    job->copying = NULL;
    scope_enter(&job->arena);
    PUT(job->result, "file", json_deep_copy(copied));
    scope_leave(&job->arena);
    if (json_str(copied, "error"))
        fail(&err, (enum error_kind)json_int(copied, "kind"), "%s", json_str(copied, "error"));
    else
        job->reader = start_reader(job, &err);
    if (!job->reader)
        finish(job, NULL, &err);
}

struct document_job *document_start(const struct document_plan *plan, struct error *err)
{
    struct document_job *job = xalloc(sizeof *job);

    job->plan = (struct document_plan){.format = arena_strdup(&job->arena, plan->format),
                                       .as_text = plan->as_text,
                                       .find = arena_strdup(&job->arena, plan->find),
                                       .charset = arena_strdup(&job->arena, plan->charset),
                                       .base = arena_strdup(&job->arena, plan->base),
                                       .workspace = arena_strdup(&job->arena, plan->workspace),
                                       .most_ms = plan->most_ms ? plan->most_ms : USUAL_MS,
                                       .on_done = plan->on_done,
                                       .context = plan->context};
    job->text = BUF(MOST_OUTPUT_MIB * MIB);
    lines_init(&job->lines, false, on_line, job);
    scope_enter(&job->arena);
    job->plan.excerpt = json_deep_copy(plan->excerpt);
    job->result =
        OBJECT(KV("chunks", json_array()), KV("notices", json_array()), KV("unread", json_array()));
    scope_leave(&job->arena);
    job->copying = copy_start(plan, &job->copy, on_copied, job, err);
    if (job->copying)
        return job;
    document_cancel(job);
    return NULL;
}
