#include <inttypes.h>
#include <string.h>

#include "engine-worker/tools/actions.h"
#include "lib/buf.h"
#include "lib/image.h"
#include "lib/text.h"
#include "lib/workspace.h"

#define MOST_LISTED 500

/* A page ends after a line if there is one in its second half, and never inside a character. */
static size_t page_length(const char *text)
{
    size_t len = text_boundary(text, MOST_RESULT_BYTES);
    const char *line_end = text[len] ? memrchr(text + len / 2, '\n', len - len / 2) : NULL;

    return line_end ? (size_t)(line_end - text) + 1 : len;
}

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
    size_t end = start + page_length(text + start);
    if (end == size)
        return text + start;
    return strf("%.*s\n[The file goes on, to %zu bytes. For the next page use offset %zu.]",
                (int)(end - start), text + start, size, end);
}

struct output action_read_file(const char *cluster, const json_t *arguments, struct error *err)
{
    const char *path = json_str(arguments, "filename");
    size_t len = 0;
    const char *bytes = workspace_read(cluster, path, &len, err);

    if (bytes && image_type(bytes, len) && memchr(bytes, '\0', len)) {
        const json_t *image = image_from_bytes(bytes, len, err);
        return (struct output){image ? strf("%s is an image of %zu bytes.", path, len) : NULL,
                               image};
    }
    const char *text = bytes ? workspace_decode(path, bytes, len, err) : NULL;
    return (struct output){text ? page_of(text, (size_t)json_int(arguments, "offset"), err) : NULL};
}

struct output action_write_file(const char *cluster, const json_t *arguments, struct error *err)
{
    const char *path = json_str(arguments, "filename");
    const char *content = json_str(arguments, "content");
    struct draft draft;

    if (!workspace_draft(cluster, path, &draft, err) ||
        !draft_finish(&draft, content, strlen(content), err))
        return (struct output){0};
    return (struct output){strf("Wrote %zu bytes to %s.", strlen(content), path)};
}

struct output action_delete_file(const char *cluster, const json_t *arguments, struct error *err)
{
    const char *path = json_str(arguments, "filename");

    return (struct output){workspace_delete(cluster, path, err) ? strf("Deleted %s.", path) : NULL};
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
