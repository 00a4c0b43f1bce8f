/* files.c - the files of an export: adding them, the samples among them, and their archive. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "handlers/export/export.h"
#include "handlers/export/scrub.h"
#include "lib/bundle.h"
#include "lib/clock.h"
#include "lib/encoding.h"
#include "lib/tar.h"
#include "lib/text.h"
#include "lib/workspace.h"

#define MOST_TAR_FOLDER 155

void export_leave_out(struct exporting *out, const char *format, ...)
{
    char sentence[2 * KIB];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    PUSH(out->left_out, (const char *)sentence);
}

static void add(struct exporting *out, const char *path, const char *bytes, size_t len)
{
    json_t *file = OBJECT(KV("size", (int64_t)len));

    if (text_valid_prefix(bytes, len) == len)
        PUT(file, "text", json_from_bytes(bytes, len));
    else
        PUT(file, "base64", base64_encode(bytes, len));
    PUT(out->files, path, file);
    out->bytes += len;
}

static void note_scrubbed(struct exporting *out, const char *path, int found)
{
    if (found > 0)
        export_leave_out(out, "In %s, what looked like %s now reads " SCRUBBED ".", path,
                         found == 1 ? "a secret" : strf("%d secrets", found));
}

void export_text(struct exporting *out, const char *path, const char *text)
{
    int found = 0;

    text = scrub_text(text, &found);
    add(out, path, text, strlen(text));
    note_scrubbed(out, path, found);
}

void export_clean_json(struct exporting *out, const char *path, const json_t *value)
{
    const char *text = strf("%s\n", json_pretty(value));

    add(out, path, text, strlen(text));
}

void export_json(struct exporting *out, const char *path, const json_t *value)
{
    int found = 0;

    export_clean_json(out, path, scrub_json(value, &found));
    note_scrubbed(out, path, found);
}

static bool refuse_size(struct error *err)
{
    return fail(err, ERR_TOO_LARGE,
                "A template may hold %d files, and %zu MiB. Choose fewer samples.",
                MOST_BUNDLE_FILES, MOST_BUNDLE_BYTES / MIB);
}

static bool check_size(const struct exporting *out, int64_t more, struct error *err)
{
    return (out->bytes + (size_t)more <= MOST_BUNDLE_BYTES &&
            json_object_size(out->files) <= MOST_BUNDLE_FILES) ||
           refuse_size(err);
}

/* A sample goes byte for byte or not at all. */
static bool add_sample(struct exporting *out, const json_t *file, struct error *err)
{
    const char *path = json_str(file, "path");
    const char *target = strf("samples/%s", path);
    size_t len = 0;
    int found = 0;

    if (json_get(out->files, target))
        return true;
    if (bundle_is_hidden(path)) {
        export_leave_out(out, "The file %s, since hidden files often hold secrets.", path);
        return true;
    }

    const char *bytes = check_size(out, json_int(file, "size"), err)
                            ? workspace_read(json_str(out->cluster, "id"), path, &len, err)
                            : NULL;
    if (!bytes)
        return false;
    (void)scrub_text(text_or(text_decode(bytes, len), ""), &found);
    if (found > 0)
        export_leave_out(out, "The file %s, which seems to hold a secret.", path);
    else
        add(out, target, bytes, len);
    return true;
}

bool export_samples(struct exporting *out, struct error *err)
{
    EACH (path, json_get(out->options, "samples")) {
        bool more = false;
        const json_t *files = workspace_list(json_str(out->cluster, "id"), json_string_value(path),
                                             MOST_BUNDLE_FILES, &more, err);

        if (!files)
            return false;
        if (more)
            return refuse_size(err);
        EACH (file, files)
            if (!add_sample(out, file, err))
                return false;
    }
    return check_size(out, 0, err);
}

static bool write_member(struct draft *archive, const char *path, const json_t *file,
                         struct error *err)
{
    static const char zeroes[TAR_BLOCK];
    size_t len = (size_t)json_int(file, "size");
    const char *packed = json_str(file, "base64");
    const char *bytes = packed ? base64_decode(packed, &len) : json_str(file, "text");
    const char *cut = strchr(path, '/');

    /* A header holds a path as two parts. */
    while (cut && strlen(cut + 1) > TAR_MOST_NAME)
        cut = strchr(cut + 1, '/');
    if (!cut || cut - path > MOST_TAR_FOLDER)
        return fail(err, ERR_INVALID,
                    "The path %s is too long for a tar archive. Shorten it, or use \"tadpole "
                    "export\", which writes a folder.",
                    text_clip(path, 400));
    if (!bytes)
        return fail(err, ERR_INTERNAL, "Cannot unpack %s.", path);

    struct tar_header header =
        tar_header(text_copy(path, (size_t)(cut - path)), cut + 1, len, clock_now() / SECOND);
    return draft_write(archive, header.bytes, TAR_BLOCK, err) &&
           draft_write(archive, bytes, len, err) &&
           draft_write(archive, zeroes, tar_padding(len), err);
}

int export_archive(const struct exporting *out, const char *folder, int64_t *size,
                   struct error *err)
{
    static const char end[2 * TAR_BLOCK];
    struct draft archive = {.fd = memfd_create("export", MFD_CLOEXEC), .name = "the archive"};
    const char *path;
    json_t *file;
    bool ok = true;

    if (archive.fd < 0) {
        fail_errno(err, "Cannot make the archive");
        return -1;
    }
    json_object_foreach (out->files, path, file)
        ok = ok && write_member(&archive, strf("%s/%s", folder, path), file, err);
    ok = ok && draft_write(&archive, end, sizeof end, err);
    *size = lseek(archive.fd, 0, SEEK_CUR);
    if (ok && (lseek(archive.fd, 0, SEEK_SET) == 0 || fail_errno(err, "Cannot read the archive")))
        return archive.fd;
    (void)close(archive.fd);
    return -1;
}
