#include "reader/chunks.h"

#include <inttypes.h>
#include <string.h>

#include "lib/markdown.h"
#include "lib/matcher.h"
#include "lib/text.h"
#include "reader/cuts.h"

#define LEVELS 7
#define MOST_HEADING_BYTES 200 /* a longer one is prose */
#define MOST_TRAIL_BYTES 200
#define MOST_NAME_BYTES 100
#define MOST_HEADER_BYTES 400
#define MOST_MATCHES 1000

struct line {
    const char *start; /* in the part's text */
    size_t len;
    int64_t number;
    int level;
    const char *heading;
    bool code;
};

struct cutter {
    const struct contents *contents;
    const struct part *part;
    struct line *lines;
    size_t count;
    const char *headings[LEVELS];
    const char *trail;   /* the headings in force, on one line */
    const char *opening; /* of each chunk: the trail, and a blank line */
    FILE *out;
};

static void print_line(FILE *out, const json_t *value)
{
    (void)fprintf(out, "%s\n", json_text(value));
}

static bool is_blank(const struct line *line)
{
    return strspn(line->start, " \t") >= line->len;
}

static void mark_headings(struct cutter *cutter)
{
    struct markdown marked = markdown_read(cutter->part->text);
    struct line *line = cutter->lines + cutter->count - marked.count; /* past any front matter */

    for (size_t i = 0; i < marked.count; i++, line++) {
        const struct md_line *mark = &marked.lines[i];
        const char *next = i + 1 < marked.count ? marked.lines[i + 1].text : "";
        bool underlined =
            strlen(next) >= 3 && (!next[strspn(next, "=")] || !next[strspn(next, "-")]);

        line->code = mark->code;
        if (mark->code || line->len > MOST_HEADING_BYTES || is_blank(line))
            continue;
        if (mark->level && *mark->heading) {
            line->level = mark->level;
            line->heading = mark->heading;
        } else if (underlined && (i == 0 || is_blank(line - 1))) {
            line->level = *next == '=' ? 1 : 2;
            line->heading = text_trim(mark->text);
            line[1].len = 0;
        }
    }
}

static void split_lines(struct cutter *cutter)
{
    const struct part *part = cutter->part;
    const char *at = part->text;
    int64_t number = 0;

    cutter->count = 1;
    for (const char *end = at; (end = strchr(end, '\n')); end++)
        cutter->count++;
    cutter->lines = scope_alloc(cutter->count * sizeof *cutter->lines);
    for (size_t i = 0; i < cutter->count; i++) {
        struct line *line = &cutter->lines[i];

        *line = (struct line){at, strcspn(at, "\n")};
        number += cutter->contents->counting != COUNT_PARAGRAPHS || !is_blank(line);
        line->number =
            part->numbers ? json_integer_value(json_array_get(part->numbers, i)) : number;
        at += line->len + 1;
    }
    if (cutter->contents->headings)
        mark_headings(cutter);
}

static const char *place_of(const struct cutter *cutter, size_t first, size_t last)
{
    static const char *const units[] = {
        [COUNT_LINES] = "line", [COUNT_ROWS] = "row", [COUNT_PARAGRAPHS] = "paragraph"};
    enum counting counting = cutter->contents->counting;
    const char *unit = counting == COUNT_PARAGRAPHS && *cutter->trail ? NULL : units[counting];
    int64_t from = cutter->lines[first].number;
    int64_t to = cutter->lines[last].number;
    json_t *words = json_array();

    if (cutter->part->name)
        PUSH(words, text_clip(cutter->part->name, MOST_NAME_BYTES));
    else if (*cutter->trail)
        PUSH(words, cutter->trail);
    if (unit && from > 0)
        PUSH(words, to > from ? strf("%ss %" PRId64 "-%" PRId64, unit, from, to)
                              : strf("%s %" PRId64, unit, from));
    return json_join(words, ", ");
}

