#include <inttypes.h>
#include <string.h>

#include "engine-worker/tools/actions.h"
#include "lib/buf.h"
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

const char *action_read_file(const char *cluster, const json_t *arguments, struct error *err)
{
    const char *text = workspace_read_text(cluster, json_str(arguments, "filename"), err);
    if (!text)
        return NULL;

    size_t size = strlen(text);
    size_t offset = (size_t)json_int(arguments, "offset");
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

const char *action_write_file(const char *cluster, const json_t *arguments, struct error *err)
{
    const char *path = json_str(arguments, "filename");
    const char *content = json_str(arguments, "content");
    struct draft draft;

    if (!workspace_draft(cluster, path, &draft, err) ||
        !draft_finish(&draft, content, strlen(content), err))
        return NULL;
    return strf("Wrote %zu bytes to %s.", strlen(content), path);
}

const char *action_delete_file(const char *cluster, const json_t *arguments, struct error *err)
{
    const char *path = json_str(arguments, "filename");

    return workspace_delete(cluster, path, err) ? strf("Deleted %s.", path) : NULL;
}

const char *action_list_files(const char *cluster, const json_t *arguments, struct error *err)
{
    struct buf text = BUF(MOST_RESULT_BYTES);
    bool more = false;
    json_t *files = workspace_list(cluster, json_str(arguments, "dir"), MOST_LISTED, &more, err);

    if (!files)
        return NULL;
    EACH (file, files)
        buf_printf(&text, "%s (%" PRId64 " bytes)\n", json_str(file, "path"),
                   json_int(file, "size"));
    more = more || text.full;

    const char *listing = text_or(buf_finish(&text), "There are no files.");
    return more ? strf("%s[There are more. List one folder at a time.]", listing) : listing;
}
