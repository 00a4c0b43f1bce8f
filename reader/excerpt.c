#include "reader/excerpt.h"

#include <string.h>

#include "lib/text.h"

#define MOST_OPENING_BYTES (2 * KIB)
#define RULE "| --- "

/* The header of the table that goes on here, under its sheet's name; or "". */
static const char *header_above(const struct contents *contents, const char *text, size_t start)
{
    const char *rule = NULL;
    const char *mark = NULL;
    const char *line = text;

    if (contents->counting != COUNT_ROWS || text[start] != '|')
        return "";
    for (const char *above = text; line < text + start; line = strchrnul(line, '\n') + 1) {
        if (text_starts(line, "[Sheet "))
            mark = line;
        if (*line != '|')
            rule = NULL;
        else if (!rule && text_starts(line, RULE))
            rule = above;
        above = line;
    }
    if (!rule || line != text + start)
        return "";

    size_t len = strcspn(rule, "\n") + 1;
    len += strcspn(rule + len, "\n") + 1;
    return len > MOST_OPENING_BYTES ? ""
                                    : strf("%.*s%.*s", mark ? (int)strcspn(mark, "\n") + 1 : 0,
                                           mark ? mark : "", (int)len, rule);
}

bool excerpt_print(const struct contents *contents, size_t offset, FILE *out, struct error *err)
{
    const char *text = contents_text(contents);
    const char *notices = text_clip(contents_notices(contents), MOST_OPENING_BYTES);
    size_t len = strlen(text);

    if (offset > 0 && offset >= len)
        return fail(err, ERR_INVALID, "The offset is past the end: %s.",
                    contents->pages ? "in a PDF, give a page instead"
                                    : strf("the text has %zu bytes", len));

    size_t start = text_boundary(text, offset);
    size_t end = start + text_page(text + start, MOST_EXCERPT_BYTES);
    const char *shown = strf("%s%s%s%.*s", notices, *notices && len ? "\n" : "",
                             header_above(contents, text, start), (int)(end - start), text + start);
    (void)fprintf(
        out, "%s\n",
        json_text(OBJECT(KV("text", shown), KV("bytes", len), KV("pages", contents->pages),
                         KV("next_offset", end < len ? end : 0),
                         KV("next_page", contents->next_page))));
    return true;
}
