#include "engine-worker/ingest/copy.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/handled.h"
#include "lib/text.h"
#include "lib/workspace.h"

#define PIECE_BYTES (256 * KIB)
#define SEALS (F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL)

/* Leaves the copy's offset at its start. With `from` the copy itself, it only seals that. */
static bool pour(int from, int copy, const atomic_bool *stopped, struct error *err)
{
    char *piece = scope_alloc_raw(PIECE_BYTES);
    ssize_t len = 0;

    for (off_t at = 0; !*stopped && (len = pread(from, piece, PIECE_BYTES, at)) > 0; at += len) {
        if ((size_t)(at + len) > MOST_DOCUMENT_MIB * MIB)
            return fail(err, ERR_TOO_LARGE, "It is larger than %d MiB.", MOST_DOCUMENT_MIB);
        if (from != copy && pwrite(copy, piece, (size_t)len, at) != len)
            return fail_errno(err, "It could not be copied");
    }
    return (len >= 0 && fcntl(copy, F_ADD_SEALS, SEALS) == 0) ||
           fail_errno(err, "It could not be read");
}

static void close_both(int from, int copy)
{
    if (from >= 0 && from != copy)
        (void)close(from);
    if (copy >= 0)
        (void)close(copy);
}

/* The descriptors are the thread's own, since its job may be cancelled and gone meanwhile. */
static json_t *fill(const json_t *input, const atomic_bool *stopped)
{
    struct error err = {0};
    const char *path = json_str(input, "path");
    int copy = (int)json_int(input, "copy");
    int from = path ? workspace_open(json_str(input, "cluster"), path, &err)
                    : (int)json_int(input, "from");
    bool ok = from >= 0 && pour(from, copy, stopped, &err);
    json_t *file = ok ? handled_fd(text_or(path, ""), FILE_READ, copy) : NULL;

    close_both(from, copy);
    return ok ? file : OBJECT(KV("error", (const char *)err.detail), KV("kind", (int)err.kind));
}

struct aside *copy_start(const struct document_plan *plan, int *copy, aside_done_fn *on_done,
                         void *context, struct error *err)
{
    const char *path = plan->bytes ? NULL : plan->path;
    struct aside *aside = NULL;

    *copy = memfd_create("document", MFD_CLOEXEC | MFD_ALLOW_SEALING);

    int to = fcntl(*copy, F_DUPFD_CLOEXEC, 0);
    int from = plan->bytes || path ? to : fcntl(plan->fd, F_DUPFD_CLOEXEC, 0);
    if (to < 0 || from < 0 ||
        (plan->bytes && pwrite(to, plan->bytes, plan->len, 0) != (ssize_t)plan->len))
        fail_errno(err, "It could not be copied");
    else
        aside = aside_start(fill,
                            OBJECT(KV("from", from), KV("copy", to), KV("path", path),
                                   KV("cluster", plan->cluster)),
                            on_done, context, err);
    if (!aside)
        close_both(from, to);
    return aside;
}
