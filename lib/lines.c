#include "lib/lines.h"

#include <string.h>

#include "lib/text.h"

#define MOST_BYTES (16 * MIB)
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

void lines_init(struct lines *lines, bool events, lines_fn *fn, void *context)
{
    *lines = (struct lines){events, fn, context, BUF(MOST_BYTES), BUF(MOST_BYTES), BUF(MOST_BYTES)};
}

void lines_free(struct lines *lines)
{
    buf_free(&lines->line);
    buf_free(&lines->data);
    buf_free(&lines->event);
}

static void deliver(struct lines *lines, struct buf *buf)
{
    if (!text_blank(buf->data))
        lines->fn(lines->context, buf->data, buf->len);
    buf_clear(buf);
}

static void end_event(struct lines *lines)
{
    deliver(lines, &lines->data);
    buf_clear(&lines->event);
    lines->plain = false;
}

static void add_data(struct lines *lines, size_t skip)
{
    if (lines->data.len > 0)
        buf_puts(&lines->data, "\n");
    buf_add(&lines->data, lines->line.data + skip, lines->line.len - skip);
}

static void end_line(struct lines *lines)
{
    const char *line = buf_text(&lines->line);
    size_t mark = text_starts(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    const char *first = line + mark + strspn(line + mark, " \t");
    bool is_data = text_starts(line + mark, "data:");

    if (!lines->events) {
        deliver(lines, &lines->line);
    } else if (lines->line.len == 0) {
        end_event(lines);
    } else if (is_data) {
        if (lines->plain)
            end_event(lines);
        add_data(lines, mark + (line[mark + 5] == ' ' ? 6 : 5));
    } else if (text_starts(line + mark, "event:")) {
        buf_clear(&lines->event);
        buf_puts(&lines->event, first + 6 + (first[6] == ' '));
    } else if (lines->plain || (*first && strchr("{[<", *first))) {
        if (!lines->plain && lines->data.len > 0)
            end_event(lines);
        add_data(lines, lines->plain ? 0 : (size_t)(first - line));
        lines->plain = true;
    }
    buf_clear(&lines->line);
}

static bool healthy(const struct lines *lines)
{
    return !lines->line.full && !lines->data.full;
}

/* Looks a stretch at a time, so that a stream with only one kind of line end is not searched to its
 * end for the other at every line. */
static size_t next_line_end(const char *bytes, size_t from, size_t len)
{
    for (size_t span; from < len; from += span) {
        span = (size_t)min64((int64_t)(len - from), KIB);

        const char *lf = memchr(bytes + from, '\n', span);
        const char *cr = memchr(bytes + from, '\r', lf ? (size_t)(lf - bytes) - from : span);
        if (cr || lf)
            return (size_t)((cr ? cr : lf) - bytes);
    }
    return len;
}

bool lines_feed(struct lines *lines, const char *bytes, size_t len)
{
    size_t start = 0;

    for (size_t at; healthy(lines) && (at = next_line_end(bytes, start, len)) < len;) {
        bool ends_crlf = lines->after_cr && at == start && bytes[at] == '\n';

        lines->after_cr = bytes[at] == '\r';
        buf_add(&lines->line, bytes + start, at - start);
        start = at + 1;
        if (!ends_crlf && healthy(lines))
            end_line(lines);
    }
    lines->after_cr = lines->after_cr && start == len;
    buf_add(&lines->line, bytes + start, len - start);
    return healthy(lines);
}

void lines_finish(struct lines *lines)
{
    for (int i = 0; i < 2 && healthy(lines); i++)
        end_line(lines);
}
