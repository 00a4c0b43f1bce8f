#include "lib/directive.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/buf.h"
#include "lib/file.h"
#include "lib/layout.h"
#include "lib/path.h"
#include "lib/text.h"

#define BOM "\xEF\xBB\xBF"

const char *directive_stamp(const char *path)
{
    struct stat about;

    if (stat(path, &about) != 0)
        return "";
    return strf("%ju %jd %jd.%ld", (uintmax_t)about.st_ino, (intmax_t)about.st_size,
                (intmax_t)about.st_ctim.tv_sec, about.st_ctim.tv_nsec);
}

/* UTF-16 and Windows-1252 are written back as UTF-8 with a mark, by which editors know it. */
bool directive_read(struct directive *saved, const char *path, struct error *err)
{
    *saved = (struct directive){path, "", directive_stamp(path)};

    size_t len = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || fail_errno(err, "Cannot open %s", path);

    const char *bytes = file_read_fd(fd, path, MOST_DIRECTIVE_FILE, &len, err);
    (void)close(fd);
    if (!bytes)
        return false;
    saved->text = text_decode(bytes, len);
    saved->crlf = memchr(bytes, '\r', len);
    saved->bom = text_starts(bytes, BOM) || text_valid_prefix(bytes, len) < len;
    return saved->text || fail(err, ERR_INVALID, "%s is not a text file.", path);
}

static bool place_if_unchanged(struct draft *draft, struct error *err)
{
    const struct directive *saved = draft->context;

    return text_is(directive_stamp(saved->path), saved->stamp)
               ? draft_rename(draft, err)
               : fail(err, ERR_CONFLICT, "%s is being edited.", saved->path);
}

/* As the file would hold it. On failure: NULL. */
static const char *to_save(const struct directive *saved, const char *text, struct error *err)
{
    struct buf out = BUF(MOST_DIRECTIVE_FILE);
    struct stat about;

    buf_puts(&out, saved->bom ? BOM : "");
    for (const char *at = text; *at; at++)
        buf_add(&out, *at == '\n' && saved->crlf ? "\r\n" : at, *at == '\n' && saved->crlf ? 2 : 1);

    bool full = out.full;
    const char *bytes = buf_finish(&out);
    if (full)
        fail(err, ERR_TOO_LARGE, "%s would pass 1 MiB. Shorten it.", saved->path);
    else if (stat(saved->path, &about) == 0 && !(about.st_mode & S_IWUSR))
        fail(err, ERR_FORBIDDEN, "%s is read-only.", saved->path);
    else
        return bytes;
    return NULL;
}

bool directive_check(const struct directive *saved, const char *text, struct error *err)
{
    return to_save(saved, text, err) != NULL;
}

bool directive_write(const struct directive *saved, const char *text, struct error *err)
{
    struct stat about;
    struct draft draft;
    const char *path = text_or(path_real(saved->path), saved->path);
    const char *bytes = to_save(saved, text, err);

    if (!bytes || !file_make_dirs(LAYOUT_DIRECTIVES, err))
        return false;

    int dir = open(dirname(strf("%s", path)), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir < 0)
        return fail_errno(err, "Cannot write %s", saved->path);
    if (!draft_open(&draft, dir, basename(strf("%s", path)), 0600, err))
        return false;
    if (stat(path, &about) == 0)
        (void)fchmod(draft.fd, about.st_mode & 0777);
    draft.place = place_if_unchanged;
    draft.context = saved;
    return draft_finish(&draft, bytes, strlen(bytes), err);
}
