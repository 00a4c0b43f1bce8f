/* note.c - archive_to_vault: adds to a Markdown note under the data folder's vault/.
 *
 * A note is only ever made or appended to. The vault itself may be a symbolic link, to a folder
 * that Obsidian has open; no link inside it is followed. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine-worker/messages/performers.h"
#include "engine-worker/tools/aside.h"
#include "engine-worker/worker.h"
#include "lib/buf.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/handled.h"
#include "lib/text.h"

#define VAULT "vault"
#define MOST_NOTE_BYTES (32 * MIB)
#define MOST_DEPTH 16
#define TURN_PATIENCE_MS MINUTE
#define TURN_PAUSE_US 2000
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

/* The folders, then the file. Hidden names are refused, since .obsidian holds plugins' code. */
static json_t *parts_of(const char *path, struct error *err)
{
    const char *ending = text_or(strrchr(path, '.'), "");
    char *copy = strf("%s%s", path, strcasecmp(ending, ".md") == 0 ? "" : ".md");
    json_t *parts = json_array();
    bool ok = *path != '/' && !strchr(path, '\\');
    char *rest = NULL;

    for (char *part = strtok_r(copy, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
        if (text_is(part, "."))
            continue;
        ok = ok && *part != '.';
        PUSH(parts, part);
    }
    if (ok && json_array_size(parts) <= MOST_DEPTH)
        return parts;
    fail(err, ERR_INVALID,
         "\"%s\" is not a note in the vault. Use a short relative path, such as research/plan.md, "
         "in which no name starts with a dot.",
         text_clip(path, 200));
    return NULL;
}

/* Closes dir. On failure: -1. */
static int step_into(int dir, const char *name, bool is_note, struct error *err)
{
    int flags = is_note ? O_RDWR | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC : FOLDER_FLAGS;
    bool there = is_note || mkdirat(dir, name, 0755) == 0 || errno == EEXIST;
    int fd = there ? openat(dir, name, flags | O_NOFOLLOW, 0644) : -1;

    if (fd < 0 && (errno == ELOOP || errno == ENOTDIR))
        fail(err, ERR_CONFLICT, "In the vault, \"%s\" is a link, or a file in place of a folder.",
             name);
    else if (fd < 0 || fsync(dir) != 0) {
        fail_errno(err, "Cannot open \"%s\" in the vault", name);
        if (fd >= 0)
            (void)close(fd);
        fd = -1;
    }
    (void)close(dir);
    return fd;
}

static int open_note(const json_t *parts, struct error *err)
{
    if (!file_make_dirs(VAULT, err))
        return -1;

    int fd = open(VAULT, FOLDER_FLAGS);
    if (fd < 0)
        fail_errno(err, "Cannot open the vault");
    for (size_t i = 0, count = json_array_size(parts); fd >= 0 && i < count; i++)
        fd = step_into(fd, json_string_value(json_array_get(parts, i)), i == count - 1, err);
    return fd;
}

/* Obsidian's tags hold letters, digits, '_', '-' and '/'. */
static json_t *tags_of(const json_t *given)
{
    json_t *tags = json_array();

    EACH (item, given) {
        const char *text = text_trim(json_string_value(item));
        char *tag = strf("%s", text + strspn(text, "#"));

        for (char *c = tag; (c = strpbrk(c, " !\"#$%&'()*+,.:;<=>?@[\\]^`{|}~"));)
            *c = '-';
        if (*tag)
            PUSH(tags, tag);
    }
    return tags;
}

/* JSON's strings and arrays are YAML too. */
static const char *opening(const json_t *input, bool is_new)
{
    char now[CLOCK_STAMP_SIZE];
    const json_t *tags = tags_of(json_get(input, "tags"));
    bool tagged = json_array_size(tags) > 0;

    (void)clock_stamp(clock_now(), now);
    if (is_new)
        return strf("---\nagent: %s\nmission: %s\ndate: %s\n%s---\n\n",
                    json_text(json_get(input, "agent")), json_text(json_get(input, "mission")), now,
                    tagged ? strf("tags: %s\n", json_text(tags)) : "");
    return strf("\n---\n\n*Added on %s by agent %s, in mission %s.*%s\n\n", now,
                json_str(input, "agent"), json_str(input, "mission"),
                tagged ? strf(" #%s", json_join(tags, " #")) : "");
}

/* What to append to a note, with the line ends that it has. NULL if that makes it too large. */
static const char *addition(const json_t *input, const char *old, size_t len)
{
    const char *content = json_str(input, "content");
    const char *text =
        strf("%s%s%s%s", len && old[len - 1] != '\n' ? "\n" : "", opening(input, len == 0), content,
             text_ends(content, "\n") ? "" : "\n");
    bool crlf = strstr(old, "\r\n") != NULL;
    struct buf out = BUF(MOST_NOTE_BYTES - len);

    for (const char *c = text; *c; c++) {
        if (*c == '\n' && crlf)
            buf_puts(&out, "\r");
        if (*c != '\r' || c[1] != '\n')
            buf_add(&out, c, 1);
    }
    if (!out.full)
        return buf_finish(&out);
    buf_free(&out);
    return NULL;
}

static bool take_turn(int fd, const char *path, const atomic_bool *stopped, struct error *err)
{
    int64_t deadline = clock_steady() + TURN_PATIENCE_MS;
    struct stat status;

    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return fail(err, ERR_CONFLICT, "\"%s\" is not a file.", path);
    while (flock(fd, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK || *stopped || clock_steady() > deadline)
            return fail_errno(err, "Cannot lock \"%s\"", path);
        (void)usleep(TURN_PAUSE_US);
    }
    return true;
}

/* The note as it is, locked, at a moment when the worker may act. It waits for that without the
 * lock, which other workers may need. */
static const char *read_in_turn(int fd, const char *path, const atomic_bool *stopped, size_t *len,
                                struct error *err)
{
    do {
        const char *old = take_turn(fd, path, stopped, err)
                              ? file_read_fd(fd, path, MOST_NOTE_BYTES, len, err)
                              : NULL;

        if (!old || worker_may_act())
            return old;
    } while (flock(fd, LOCK_UN) == 0 && lseek(fd, 0, SEEK_SET) == 0 && worker_wait_to_act(stopped));
    fail(err, ERR_UNAVAILABLE, "\"%s\" was left as it is. Try again.", path);
    return NULL;
}

/* Sets *len to the note's length before. A write that fails is taken back. */
static bool append(int fd, const char *path, const json_t *input, const atomic_bool *stopped,
                   size_t *len, struct error *err)
{
    const char *old = read_in_turn(fd, path, stopped, len, err);

    if (!old)
        return false;
    if (text_valid_prefix(old, *len) < *len)
        return fail(err, ERR_CONFLICT,
                    "\"%s\" is not UTF-8, so adding to it would spoil it. Use another name.", path);

    const char *text = addition(input, old, *len);
    if (!text)
        return fail(err, ERR_TOO_LARGE, "\"%s\" would pass 32 MiB. Use another name.", path);
    if (*stopped || !worker_may_act())
        return fail(err, ERR_UNAVAILABLE, "\"%s\" was left as it is. Try again.", path);
    if (draft_write(&(struct draft){.fd = fd, .name = path}, text, strlen(text), err) &&
        (fsync(fd) == 0 || fail_errno(err, "Cannot write %s", path)))
        return true;
    if (ftruncate(fd, (off_t)*len) != 0)
        fail_errno(err, "Only part of the text was added to %s", path);
    return false;
}

static json_t *archive(const json_t *input, const atomic_bool *stopped)
{
    struct error err;
    size_t len = 0;
    const json_t *parts = parts_of(text_trim(json_str(input, "filename")), &err);
    const char *path = parts ? json_join(parts, "/") : NULL;
    int fd = parts ? open_note(parts, &err) : -1;
    bool ok = fd >= 0 && append(fd, path, input, stopped, &len, &err);
    json_t *file = ok ? handled_fd(path, FILE_WRITTEN, fd) : NULL;

    if (fd >= 0)
        (void)close(fd);
    if (!ok)
        return OBJECT(KV("text", err.detail), KV("failed", json_true()));
    PUT(file, "vault", json_true());
    return OBJECT(KV("text", strf("%s the note %s in the vault.", len ? "Added to" : "Made", path)),
                  KV("files", handled_only(file)));
}

static void on_archived(void *context, json_t *result)
{
    struct act *act = context;

    *(struct aside **)act->state = NULL;
    act_end(act, json_str(result, "text"), json_bool(result, "failed"), result);
}

static void begin(struct act *act)
{
    struct error err;
    struct aside **aside = (struct aside **)act->state;
    json_t *input = OBJECT(KV("agent", act->order.agent), KV("mission", act->order.mission));

    *aside = aside_start(archive, json_merge(input, act->order.arguments), on_archived, act, &err);
    if (!*aside)
        act_fail(act, err.detail);
}

static void release(struct act *act)
{
    aside_cancel(*(struct aside **)act->state);
}

const struct performer note_performer = {"note", sizeof(struct aside *), begin, release};
