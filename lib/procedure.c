#include "lib/procedure.h"

#include <ctype.h>
#include <stdlib.h>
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
    bool *taken; /* for each line: it belongs to a step or a comment */
    json_t *steps, *warnings;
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
    json_t *bare = json_array();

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
            if (!*body)
                PUSH(bare, text_clip(title, MOST_TITLE_BYTES));
        }
    }
    if (!numbered && json_array_size(bare) > 0 &&
        json_array_size(bare) < json_array_size(reading->steps))
        PUSH(reading->warnings, strf("A heading with nothing under it is still a step: %s.",
                                     text_clip(json_join(bare, ", "), 300)));
}

/* What follows the number, if the line opens an item at the margin; else NULL. */
static const char *item_text(const struct md_line *line, size_t margin)
{
    size_t indent = strspn(line->text, " ");
    const char *at = line->text + indent;
    size_t digits = strspn(at, "0123456789");
    const char *mark = at + digits + (at[digits] == '\\'); /* word processors export "1\." */

    if (line->code || indent > margin || digits < 1 || digits > 3 || !*mark ||
        !strchr(".)", *mark) || !strspn(mark + 1, " \t"))
        return NULL;
    return text_trim(mark + 1);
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
    long last = 0;

    for (size_t i = from; i < to; i++) {
        const char *first = item_text(&reading->doc.lines[i], margin);
        if (!first)
            continue;
        if (json_array_size(reading->steps) == 0)
            margin = strspn(reading->doc.lines[i].text, " ") + 1;

        long number = strtol(reading->doc.lines[i].text, NULL, 10);
        if (number < last)
            PUSH(reading->warnings, strf("The numbers start again at \"%s\". All items are steps, "
                                         "unless one list has the heading \"Steps\".",
                                         text_clip(first, MOST_TITLE_BYTES)));
        last = number;

        size_t end = item_end(reading->doc, i, to, margin);
        const char *text = text_trim(strf("%s\n%s", first, text_of(reading, i + 1, end)));
        take(reading, i, end);
        if (*text)
            add_step(reading, first, text);
    }
}

/* How surely a heading says that the list under it is the procedure. */
enum claim { CLAIM_NONE, CLAIM_LIKELY, CLAIM_SURE };

/* In lower case, without the numbers and signs around its words. */
static const char *plain_words(const char *heading)
{
    char *words = strf("%s", heading);

    for (char *at = words; *at; at++)
        *at = (char)(isalpha((unsigned char)*at) ? tolower((unsigned char)*at) : ' ');
    return text_trim(words);
}

static enum claim claim_of(const char *heading)
{
    const char *words = plain_words(heading);

    if (text_is(words, "steps") || text_is(words, "procedure") ||
        text_starts(words, "step by step"))
        return CLAIM_SURE;
    if (strstr(words, "next"))
        return CLAIM_NONE;
    return text_starts(words, "steps ") || text_ends(words, " steps") ||
                   text_ends(words, " procedure") ||
                   strstr("|process|workflow|instructions|checklist|", strf("|%s|", words))
               ? CLAIM_LIKELY
               : CLAIM_NONE;
}

static bool has_list(struct markdown doc, size_t from, size_t to)
{
    while (from < to && !item_text(&doc.lines[from], DEEPEST_SECTION))
        from++;
    return from < to;
}

/* The list under the heading with the best claim, unless two have as good a one. */
static void read_numbered_list(struct reading *reading)
{
    struct markdown doc = reading->doc;
    enum claim best = CLAIM_NONE;
    size_t sections = 0;
    size_t claimants = 0;
    size_t at = 0;

    for (size_t i = 0; i < doc.count; i++) {
        if (doc.lines[i].level < 1 || doc.lines[i].level > DEEPEST_SECTION)
            continue;
        sections += doc.lines[i].level > 1;

        enum claim claim = claim_of(doc.lines[i].heading);
        if (claim == CLAIM_NONE || claim < best ||
            !has_list(doc, i, section_end(doc, i, DEEPEST_SECTION)))
            continue;
        claimants = claim == best ? claimants + 1 : 1;
        best = claim;
        at = i;
    }
    if (claimants == 1)
        read_list(reading, at, section_end(doc, at, DEEPEST_SECTION));
    else if (sections <= 1)
        read_list(reading, 0, doc.count);
    if (claimants == 1 && best == CLAIM_LIKELY && sections > 1)
        PUSH(reading->warnings,
             strf("The steps are the list under \"%s\". The other sections are only context.",
                  text_clip(doc.lines[at].heading, MOST_TITLE_BYTES)));
}

/* What has been commented out, in whole lines, is neither a step nor context. */
static void drop_comments(struct reading *reading)
{
    struct markdown doc = reading->doc;

    for (size_t i = 0; i < doc.count; i++) {
        if (doc.lines[i].code || !text_starts(text_trim(doc.lines[i].text), "<!--"))
            continue;

        size_t end = i;
        while (end < doc.count && !strstr(doc.lines[end].text, "-->"))
            end++;
        if (end == doc.count)
            return;
        for (bool whole = text_blank(strstr(doc.lines[end].text, "-->") + 3); whole && i <= end;
             i++) {
            doc.lines[i] = (struct md_line){.text = ""};
            reading->taken[i] = true;
        }
        i = end;
    }
}

/* Text that was copied from a page has no-break spaces, after "1." and "##" too. */
static const char *with_plain_spaces(const char *text)
{
    char *plain = strf("%s", text);
    char *to = plain;

    for (; *text; text++) {
        bool unbreaking = text[0] == '\xC2' && text[1] == '\xA0';

        *to++ = (char)(unbreaking ? ' ' : *text);
        text += unbreaking;
    }
    *to = '\0';
    return plain;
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
    struct markdown doc = markdown_read(with_plain_spaces(text));
    struct reading reading = {doc, scope_alloc(doc.count * sizeof(bool)), json_array(),
                              warnings_for(doc)};

    drop_comments(&reading);
    read_sections(&reading, true);
    if (json_array_size(reading.steps) == 0)
        read_numbered_list(&reading);
    if (json_array_size(reading.steps) == 0)
        read_sections(&reading, false);

    const char *context = text_of(&reading, 0, doc.count);
    if (json_array_size(reading.steps) == 0 && *context) {
        add_step(&reading, NULL, context);
        PUSH(reading.warnings,
             "It has no numbered list and no headings, so all of it is one step.");
        context = "";
    }
    size_t count = json_array_size(reading.steps);
    if (count == 0 || count > MOST_PROCEDURE_STEPS) {
        fail(err, ERR_INVALID, "A procedure has 1 to %d steps, and this has %zu.",
             MOST_PROCEDURE_STEPS, count);
        return NULL;
    }
    return OBJECT(KV("steps", reading.steps), KV("context", context),
                  KV("warnings", reading.warnings));
}
