#include "handlers/evidence/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/layout.h"
#include "lib/secret.h"
#include "lib/text.h"

static const char zeroes[2 * TAR_BLOCK];

static void note_failure(struct archive *archive)
{
    if (!archive->failed)
        fail_errno(&archive->err, "Cannot write the pack in the data folder");
    archive->failed = true;
}

void archive_open(struct archive *archive, const char *folder, int64_t seconds)
{
    char path[] = LAYOUT_RUN "/evidence-XXXXXX";

    *archive = (struct archive){mkostemp(path, O_CLOEXEC), folder, seconds, .end = TAR_BLOCK,
                                .members = json_array()};
    if (archive->fd < 0 || unlink(path) != 0)
        note_failure(archive);
}

void archive_close(struct archive *archive)
{
    if (archive->view)
        (void)munmap(archive->view, archive->view_len);
    if (archive->fd >= 0)
        (void)close(archive->fd);
}

bool archive_check(const struct archive *archive, struct error *err)
{
    if (archive->failed)
        *err = archive->err;
    return !archive->failed;
}

static void write_at(struct archive *archive, size_t at, const void *bytes, size_t len)
{
    for (size_t done = 0; done < len && !archive->failed;) {
        ssize_t put =
            pwrite(archive->fd, (const char *)bytes + done, len - done, (off_t)(at + done));

        if (put < 0 && errno != EINTR)
            note_failure(archive);
        done += put > 0 ? (size_t)put : 0;
    }
}

void archive_write(struct archive *archive, const void *bytes, size_t len)
{
    write_at(archive, archive->end, bytes, len);
    archive->end += len;
}

void archive_write_line(struct archive *archive, const json_t *value)
{
    SCOPE;
    const char *line = strf("%s\n", json_text(value));

    archive_write(archive, line, strlen(line));
}

void archive_copy(struct archive *archive, int fd, size_t len)
{
    char chunk[32 * KIB];

    for (size_t done = 0; done < len && !archive->failed;) {
        size_t most = len - done < sizeof chunk ? len - done : sizeof chunk;
        ssize_t got = TEMP_FAILURE_RETRY(pread(fd, chunk, most, (off_t)done));

        if (got <= 0)
            return;
        archive_write(archive, chunk, (size_t)got);
        done += (size_t)got;
    }
}

/* Of what is in the archive, since a file may change while it is being copied. */
static const char *hash_of_member(struct archive *archive, size_t len)
{
    size_t from = archive->start + TAR_BLOCK;
    size_t lead = from % (size_t)sysconf(_SC_PAGESIZE);

    if (len == 0 || archive->failed)
        return secret_hash("", 0);

    char *bytes = mmap(NULL, lead + len, PROT_READ, MAP_SHARED, archive->fd, (off_t)(from - lead));
    if (bytes == MAP_FAILED) {
        note_failure(archive);
        return "";
    }
    const char *hash = secret_hash(bytes + lead, len);
    (void)munmap(bytes, lead + len);
    return hash;
}

bool archive_end_member(struct archive *archive, const char *name, const char *sha256)
{
    size_t len = archive->end - archive->start - TAR_BLOCK;
    const char *hash = hash_of_member(archive, len);
    bool wanted = !sha256 || text_is(hash, sha256);

    if (len > TAR_MOST_BYTES) {
        fail(&archive->err, ERR_TOO_LARGE, "%s would be larger than the 8 GiB that tar allows.",
             name);
        archive->failed = true;
    } else if (wanted) {
        struct tar_header header = tar_header(archive->folder, name, len, archive->seconds);

        write_at(archive, archive->start, header.bytes, TAR_BLOCK);
        archive_write(archive, zeroes, tar_padding(len));
        PUSH(archive->members,
             OBJECT(KV("name", name), KV("bytes", (int64_t)len), KV("sha256", hash)));
        archive->start = archive->end;
    }
    archive->end = archive->start + TAR_BLOCK;
    return wanted;
}

void archive_add_text(struct archive *archive, const char *name, const char *text)
{
    archive_write(archive, text, strlen(text));
    (void)archive_end_member(archive, name, NULL);
}

const struct tar_member *archive_view(struct archive *archive)
{
    char *bytes = archive->failed
                      ? MAP_FAILED
                      : mmap(NULL, archive->start, PROT_READ, MAP_SHARED, archive->fd, 0);
    if (bytes == MAP_FAILED) {
        note_failure(archive);
        return NULL;
    }
    archive->view = bytes;
    archive->view_len = archive->start;

    struct tar_member *members = scope_alloc(json_array_size(archive->members) * sizeof *members);
    EACH (member, archive->members) {
        size_t len = (size_t)json_int(member, "bytes");

        members[member_index] =
            (struct tar_member){json_str(member, "name"), bytes + TAR_BLOCK, len};
        bytes += TAR_BLOCK + len + tar_padding(len);
    }
    return members;
}

int archive_finish(struct archive *archive, int64_t *size)
{
    int fd = archive->fd;

    write_at(archive, archive->start, zeroes, sizeof zeroes);
    if (archive->failed)
        return -1;
    *size = (int64_t)(archive->start + sizeof zeroes);
    archive->fd = -1;
    return fd;
}
