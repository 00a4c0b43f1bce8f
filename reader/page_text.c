/* page_text.c - one column's lines as headings, paragraphs and tables; see page.h. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "lib/arena.h"
#include "lib/text.h"
#include "reader/page.h"

#define PARAGRAPH_GAP 0.7
#define HEADING_GAP 0.3
#define HEADING_HEIGHT 1.15
#define HEADING_LETTER_WIDTH 1.25
#define LONG_LINE_WORDS 8
#define MOST_HEADING_BYTES 120
#define LEAST_TITLE_BYTES 5

/* Word's bullets are in the private range U+F000 to U+F0FF. */
static size_t bullet_length(const char *text)
{
    static const char *const bullets[] = {"•", "◦", "▪", "■", "●", "○", "‣", "·", "–", "-", "*"};
    const unsigned char *at = (const unsigned char *)text;
    size_t len = strcspn(text, " ");

    for (size_t i = 0; i < COUNT(bullets); i++)
        if (len == strlen(bullets[i]) && text_starts(text, bullets[i]))
            return len;
    return len == 3 && at[0] == 0xEF && at[1] <= 0x83 ? len : 0;
}

/* A bullet, or a number such as "2.", "b)", "(3)" or "[4]". */
static size_t marker_length(const char *text)
{
    size_t len = *text == '(' || *text == '[';
    size_t digits = strspn(text + len, "0123456789");

    len += digits ? digits : islower((unsigned char)text[len]) != 0;
    if (len > 0 && digits <= 3 && text[len] && strchr(".)]", text[len]) &&
        (!text[len + 1] || text[len + 1] == ' '))
        return len + 1;
    return bullet_length(text);
}

/* Such as "2.1 Late payment": neither a sentence, a figure nor code. */
static bool reads_as_title(const char *text)
{
    const char *words = text + strspn(text, "0123456789. ");

    return isupper((unsigned char)*words) && strlen(words) >= LEAST_TITLE_BYTES &&
           !strpbrk(words, "0123456789=_{}<>\\/$@;") && !strchr(".,:", words[strlen(words) - 1]);
}

/* Or a section's number, such as "2.1", if a title follows. */
static bool is_marker(struct region line)
{
    const char *text = line.runs->text;

    return !text[marker_length(text)] || (line.count == 2 && !text[strspn(text, "0123456789.")] &&
                                          strlen(text) <= 6 && reads_as_title(line.runs[1].text));
}

/* A list's marker is no column of a table, and neither is a word in another font. */
static struct page_line line_of(struct region region)
{
    size_t kept = 1;

    region_sort_across(region);
    for (size_t i = 1; i < region.count; i++) {
        struct run *last = &region.runs[kept - 1];
        struct run run = region.runs[i];
        double gap = (run.box.left - last->box.right) / box_height(run.box);

        if (gap < 0.4 || (i == 1 && gap < 3 && is_marker(region))) {
            struct box box = strlen(last->text) > strlen(run.text) ? last->box : run.box;

            last->text = strf("%s %s", last->text, run.text);
            last->box = (struct box){last->box.left, box.top, fmax(last->box.right, run.box.right),
                                     box.bottom};
        } else {
            region.runs[kept++] = run;
        }
    }
    region.count = kept;
    return (struct page_line){region, region_box(region)};
}

static size_t find_lines(struct region region, struct page_line *lines)
{
    size_t count = 0;

    for (size_t first = 0, end = 1; first < region.count; first = end++) {
        while (end < region.count && boxes_share_line(region.runs[first].box, region.runs[end].box))
            end++;
        lines[count++] = line_of((struct region){region.runs + first, end - first});
    }
    return count;
}

static bool is_apart(const struct page_line *above, const struct page_line *line)
{
    return line->box.top - above->box.bottom > PARAGRAPH_GAP * box_height(line->box);
}

/* Fonts differ in the height that they claim, so the width of its letters has a say too. */
static bool is_heading(const struct page_writer *writer, const struct page_line *above,
                       const struct page_line *line)
{
    const struct run *run = line->region.runs;
    size_t len = strlen(run->text);
    double taller = box_height(run->box) / writer->usual_height;
    double wider = run_letter_width(run) / writer->usual_letter_width;
    bool spaced = !above || line->box.top - above->box.bottom > HEADING_GAP * box_height(run->box);

    if (line->region.count > 1 || len <= 2 || strspn(run->text, "0123456789.,- ") == len ||
        len > MOST_HEADING_BYTES || run->text[len - 1] == '.')
        return false;
    if (spaced ? starts_in_lower_case(run->text) : !above->is_heading)
        return false;
    return (taller >= HEADING_HEIGHT && wider >= 1.03) ||
           (wider >= HEADING_LETTER_WIDTH && reads_as_title(run->text));
}

/* Whether the line above ended only because this one's first word would not have fitted. */
static bool is_wrapped(const struct page_line *above, const struct page_line *line, double right)
{
    const struct run *run = line->region.runs;
    double height = box_height(line->box);
    bool full = above->box.right + run->first_width + 2 * height > right;

    return !marker_length(run->text) && above->region.runs->words > 1 &&
           (starts_in_lower_case(run->text)
                ? (full || above->region.runs->words >= LONG_LINE_WORDS) &&
                      line->box.top - above->box.bottom < 1.5 * height
                : full && !is_apart(above, line) && above->region.runs->words > 4 &&
                      line->box.left < above->box.left + height / 2);
}

static void write_line(struct buf *out, const struct page_line *line, bool wrapped)
{
    const char *text = line->region.runs->text;
    size_t bullet = bullet_length(text);

    if (wrapped)
        page_join(out, text);
    else
        buf_printf(out, "%s%s", bullet ? "-" : *text == '#' ? "\\" : "", text + bullet);
    for (size_t i = 1; i < line->region.count; i++)
        buf_printf(out, "  %s", line->region.runs[i].text);
}

/* Makes the text end with this many line ends, unless it is empty. */
static void end_with(struct buf *out, size_t count)
{
    for (size_t i = 1; out->len > 0 && i <= count; i++)
        if (out->len < i || out->data[out->len - i] != '\n')
            buf_puts(out, "\n");
}

static void write_prose(const struct page_writer *writer, const struct page_line *above,
                        struct page_line *line, double right)
{
    bool heading = line->is_heading = is_heading(writer, above, line);
    bool same_kind = above && above->is_heading == heading;
    bool wrapped = same_kind && (heading ? !is_apart(above, line) : is_wrapped(above, line, right));

    if (!wrapped)
        end_with(writer->out, same_kind && !is_apart(above, line) ? 1 : 2);
    if (heading && !wrapped)
        buf_puts(writer->out, "# ");
    write_line(writer->out, line, wrapped);
}

void page_write_text(const struct page_writer *writer, struct region region)
{
    SCOPE;
    struct page_line *lines = scope_alloc(region.count * sizeof *lines);
    const struct page_line *above = NULL;
    double right = region_box(region).right;
    size_t count = find_lines(region, lines);

    for (size_t at = 0; at < count;) {
        struct buf table = BUF(writer->out->ceiling);
        size_t taken = page_write_table(&table, lines + at, count - at);

        if (taken) {
            end_with(writer->out, 2);
            writer->out->full = writer->out->full || table.full;
            buf_puts(writer->out, buf_finish(&table));
        } else {
            write_prose(writer, above, &lines[at], right);
        }
        above = taken ? NULL : &lines[at];
        at += taken ? taken : 1;
    }
    end_with(writer->out, 1);
}
