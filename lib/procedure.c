#include "lib/procedure.h"

#include <string.h>

#include "lib/buf.h"
#include "lib/markdown.h"
#include "lib/text.h"

#define MOST_TITLE_BYTES 120
#define MOST_TEXT_BYTES (16 * MIB)
#define MOST_LINES 20000
#define DEEPEST_SECTION 3

struct reading {
    struct markdown doc;
    bool *taken; /* for each line: it belongs to a step */
    json_t *steps;
};

/* The lines in this range that no step has. */
static const char *text_of(const struct reading *reading, size_t from, size_t to)
{
    struct buf text = BUF(MOST_TEXT_BYTES);

    for (size_t i = from; i < to; i++) {
        const struct md_line *line = &reading->doc.lines[i];

        if (!reading->taken[i])
            buf_printf(&text, "%s\n%s%s", line->text, text_or(line->closer, ""),
                       line->closer ? "\n" : "");
    }
    return text_trim(buf_finish(&text));
}

static void take(struct reading *reading, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        reading->taken[i] = true;
}

static void add_step(struct reading *reading, const char *title, const char *text)
{
    title = text_or(title, strf("Step %zu", json_array_size(reading->steps) + 1));
    PUSH(reading->steps, OBJECT(KV("title", text_clip(title, MOST_TITLE_BYTES)), KV("text", text)));
}

/* The next heading of this level or above, or the next "Step N"; else the end. */
static size_t section_end(struct markdown doc, size_t at, int level)
{
    do
        at++;
    while (at < doc.count && !(doc.lines[at].level && doc.lines[at].level <= level) &&
           markdown_step_number(&doc.lines[at]) < 0);
    return at;
}

static void read_sections(struct reading *reading, bool numbered)
{
    struct markdown doc = reading->doc;
    const struct md_line *group = NULL;

    for (size_t i = 0; i < doc.count; i++) {
        const struct md_line *line = &doc.lines[i];

        if (numbered ? markdown_step_number(line) < 0
                     : line->level < 2 || line->level > DEEPEST_SECTION)
            continue;

        size_t end = section_end(doc, i, numbered ? line->level : DEEPEST_SECTION);
        const char *body = text_of(reading, i + 1, end);
        take(reading, i, end);
        if (group && line->level <= group->level)
            group = NULL;
        if (!*body && end < doc.count && doc.lines[end].level > line->level) {
            group = line;
        } else if (*body || *line->heading) {
            const char *title = group && *group->heading
                                    ? strf("%s: %s", group->heading, line->heading)
                                    : line->heading;
            add_step(reading, title, text_trim(strf("%s\n\n%s", title, body)));
        }
    }
}

/* What follows the number, if the line opens an item at the margin; else NULL. */
static const char *item_text(const struct md_line *line, size_t margin)
{
    size_t indent = strspn(line->text, " ");
    const char *at = line->text + indent;
    size_t digits = strspn(at, "0123456789");

    if (line->code || indent > margin || digits < 1 || digits > 3 || !at[digits] ||
        !strchr(".)", at[digits]) || !strspn(at + digits + 1, " \t"))
        return NULL;
    return text_trim(at + digits + 1);
}

/* An item runs to the next. The last ends at a heading, or a paragraph back at the margin. */
static size_t item_end(struct markdown doc, size_t at, size_t to, size_t margin)
{
    size_t paragraph = 0;

    for (at++; at < to && !doc.lines[at].level; at++) {
        const struct md_line *line = &doc.lines[at];

        if (item_text(line, margin))
            return at;
        if (!paragraph && !line->code && text_blank(doc.lines[at - 1].text) &&
            !text_blank(line->text) && strspn(line->text, " ") <= margin && *line->text != '\t' &&
            !text_starts(line->text, "- ") && !text_starts(line->text, "* "))
            paragraph = at;
    }
    return paragraph ? paragraph : at;
}

static void read_list(struct reading *reading, size_t from, size_t to)
{
    size_t margin = DEEPEST_SECTION;

    for (size_t i = from; i < to; i++) {
        const char *first = item_text(&reading->doc.lines[i], margin);
        if (!first)
            continue;
        if (json_array_size(reading->steps) == 0)
            margin = strspn(reading->doc.lines[i].text, " ") + 1;

        size_t end = item_end(reading->doc, i, to, margin);
        const char *text = text_trim(strf("%s\n%s", first, text_of(reading, i + 1, end)));
        take(reading, i, end);
        if (*text)
            add_step(reading, first, text);
    }
}

static bool announces_steps(const char *heading)
{
    static const char *const words[] = {"steps", "procedure", "instructions", "checklist"};
    size_t len = strlen(heading) - text_ends(heading, ":");

    for (size_t i = 0; i < COUNT(words); i++)
        if (len >= strlen(words[i]) && !strcasestr(heading, "next") &&
            strncasecmp(heading + len - strlen(words[i]), words[i], strlen(words[i])) == 0)
            return true;
    return false;
}

static void read_numbered_list(struct reading *reading)
{
    struct markdown doc = reading->doc;
    size_t sections = 0;
    size_t announced = 0;
    size_t at = 0;

    for (size_t i = 0; i < doc.count; i++) {
        if (doc.lines[i].level < 2 || doc.lines[i].level > DEEPEST_SECTION)
            continue;
        sections++;
        if (announces_steps(doc.lines[i].heading)) {
            announced++;
            at = i;
        }
    }
    if (announced == 1)
        read_list(reading, at, section_end(doc, at, DEEPEST_SECTION));
    if (json_array_size(reading->steps) == 0 && sections <= 1)
        read_list(reading, 0, doc.count);
}

static json_t *warnings_for(struct markdown doc)
{
    json_t *warnings = json_array();
    int open = 0;

    for (size_t i = 0; i < doc.count; i++)
        open += doc.lines[i].closer != NULL;
    if (open > 0)
        PUSH(warnings, strf("%d code %s never closed, and taken to end at the next heading.", open,
                            open == 1 ? "fence was" : "fences were"));
    return warnings;
}

static size_t count_lines(const char *text)
{
    size_t count = 1;

    for (; (text = strchr(text, '\n')); text++)
        count++;
    return count;
}

json_t *procedure_parse(const char *text, struct error *err)
{
    if (count_lines(text) > MOST_LINES) {
        fail(err, ERR_TOO_LARGE, "A procedure may have %d lines.", MOST_LINES);
        return NULL;
    }
    struct markdown doc = markdown_read(text);
    struct reading reading = {doc, scope_alloc(doc.count * sizeof(bool)), json_array()};
    json_t *warnings = warnings_for(doc);

    read_sections(&reading, true);
    if (json_array_size(reading.steps) == 0)
        read_numbered_list(&reading);
    if (json_array_size(reading.steps) == 0)
        read_sections(&reading, false);

    const char *context = text_of(&reading, 0, doc.count);
    if (json_array_size(reading.steps) == 0 && *context) {
        add_step(&reading, NULL, context);
        PUSH(warnings, "It has no numbered list and no headings, so all of it is one step.");
        context = "";
    }
    size_t count = json_array_size(reading.steps);
    if (count == 0 || count > MOST_PROCEDURE_STEPS) {
        fail(err, ERR_INVALID, "A procedure has 1 to %d steps, and this has %zu.",
             MOST_PROCEDURE_STEPS, count);
        return NULL;
    }
    return OBJECT(KV("steps", reading.steps), KV("context", context), KV("warnings", warnings));
}
