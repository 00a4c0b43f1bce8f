#include "reader/page.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/arena.h"
#include "lib/text.h"

/* A gap parts two runs if it passes both: typewriters put two spaces after a sentence. */
#define GAP_IN_HEIGHTS 0.7
#define GAP_IN_LETTERS 2.1
#define HEADING_HEIGHTS 1.18
#define MOST_RUN_BYTES (4 * KIB)

double box_height(struct box box)
{
    return box.bottom - box.top;
}

struct box box_union(struct box a, struct box b)
{
    return (struct box){fmin(a.left, b.left), fmin(a.top, b.top), fmax(a.right, b.right),
                        fmax(a.bottom, b.bottom)};
}

struct box region_box(struct region region)
{
    struct box box = region.runs[0].box;

    for (size_t i = 1; i < region.count; i++)
        box = box_union(box, region.runs[i].box);
    return box;
}

static int compare(double a, double b)
{
    return (a > b) - (a < b);
}

static int by_left(const void *a, const void *b)
{
    return compare(((const struct run *)a)->box.left, ((const struct run *)b)->box.left);
}

static int by_middle(const void *a, const void *b)
{
    struct box one = ((const struct run *)a)->box;
    struct box other = ((const struct run *)b)->box;
    int order = compare(one.top + one.bottom, other.top + other.bottom);

    return order ? order : by_left(a, b);
}

static int by_height(const void *a, const void *b)
{
    return compare(box_height(((const struct run *)a)->box),
                   box_height(((const struct run *)b)->box));
}

void region_sort_down(struct region region)
{
    qsort(region.runs, region.count, sizeof *region.runs, by_middle);
}

void region_sort_across(struct region region)
{
    qsort(region.runs, region.count, sizeof *region.runs, by_left);
}

/* Latin, with its common accents, and Cyrillic. */
bool starts_in_lower_case(const char *text)
{
    const unsigned char *at = (const unsigned char *)text;

    return islower(at[0]) || (at[0] == 0xC3 && at[1] >= 0x9F) || (at[0] == 0xD0 && at[1] >= 0xB0) ||
           at[0] == 0xD1;
}

/* Chinese and Japanese have no spaces between words. */
static bool is_ideograph(const char *text)
{
    return (unsigned char)*text >= 0xE3 && (unsigned char)*text <= 0xE9;
}

void page_join(struct buf *out, const char *more)
{
    const char *end = buf_text(out) + out->len;

    if (out->len >= 2 && end[-1] == '-' && end[-2] != ' ')
        out->len -= starts_in_lower_case(more) && !isdigit((unsigned char)end[-2]);
    else if (out->len > 0 && !(out->len >= 3 && is_ideograph(end - 3) && is_ideograph(more)))
        buf_puts(out, " ");
    buf_puts(out, more);
}

static bool joins(const struct run *run, struct box box)
{
    size_t letters = 0;

    for (const char *at = run->text; *at; at++)
        letters += ((unsigned char)*at & 0xC0) != 0x80;

    double gap = box.left - run->box.right;
    return strlen(run->text) < MOST_RUN_BYTES &&
           (gap < GAP_IN_HEIGHTS * box_height(box) ||
            gap * (double)letters < GAP_IN_LETTERS * (run->box.right - run->box.left));
}

void page_add_word(struct page *page, struct box box, const char *text)
{
    if (text_blank(text) || !isfinite(box.left + box.top + box.right + box.bottom))
        return;
    page->bytes += strlen(text) + 1;
    if (page->line_open && joins(&page->runs[page->count - 1], box)) {
        struct run *run = &page->runs[page->count - 1];
        bool touches = box.left - run->box.right < box_height(box) / 25;

        run->text =
            strf("%s%s%s", run->text, touches && islower((unsigned char)*text) ? "" : " ", text);
        run->box.right = fmax(run->box.right, box.right);
        if (box.right - box.left > run->box.right - box.right + (box.left - run->box.left))
            run->box = (struct box){run->box.left, box.top, run->box.right, box.bottom};
        run->words++;
        return;
    }
    if (page->count == page->room) {
        struct run *runs = scope_alloc_raw((page->room = page->room * 2 + 64) * sizeof *runs);
        page->runs = page->count ? memcpy(runs, page->runs, page->count * sizeof *runs) : runs;
    }
    page->runs[page->count++] = (struct run){box, strf("%s", text), 1, box.right - box.left};
    page->line_open = true;
}

void page_end_line(struct page *page)
{
    page->line_open = false;
}

/* Two thirds of the page's text is no higher, so that small print does not set the measure. */
static double usual_height(struct page *page)
{
    size_t bytes = 0;
    size_t at = 0;

    qsort(page->runs, page->count, sizeof *page->runs, by_height);
    while (at + 1 < page->count && (bytes += strlen(page->runs[at].text)) < page->bytes * 2 / 3)
        at++;
    return box_height(page->runs[at].box);
}

void page_write(struct page *page, struct buf *out)
{
    if (page->count == 0)
        return;

    struct page_writer writer = {out, page->sizes_unsure ? INFINITY
                                                         : HEADING_HEIGHTS * usual_height(page)};
    page_write_columns(&writer, (struct region){page->runs, page->count});
}
