#include <inttypes.h>
#include <string.h>

#include "engine-worker/ingest/document.h"
#include "engine-worker/tools/actions.h"
#include "engine-worker/tools/read_document.h"
#include "lib/buf.h"
#include "lib/handled.h"
#include "lib/image.h"
#include "lib/text.h"
#include "lib/workspace.h"

#define MOST_LISTED 500

static const char *page_of(const char *text, size_t offset, struct error *err)
{
    size_t size = strlen(text);
    if (size == 0)
        return "[The file is empty.]";
    if (offset >= size) {
        fail(err, ERR_INVALID, "The offset is past the end: the file has %zu bytes.", size);
        return NULL;
    }
    size_t start = text_boundary(text, offset);
    size_t end = start + text_page(text + start, MOST_RESULT_BYTES);
    if (end == size)
        return text + start;
    return strf("%.*s\n[The file goes on, to %zu bytes. For the next page use offset %zu.]",
                (int)(end - start), text + start, size, end);
}

static struct output read_as(const char *format)
{
    return (struct output){.warrant = OBJECT(KV("performer", READ_DOCUMENT), KV("format", format))};
}

/* Text stays text whatever it is called, since write_file can make a "report.pdf". Anything else
 * with such a name goes to the reader, which says what is wrong with it. */
static struct output read_as_named(const char *path)
{
    const char *format = document_packed_format(path);

    return format ? read_as(format) : (struct output){0};
}

struct output action_read_file(const char *cluster, const json_t *arguments, struct error *err)
{
    const char *path = json_str(arguments, "filename");
    size_t len = 0;
    const char *bytes = workspace_read(cluster, path, &len, err);

    if (!bytes && err->kind != ERR_TOO_LARGE)
        return (struct output){0};
    if (!bytes)
        return document_names_image(path) ? read_as(DOCUMENT_IMAGE) : read_as_named(path);

    const char *format = document_sniff(bytes, len);
    if (!format && json_bool(arguments, "as_markdown") && text_is(document_format(path), "html"))
        format = "html";
    if (format)
        return read_as(format);

    bool is_image = image_type(bytes, len) && memchr(bytes, '\0', len);
    if (is_image && len > MOST_IMAGE_BYTES)
        return read_as(DOCUMENT_IMAGE);

    const json_t *files = handled_only(handled_bytes(path, FILE_READ, bytes, len));
    if (is_image) {
        const json_t *image = image_from_bytes(bytes, len, err);
        return (struct output){image ? strf("%s is an image of %zu bytes.", path, len) : NULL,
                               image, files};
    }
    const char *text = text_decode(bytes, len);
    if (text)
        return (struct output){page_of(text, (size_t)json_int(arguments, "offset"), err),
                               .files = files};
    fail(
        err, ERR_INVALID,
        "\"%s\" is a binary file of %zu bytes, not text. Of such files, only images, PDF, DOCX and "
        "XLSX can be read.",
        path, len);
    return read_as_named(path);
}

/* A line that is longer than a page is cut. */
static const char *numbered_lines(const char *text, int64_t first, int64_t last, struct error *err)
{
    json_t *lines = json_array();
    size_t used = 0;
    int64_t number = 1;

    for (; *text && (!last || number <= last); number++) {
        size_t len = strcspn(text, "\n");

        if (number >= first && used > 0 && used + len > MOST_RESULT_BYTES) {
            PUSH(lines,
                 strf("[The file goes on. For the next page use start_line %" PRId64 ".]", number));
            break;
        }
        if (number >= first) {
            const char *line =
                strf("%" PRId64 ": %s", number, text_clip(text_copy(text, len), MOST_RESULT_BYTES));
            PUSH(lines, line);
            used += strlen(line) + 1;
        }
        text += len + (text[len] == '\n');
    }
    if (used > 0 || number == 1)
        return text_or(json_join(lines, "\n"), "[The file is empty.]");
    fail(err, ERR_INVALID, "start_line is past the end: the file has %" PRId64 " lines.",
         number - 1);
    return NULL;
}

struct output action_read_codebase_file(const char *cluster, const json_t *arguments,
                                        struct error *err)
{
    const char *path = json_str(arguments, "filename");
    int64_t first = json_int(arguments, "start_line"), last = json_int(arguments, "end_line");
    size_t len = 0;
    const char *bytes = workspace_read(cluster, path, &len, err);
    const char *text = bytes ? text_decode(bytes, len) : NULL;

    if (bytes && !text)
        fail(err, ERR_INVALID, "\"%s\" is a binary file of %zu bytes, not text.", path, len);
    else if (text && last && last < first)
        fail(err, ERR_INVALID, "end_line must not come before start_line.");
    else if (text)
        return (struct output){numbered_lines(text, first, last, err),
                               .files = handled_only(handled_bytes(path, FILE_READ, bytes, len))};
    return (struct output){0};
}

struct output action_write_file(const char *cluster, const json_t *arguments, struct error *err)
{
    const char *path = json_str(arguments, "filename");
    const char *content = json_str(arguments, "content");
    struct draft draft;

    if (!workspace_draft(cluster, path, &draft, err) ||
        !draft_finish(&draft, content, strlen(content), err))
        return (struct output){0};
    return (struct output){
        strf("Wrote %zu bytes to %s.", strlen(content), path),
        .files = handled_only(handled_bytes(path, FILE_WRITTEN, content, strlen(content)))};
}

struct output action_delete_file(const char *cluster, const json_t *arguments, struct error *err)
{
    const char *path = json_str(arguments, "filename");
    const json_t *files = handled_only(handled_now(cluster, path, FILE_DELETED));

    return (struct output){workspace_delete(cluster, path, err) ? strf("Deleted %s.", path) : NULL,
                           .files = files};
}

struct output action_list_files(const char *cluster, const json_t *arguments, struct error *err)
{
    struct buf text = BUF(MOST_RESULT_BYTES);
    bool more = false;
    json_t *files = workspace_list(cluster, json_str(arguments, "dir"), MOST_LISTED, &more, err);

    if (!files)
        return (struct output){0};
    EACH (file, files)
        buf_printf(&text, "%s (%" PRId64 " bytes)\n", json_str(file, "path"),
                   json_int(file, "size"));
    more = more || text.full;

    const char *listing = text_or(buf_finish(&text), "There are no files.");
    return (struct output){more ? strf("%s[There are more. List one folder at a time.]", listing)
                                : listing};
}
