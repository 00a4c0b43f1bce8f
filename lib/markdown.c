#include "lib/markdown.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lib/arena.h"
#include "lib/text.h"

#define MOST_LEVEL 6
#define LEAST_FENCE 3
#define MOST_HEADING_INDENT 3

static const char *after_front_matter(const char *text)
{
    const char *end = text_starts(text, "---\n") ? strstr(text + 3, "\n---\n") : NULL;
    size_t key = end ? strcspn(text + 4, ": \n") : 0;

    return key > 0 && text[4 + key] == ':' ? end + 5 : text;
}

static void read_heading(struct md_line *line)
{
    size_t indent = strspn(line->text, " ");
    const char *at = line->text + indent;
    size_t level = strspn(at, "#");

    if (indent > MOST_HEADING_INDENT || level < 1 || level > MOST_LEVEL ||
        (at[level] && !isblank((unsigned char)at[level])))
        return;

    char *words = text_trim(at + level);
    size_t len = strlen(words);
    while (len > 0 && words[len - 1] == '#')
        len--;
    line->level = (int)level;
    line->heading = len == 0 || words[len - 1] == ' ' ? text_trim(text_copy(words, len)) : words;
}

int64_t markdown_step_number(const struct md_line *line)
{
    const char *at = line->heading;

    if (!line->level)
        return -1;
    while (*at && !isalpha((unsigned char)*at))
        at++;
    if (strncasecmp(at, "step", 4) != 0)
        return -1;
    at += 4 + strspn(at + 4, " #");
    return isdigit((unsigned char)*at) ? strtoll(at, NULL, 10) : -1;
}

struct fence {
    const char *marks; /* NULL if the line is no fence */
    size_t len;
    bool bare; /* it names no language, so it may be an end */
};

static struct fence fence_of(const struct md_line *line)
{
    const char *at = line->text + strspn(line->text, " \t");
    size_t len = strspn(at, *at == '~' ? "~" : "`");

    if (len < LEAST_FENCE || strchr(at + len, '`'))
        return (struct fence){0};
    return (struct fence){at, len, text_blank(at + len)};
}

static bool step_follows(struct markdown doc, size_t from, int64_t number)
{
    for (size_t i = from; i < doc.count; i++)
        if (markdown_step_number(&doc.lines[i]) == number)
            return true;
    return false;
}

static bool is_section(const struct md_line *line)
{
    return line->level == 2 || line->level == 3;
}

/* Whether a bare fence is more likely the start of another block: it is set off from what comes
 * before and not from what follows, or the document's next step lies between the two. */
static bool starts_anew(struct markdown doc, size_t open, size_t close, int64_t last_step)
{
    const char *before = text_trim(doc.lines[close - 1].text);
    bool looks_like_a_start = (!*before || text_ends(before, ":")) && close + 1 < doc.count &&
                              !text_blank(doc.lines[close + 1].text) &&
                              !is_section(&doc.lines[close + 1]);

    for (size_t i = open + 1; i < close; i++) {
        if (is_section(&doc.lines[i]) && looks_like_a_start)
            return true;
        if (last_step > 0 && markdown_step_number(&doc.lines[i]) - 1 == last_step)
            return !step_follows(doc, close, last_step + 1);
    }
    return false;
}

/* The last line of the block that opens here. */
static size_t block_end(struct markdown doc, size_t open, struct fence fence, int64_t last_step)
{
    size_t last = open;

    for (size_t i = open + 1; i < doc.count; i++) {
        struct fence other = fence_of(&doc.lines[i]);

        if (!other.marks || *other.marks != *fence.marks || other.len < fence.len)
            continue;
        if (other.bare && !starts_anew(doc, open, i, last_step))
            return i;
        break;
    }
    for (size_t i = open + 1;
         i < doc.count && !is_section(&doc.lines[i]) && !fence_of(&doc.lines[i]).marks; i++)
        last = text_blank(doc.lines[i].text) ? last : i;
    doc.lines[last].closer = text_copy(fence.marks, fence.len);
    return last;
}

static void mark_code(struct markdown doc)
{
    int64_t last_step = 0;

    for (size_t i = 0; i < doc.count;) {
        struct fence fence = fence_of(&doc.lines[i]);

        if (!fence.marks) {
            last_step = max64(last_step, markdown_step_number(&doc.lines[i]));
            i++;
            continue;
        }
        for (size_t end = block_end(doc, i, fence, last_step); i <= end; i++) {
            doc.lines[i].code = true;
            doc.lines[i].level = 0;
        }
    }
}

struct markdown markdown_read(const char *text)
{
    char *copy = strf("%s", after_front_matter(text));
    struct markdown doc = {.count = 1};

    for (const char *at = copy; (at = strchr(at, '\n')); at++)
        doc.count++;
    doc.lines = scope_alloc(doc.count * sizeof *doc.lines);
    for (size_t i = 0; i < doc.count; i++) {
        doc.lines[i].text = text_or(strsep(&copy, "\n"), "");
        read_heading(&doc.lines[i]);
    }
    mark_code(doc);
    return doc;
}