static void emit(const struct cutter *cutter, size_t first, size_t last, const char *header,
                 const char *text, size_t len)
{
    SCOPE;

    print_line(cutter->out,
               OBJECT(KV("place", place_of(cutter, first, last)),
                      KV("text", strf("%s%s%.*s", cutter->opening, header, (int)len, text))));
}

/* The line, from `first` to `last`, that holds this byte. */
static size_t line_at(const struct cutter *cutter, size_t first, size_t last, const char *at)
{
    while (first < last && cutter->lines[first + 1].start <= at)
        first++;
    return first;
}

static size_t trimmed(const char *text, size_t len)
{
    while (len > 0 && strchr(" \t\n", text[len - 1]))
        len--;
    return len;
}

/* If there is more than one line, the text is those lines' own. */
static void cut_text(const struct cutter *cutter, size_t first, size_t last, const char *text,
                     size_t len)
{
    size_t room = MOST_CHUNK_BYTES - strlen(cutter->opening);
    const char *end = text + trimmed(text, len);

    while (text < end) {
        text += strspn(text, " \t\n");

        size_t taken = cut_end(text, (size_t)(end - text), room);
        size_t shown = trimmed(text, taken);
        first = line_at(cutter, first, last, text);
        emit(cutter, first, line_at(cutter, first, last, text + shown - 1), "", text, shown);
        text += text + taken < end ? cut_overlap(text, taken) : taken;
    }
}

static size_t span(const struct cutter *cutter, size_t first, size_t last)
{
    return (size_t)(cutter->lines[last].start - cutter->lines[first].start) +
           cutter->lines[last].len;
}

static json_t *cells_of(const struct line *line)
{
    json_t *cells = json_array();
    const char *end = line->start + line->len;

    for (const char *at = line->start + (*line->start == '|'); at < end; at++) {
        const char *start = at;

        while (at < end && (*at != '|' || (at > start && at[-1] == '\\')))
            at++;
        PUSH(cells, text_trim(text_copy(start, (size_t)(at - start))));
    }
    return cells;
}

/* A row that does not fit under its header: each value follows its column's name instead. */
static void cut_wide_row(const struct cutter *cutter, const json_t *names, size_t row)
{
    SCOPE;
    json_t *pairs = json_array();

    EACH (cell, cells_of(&cutter->lines[row])) {
        const char *name = text_or(json_string_value(json_array_get(names, cell_index)), "");

        if (json_string_length(cell))
            PUSH(pairs, strf("%s%s%s", text_clip(name, MOST_NAME_BYTES), *name ? ": " : "",
                             json_string_value(cell)));
    }
    const char *text = json_join(pairs, "\n");
    cut_text(cutter, row, row, text, strlen(text));
}

static void cut_table(const struct cutter *cutter, size_t head, size_t end)
{
    const struct line *line = &cutter->lines[head];
    const json_t *names = cells_of(line);
    const char *header = strf("%.*s\n", (int)line->len, line->start);
    bool wide = line->len > MOST_HEADER_BYTES;
    size_t room = wide ? 0 : MOST_CHUNK_BYTES - strlen(cutter->opening) - strlen(header);

    if (wide || end == head + 2)
        cut_text(cutter, head, head, line->start, line->len);
    for (size_t first = head + 2; first < end;) {
        size_t next = first;

        while (next < end && span(cutter, first, next) <= room)
            next++;
        if (next == first) {
            cut_wide_row(cutter, names, first++);
            continue;
        }
        emit(cutter, first, next - 1, header, cutter->lines[first].start,
             span(cutter, first, next - 1));

        /* Rows are repeated only as far as that leaves room for a new one. */
        first = next - (next - first + 1) / 4;
        while (first < next && (next == end || span(cutter, first, next) > room))
            first++;
    }
}

static bool is_row(const struct cutter *cutter, size_t at)
{
    const struct line *line = &cutter->lines[at];

    return at < cutter->count && !line->code && !line->level && memchr(line->start, '|', line->len);
}

