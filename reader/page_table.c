/* page_table.c - lines whose runs stand in columns, as a table; see page.h. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "lib/text.h"
#include "reader/contents.h"
#include "reader/page.h"

#define MOST_COLUMNS 64
#define MOST_LINES 1000
#define ROW_GAP 2.2     /* more ends the table */
#define WRAP_GAP 0.55   /* more is not a cell's next line */
#define PADDING_GAP 0.2 /* by which rows lie further apart than a cell's lines, if they do */

struct columns {
    struct box boxes[MOST_COLUMNS]; /* from the left */
    size_t count;
};

static double overlap(struct box a, struct box b)
{
    return fmin(a.right, b.right) - fmax(a.left, b.left);
}

static size_t columns_under(const struct columns *columns, struct box box)
{
    size_t count = 0;

    for (size_t i = 0; i < columns->count; i++)
        count += overlap(columns->boxes[i], box) > 0;
    return count;
}

/* The first that it touches, else the next to its right. May be one past the last. */
static size_t column_of(const struct columns *columns, struct box box)
{
    size_t at = 0;

    while (at < columns->count && columns->boxes[at].right <= box.left)
        at++;
    return at;
}

/* A run that spans columns changes none. */
static void add_line(struct columns *columns, const struct page_line *line)
{
    for (size_t i = 0; i < line->region.count; i++) {
        struct box box = line->region.runs[i].box;
        size_t under = columns_under(columns, box);
        struct box *column = &columns->boxes[column_of(columns, box)];

        if (under == 1) {
            *column = box_union(*column, box);
        } else if (under == 0 && columns->count < MOST_COLUMNS) {
            memmove(column + 1, column,
                    (size_t)(columns->boxes + columns->count++ - column) * sizeof *column);
            *column = box;
        }
    }
}

/* The fullest lines go first, since the others' runs may span columns. */
static struct columns columns_of(const struct page_line *lines, size_t count)
{
    struct columns columns = {0};

    for (size_t runs = MOST_COLUMNS; runs > 1; runs--)
        for (size_t i = 0; i < count; i++)
            if (lines[i].region.count == runs)
                add_line(&columns, &lines[i]);
    return columns;
}

static double gap_above(const struct page_line *line)
{
    return (line->box.top - line[-1].box.bottom) / box_height(line->box);
}

static size_t spanning_runs(const struct columns *columns, const struct page_line *line)
{
    size_t count = 0;

    for (size_t i = 0; i < line->region.count; i++)
        count += columns_under(columns, line->region.runs[i].box) > 1;
    return count;
}

/* How many lines the table has; 0 if there is none. */
static size_t extent(const struct page_line *lines, size_t count)
{
    struct columns fullest = {0};
    size_t rows = 0;
    size_t end = 0;

    for (size_t i = 0; i < count && i < MOST_LINES; i++) {
        const struct page_line *line = &lines[i];
        size_t runs = line->region.count;
        size_t spanning = spanning_runs(&fullest, line);

        if (runs > MOST_COLUMNS || (i == 0 ? runs == 1 : gap_above(line) > ROW_GAP) ||
            (runs == 1 && spanning) || (runs > 1 && spanning * 2 >= runs && rows == 1))
            break;
        if (runs > fullest.count)
            fullest = columns_of(line, 1);
        rows += runs > 1;
        if (runs > 1 ||
            (end == i && gap_above(line) < WRAP_GAP &&
             (column_of(&fullest, line->box) > 0 || starts_in_lower_case(line->region.runs->text))))
            end = i + 1;
    }
    return rows >= 2 ? end : 0;
}

static bool has_figure(const struct page_line *line)
{
    for (size_t i = 0; i < line->region.count; i++) {
        size_t digits = 0;
        size_t letters = 0;

        for (const char *at = line->region.runs[i].text; *at; at++) {
            digits += isdigit((unsigned char)*at) != 0;
            letters += isalpha((unsigned char)*at) || (unsigned char)*at >= 0xC0;
        }
        if (digits > 0 && digits >= letters)
            return true;
    }
    return false;
}

/* The gap below which two lines are in one row; -INFINITY if the spacing does not tell. */
static double wrap_limit(const struct page_line *lines, size_t count)
{
    double least = WRAP_GAP;
    size_t wider = 0;

    for (size_t i = 1; i < count; i++)
        least = fmin(least, fmax(gap_above(&lines[i]), 0.15));
    for (size_t i = 1; i < count; i++)
        wider += gap_above(&lines[i]) > least + PADDING_GAP;
    return least < WRAP_GAP && wider >= 2 && wider * 8 >= count ? least + PADDING_GAP : -INFINITY;
}

/* Where the row that starts here ends. Two lines of figures are never one row. */
static size_t row_end(const struct page_line *lines, size_t first, size_t count,
                      const struct columns *columns, double limit)
{
    bool figures = has_figure(&lines[first]);
    size_t end = first + 1;

    for (; end < count; end++) {
        const struct page_line *line = &lines[end];
        bool partial = line->region.count < columns->count;
        bool lower = starts_in_lower_case(line->region.runs->text);
        bool by_spacing =
            gap_above(line) < limit && (partial || lower || line[-1].region.count < columns->count);
        bool by_words = limit < 0 && gap_above(line) < WRAP_GAP && !has_figure(line) &&
                        (column_of(columns, line->box) > 0 || (lower && line->region.count == 1));

        if ((figures && has_figure(line)) || !(by_spacing || by_words))
            break;
        figures = figures || has_figure(line);
    }
    return end;
}

static void write_row(struct buf *out, const struct page_line *lines, size_t count,
                      const struct columns *columns)
{
    SCOPE;
    struct buf texts[MOST_COLUMNS];
    json_t *cells = json_array();

    for (size_t i = 0; i < MOST_COLUMNS; i++)
        texts[i] = BUF(out->ceiling);
    for (const struct page_line *line = lines; line < lines + count; line++)
        for (size_t i = 0; i < line->region.count; i++) {
            size_t column = column_of(columns, line->region.runs[i].box);
            page_join(&texts[column - (column == columns->count)], line->region.runs[i].text);
        }
    for (size_t i = 0; i < columns->count; i++)
        PUSH(cells, buf_finish(&texts[i]));
    contents_row(out, cells, columns->count);
}

size_t page_write_table(struct buf *out, const struct page_line *lines, size_t count)
{
    count = extent(lines, count);
    if (count == 0)
        return 0;

    struct columns columns = columns_of(lines, count);
    double limit = wrap_limit(lines, count);
    if (columns.count < 2)
        return 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        end = row_end(lines, first, count, &columns, limit);
        write_row(out, lines + first, end - first, &columns);
        if (first == 0)
            contents_rule(out, columns.count);
    }
    return count;
}
