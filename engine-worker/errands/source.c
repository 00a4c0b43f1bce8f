/* source.c - syncs a source: lists its folder for the keeper, then reads the files that the keeper
 * names. See lib/sources.h. One thing is in flight at a time: a thread, a reader or a question. */
#include <stdlib.h>
#include <unistd.h>
#include <utlist.h>

#include "engine-worker/errands/question.h"
#include "engine-worker/ingest/document.h"
#include "engine-worker/ingest/folder.h"
#include "lib/clock.h"
#include "lib/errands.h"
#include "lib/loop.h"
#include "lib/settings.h"
#include "lib/sources.h"
#include "lib/text.h"

#define MOST_ENTRIES 100000
#define MOST_DETAIL_BYTES 2000
#define DISK_PATIENCE_MINS 10

typedef void answered_fn(struct errand *errand, const json_t *answer);

struct syncing {
    struct errand *errand;
    struct aside *listing;
    bool opening;
    struct timer *hung; /* runs during those two */
    struct document_job *job;

    struct question question;
    answered_fn *on_answer;

    char *after; /* the last entry so far, while there are more */
    size_t listed;

    struct arena file_memory; /* holds the next three */
    json_t *file, *chunks, *end;
    size_t sent;

    struct syncing *next;
};

/* Opening a file is never cancelled, or nobody would close it. Its sync is looked up afterwards. */
static struct syncing *syncings;

static void give_up(struct errand *errand, const char *why)
{
    errand_end(errand, errand_failure(FAULT_UNAVAILABLE, why));
}

/* A share whose server has gone can hold a thread for ever, but need not hold up other sources. */
static void on_hung(void *context)
{
    struct syncing *sync = context;

    aside_cancel(sync->listing);
    sync->listing = NULL;
    sync->opening = false;
    give_up(sync->errand, strf("The folder did not answer for %d minutes. Check its disk or share.",
                               DISK_PATIENCE_MINS));
}

static void ask(struct errand *errand, const json_t *question, answered_fn *on_answer)
{
    struct syncing *sync = errand->state;

    sync->on_answer = on_answer;
    question_ask(&sync->question, errand, question, 2 * heartbeat_ms());
}

static void on_answer(struct errand *errand, const json_t *answer)
{
    struct syncing *sync = errand->state;

    if (!question_is_answered(&sync->question, answer))
        return;
    if (json_str(answer, "error"))
        give_up(errand, json_str(answer, "error"));
    else
        sync->on_answer(errand, answer);
}

static answered_fn on_next;

static void end_unread(struct errand *errand, const json_t *end)
{
    const struct syncing *sync = errand->state;

    ask(errand, OBJECT(KV("file", json_get(sync->file, "file")), KV("end", end)), on_next);
}

static void send_passages(struct errand *errand, UNUSED const json_t *answer)
{
    struct syncing *sync = errand->state;
    size_t count = json_array_size(sync->chunks);
    json_t *some = json_array();
    json_t *part = OBJECT(KV("file", json_get(sync->file, "file")), KV("from", sync->sent),
                          KV("origin", json_get(sync->file, "origin")),
                          KV("name", json_get(sync->file, "name")), KV("passages", some));

    while (sync->sent < count && json_array_size(some) < SOURCE_STEP_PASSAGES)
        PUSH(some, json_array_get(sync->chunks, sync->sent++));
    if (sync->sent == count)
        PUT(part, "end", sync->end);
    ask(errand, part, sync->sent == count ? on_next : send_passages);
}

static void on_read(void *context, json_t *result, const struct error *err)
{
    struct errand *errand = context;
    struct syncing *sync = errand->state;

    sync->job = NULL;
    if (!result) {
        bool lasting = error_status(err->kind) < error_status(ERR_INTERNAL);
        end_unread(errand, OBJECT(KV("failed", err->detail),
                                  KV("hash", lasting ? json_get(sync->file, "hash") : NULL)));
        return;
    }

    const char *notices = text_clip(json_join(json_get(result, "notices"), " "), MOST_DETAIL_BYTES);
    scope_enter(&sync->file_memory);
    sync->chunks = json_deep_copy(json_get(result, "chunks"));
    sync->end =
        OBJECT(KV("hash", json_get(sync->file, "hash")), KV("detail", text_or(notices, NULL)),
               KV("partial", json_boolean(json_array_size(json_get(result, "unread")))));
    scope_leave(&sync->file_memory);
    sync->sent = 0;
    send_passages(errand, NULL);
}

