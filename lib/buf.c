#include "lib/buf.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/text.h"

/* Returns where len more bytes go, having counted and terminated them; NULL past the ceiling. */
static char *extend(struct buf *buf, size_t len)
{
    if (buf->full || len > buf->ceiling - buf->len) {
        buf->full = true;
        return NULL;
    }
    if (buf->len + len >= buf->room) {
        size_t doubled = buf->room ? buf->room * 2 : 256;
        buf->room = doubled > buf->len + len ? doubled : buf->len + len + 1;
        buf->data = must(realloc(buf->data, buf->room));
    }
    char *at = buf->data + buf->len;
    buf->len += len;
    buf->data[buf->len] = '\0';
    return at;
}

void buf_add(struct buf *buf, const void *bytes, size_t len)
{
    char *at = len ? extend(buf, len) : NULL;
    if (at)
        memcpy(at, bytes, len);
}

void buf_puts(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    char usual[256];
    va_list args;

    va_start(args, format);
    int len = vsnprintf(usual, sizeof usual, format, args);
    va_end(args);
    if ((size_t)len < sizeof usual) {
        buf_add(buf, usual, (size_t)len);
        return;
    }

    char *at = len > 0 ? extend(buf, (size_t)len) : NULL;
    if (!at)
        return;
    va_start(args, format);
    (void)vsnprintf(at, (size_t)len + 1, format, args);
    va_end(args);
}

const char *buf_text(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

void buf_clear(struct buf *buf)
{
    buf->len = 0;
    buf->full = false;
    if (buf->data)
        buf->data[0] = '\0';
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = BUF(buf->ceiling);
}

char *buf_finish(struct buf *buf)
{
    char *text = text_copy(buf_text(buf), buf->len);
    buf_free(buf);
    return text;
}
