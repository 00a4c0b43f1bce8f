#include "lib/lines.h"

#include "lib/text.h"

#define MOST_BYTES (16 * MIB)

void lines_init(struct lines *lines, bool events, lines_fn *fn, void *context)
{
    *lines = (struct lines){events, fn, context, BUF(MOST_BYTES), BUF(MOST_BYTES), false};
}

void lines_free(struct lines *lines)
{
    buf_free(&lines->line);
    buf_free(&lines->data);
}

static void deliver(struct lines *lines, struct buf *buf)
{
    if (!text_blank(buf->data))
        lines->fn(lines->context, buf->data, buf->len);
    buf_clear(buf);
}

static void end_line(struct lines *lines)
{
    const char *line = buf_text(&lines->line);

    if (!lines->events) {
        deliver(lines, &lines->line);
    } else if (lines->line.len == 0) {
        deliver(lines, &lines->data);
    } else if (text_starts(line, "data:")) {
        size_t skip = line[5] == ' ' ? 6 : 5;
        if (lines->data.len > 0)
            buf_puts(&lines->data, "\n");
        buf_add(&lines->data, line + skip, lines->line.len - skip);
    }
    buf_clear(&lines->line);
}

static bool healthy(const struct lines *lines)
{
    return !lines->line.full && !lines->data.full;
}

bool lines_feed(struct lines *lines, const char *bytes, size_t len)
{
    size_t start = 0;

    for (size_t at = 0; at < len && healthy(lines); at++) {
        bool ends_crlf = lines->after_cr && bytes[at] == '\n';

        lines->after_cr = bytes[at] == '\r';
        if (bytes[at] != '\n' && bytes[at] != '\r')
            continue;
        buf_add(&lines->line, bytes + start, at - start);
        start = at + 1;
        if (!ends_crlf && healthy(lines))
            end_line(lines);
    }
    buf_add(&lines->line, bytes + start, len - start);
    return healthy(lines);
}

void lines_finish(struct lines *lines)
{
    for (int i = 0; i < 2 && healthy(lines); i++)
        end_line(lines);
}