static void read_opened(struct errand *errand, const json_t *opened)
{
    struct syncing *sync = errand->state;
    struct error err;

    sync->opening = false;
    timer_cancel(sync->hung);
    if (json_str(opened, "error")) {
        give_up(errand, json_str(opened, "error"));
    } else if (json_str(opened, "failed")) {
        end_unread(errand, OBJECT(KV("failed", json_get(opened, "failed"))));
    } else if (text_is(json_str(opened, "hash"), json_str(sync->file, "hash"))) {
        end_unread(errand, OBJECT(KV("same", json_true())));
    } else {
        scope_enter(&sync->file_memory);
        json_merge(sync->file, json_deep_copy(opened));
        scope_leave(&sync->file_memory);
        sync->job = document_start(
            &(struct document_plan){.format = document_format(json_str(sync->file, "path")),
                                    .fd = (int)json_int(opened, "fd"),
                                    .on_done = on_read,
                                    .context = errand},
            &err);
        if (!sync->job)
            end_unread(errand, OBJECT(KV("failed", err.detail)));
    }
}

static json_t *open_file(const json_t *input, const atomic_bool *stopped)
{
    return json_merge(folder_open_file(input, stopped),
                      OBJECT(KV("fence", json_get(input, "fence"))));
}

static void on_opened(UNUSED void *context, json_t *opened)
{
    struct syncing *sync;

    LL_FOREACH (syncings, sync)
        if (sync->opening && sync->errand->fence == json_int(opened, "fence"))
            read_opened(sync->errand, opened);
    if (json_get(opened, "fd"))
        (void)close((int)json_int(opened, "fd"));
}

static void on_next(struct errand *errand, const json_t *answer)
{
    struct syncing *sync = errand->state;
    struct error err;

    arena_free(&sync->file_memory);
    if (json_bool(answer, "more")) {
        ask(errand, json_object(), on_next);
    } else if (json_get(answer, "file")) {
        scope_enter(&sync->file_memory);
        sync->file = json_deep_copy(answer);
        scope_leave(&sync->file_memory);

        json_t *input = OBJECT(KV("path", json_get(answer, "path")), KV("fence", errand->fence));
        sync->opening =
            aside_start(open_file, json_merge(input, errand->input), on_opened, NULL, &err) != NULL;
        if (sync->opening)
            timer_after(sync->hung, DISK_PATIENCE_MINS * MINUTE);
        else
            give_up(errand, err.detail);
    } else {
        errand_end(errand, json_object());
    }
}

static void list_more(struct errand *errand, const json_t *answer);

static void end_listing(struct errand *errand, UNUSED const json_t *answer)
{
    ask(errand, json_object(), on_next);
}

static void on_listed(void *context, json_t *listed)
{
    struct errand *errand = context;
    struct syncing *sync = errand->state;
    const json_t *entries = json_get(listed, "entries");
    size_t count = json_array_size(entries);

    sync->listing = NULL;
    timer_cancel(sync->hung);
    sync->listed += count;
    free(sync->after);
    sync->after = xstrdup(json_str(json_array_get(entries, count - 1), "path"));
    if (json_str(listed, "error"))
        give_up(errand, json_str(listed, "error"));
    else if (sync->listed > MOST_ENTRIES)
        give_up(errand,
                strf("It holds more than %d files. Add its folders as sources of their own.",
                     MOST_ENTRIES));
    else
        ask(errand, OBJECT(KV("folder", json_get(listed, "folder")), KV("entries", entries)),
            json_bool(listed, "more") ? list_more : end_listing);
}

static void list_more(struct errand *errand, UNUSED const json_t *answer)
{
    struct syncing *sync = errand->state;
    struct error err;

    sync->listing =
        aside_start(folder_list, json_merge(OBJECT(KV("after", sync->after)), errand->input),
                    on_listed, errand, &err);
    if (sync->listing)
        timer_after(sync->hung, DISK_PATIENCE_MINS * MINUTE);
    else
        give_up(errand, err.detail);
}

static void begin(struct errand *errand)
{
    struct syncing *sync = errand->state;

    sync->errand = errand;
    sync->hung = timer_new(on_hung, sync);
    LL_PREPEND(syncings, sync);
    list_more(errand, NULL);
}

static void release(struct errand *errand)
{
    struct syncing *sync = errand->state;

    LL_DELETE(syncings, sync);
    aside_cancel(sync->listing);
    document_cancel(sync->job);
    question_withdraw(&sync->question);
    timer_free(sync->hung);
    arena_free(&sync->file_memory);
    free(sync->after);
}

const struct errand_kind source_errand = {ERRAND_SOURCE, sizeof(struct syncing), begin, release,
                                          on_answer};
