#include "reader/contents.h"

#include <ctype.h>
#include <string.h>

#include "lib/text.h"

struct contents contents_new(void)
{
    return (struct contents){.notices = json_array(), .unread = json_array()};
}

bool contents_too_large(struct error *err)
{
    return fail(err, ERR_TOO_LARGE, "Its text is larger than %d MiB.", MOST_CONTENTS_MIB);
}

bool contents_add(struct contents *contents, struct part part, struct error *err)
{
    struct part *added = scope_alloc(sizeof *added);

    *added = part;
    *(contents->last ? &contents->last->next : &contents->first) = added;
    contents->last = added;
    contents->bytes += strlen(part.text);
    return contents->bytes <= MOST_CONTENTS_MIB * MIB || contents_too_large(err);
}

void contents_cell(struct buf *out, const char *text)
{
    while (*text) {
        size_t len = strcspn(text, "|\n\r\t");

        buf_add(out, text, len);
        text += len;
        if (*text)
            buf_puts(out, *text++ == '|' ? "\\|" : " ");
    }
}

void contents_row(struct buf *out, const json_t *cells, size_t width)
{
    for (size_t i = 0; i < width; i++) {
        buf_puts(out, i ? " | " : "| ");
        contents_cell(out, text_or(json_string_value(json_array_get(cells, i)), ""));
    }
    buf_puts(out, " |\n");
}

void contents_rule(struct buf *out, size_t width)
{
    for (size_t i = 0; i < width; i++)
        buf_puts(out, "| --- ");
    buf_puts(out, "|\n");
}

const char *contents_notices(const struct contents *contents)
{
    return json_array_size(contents->notices) ? strf("[%s]\n", json_join(contents->notices, "]\n["))
                                              : "";
}

const char *contents_text(const struct contents *contents)
{
    struct buf out = BUF(SIZE_MAX / 2);

    for (const struct part *part = contents->first; part; part = part->next) {
        buf_puts(&out, part == contents->first ? "" : "\n");
        if (part->name)
            buf_printf(&out, "[%c%s%s%s]\n", toupper((unsigned char)*part->name), part->name + 1,
                       part->remark ? ": " : "", text_or(part->remark, ""));
        buf_puts(&out, part->text);
    }
    return buf_finish(&out);
}

void contents_print(const struct contents *contents, FILE *out)
{
    const char *notices = contents_notices(contents);

    (void)fprintf(out, "%s%s%s", notices, *notices ? "\n" : "", contents_text(contents));
}