static bool starts_table(const struct cutter *cutter, size_t at)
{
    const struct line *rule = &cutter->lines[at + 1];

    return is_row(cutter, at) && is_row(cutter, at + 1) &&
           strspn(rule->start, "|-: ") >= rule->len && memchr(rule->start, '-', rule->len);
}

/* A heading with nothing under it opens no chunk, so it is one. */
static bool stands_alone(const struct cutter *cutter, size_t at)
{
    size_t next = at + 1;

    while (next < cutter->count && is_blank(&cutter->lines[next]))
        next++;
    return next == cutter->count ||
           (cutter->lines[next].level && cutter->lines[next].level <= cutter->lines[at].level);
}

static void follow_heading(struct cutter *cutter, const struct line *line)
{
    bool dropped = false;

    for (int level = line->level; level < LEVELS; level++)
        cutter->headings[level] = NULL;
    cutter->trail = cutter->headings[line->level] = line->heading;
    for (int level = line->level - 1; level > 0 && !dropped; level--) {
        if (!cutter->headings[level])
            continue;

        const char *longer = strf("%s > %s", cutter->headings[level], cutter->trail);
        dropped = strlen(longer) > MOST_TRAIL_BYTES;
        cutter->trail = dropped ? cutter->trail : longer;
    }
}

static void enter_heading(struct cutter *cutter, size_t at)
{
    follow_heading(cutter, &cutter->lines[at]);
    cutter->opening = "";
    if (stands_alone(cutter, at))
        emit(cutter, at, at, "", cutter->trail, strlen(cutter->trail));
    cutter->opening = strf("%s\n\n", cutter->trail);
}

static void cut_part(struct cutter *cutter)
{
    split_lines(cutter);
    for (size_t at = 0, end = 1; at < cutter->count; at = end++) {
        if (cutter->lines[at].level) {
            enter_heading(cutter, at);
        } else if (starts_table(cutter, at)) {
            while (is_row(cutter, end))
                end++;
            cut_table(cutter, at, end);
        } else if (!is_blank(&cutter->lines[at])) {
            while (end < cutter->count && !cutter->lines[end].level && !starts_table(cutter, end))
                end++;
            cut_text(cutter, at, end - 1, cutter->lines[at].start, span(cutter, at, end - 1));
        }
    }
}

static struct cutter begin(const struct contents *contents, FILE *out)
{
    EACH (notice, contents->notices)
        print_line(out, OBJECT(KV("notice", notice)));
    EACH (page, contents->unread)
        print_line(out, OBJECT(KV("unread", page)));
    return (struct cutter){contents, contents->first, .trail = "", .opening = "", .out = out};
}

void chunks_print(const struct contents *contents, FILE *out)
{
    for (struct cutter cutter = begin(contents, out); cutter.part; cutter.part = cutter.part->next)
        cut_part(&cutter);
}

static bool match_line(const struct cutter *cutter, struct matcher *matcher, size_t at)
{
    SCOPE;
    const struct line *line = &cutter->lines[at];
    const char *shown = matcher_find(matcher, text_copy(line->start, line->len));

    if (shown)
        print_line(cutter->out, OBJECT(KV("place", place_of(cutter, at, at)), KV("text", shown)));
    return shown != NULL;
}

void chunks_print_matches(const struct contents *contents, const char *query, FILE *out)
{
    struct matcher *matcher = matcher_new(query);
    size_t found = 0;
    bool cut_short = false;

    for (struct cutter cutter = begin(contents, out); cutter.part && !cut_short;
         cutter.part = cutter.part->next) {
        split_lines(&cutter);
        for (size_t at = 0; at < cutter.count && !cut_short; at++) {
            if (cutter.lines[at].level)
                follow_heading(&cutter, &cutter.lines[at]);
            found += match_line(&cutter, matcher, at);
            cut_short = found >= MOST_MATCHES || matcher_gave_up(matcher);
        }
    }
    if (cut_short)
        print_line(out, OBJECT(KV("notice", "It was not searched to its end.")));
    matcher_free(matcher);
}
