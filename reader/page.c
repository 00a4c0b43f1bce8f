#include "reader/page.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/arena.h"
#include "lib/text.h"

#define LEAST_SIZE 0.1

double box_height(struct box box)
{
    return box.bottom - box.top;
}

struct box box_union(struct box a, struct box b)
{
    return (struct box){fmin(a.left, b.left), fmin(a.top, b.top), fmax(a.right, b.right),
                        fmax(a.bottom, b.bottom)};
}

bool boxes_share_line(struct box a, struct box b)
{
    return fmin(a.bottom, b.bottom) - fmax(a.top, b.top) > 0.6 * fmin(box_height(a), box_height(b));
}

double run_letter_width(const struct run *run)
{
    double letters = 0;

    for (const char *at = run->text; *at; at++)
        letters += *at == ' ' ? 0.6 : ((unsigned char)*at & 0xC0) != 0x80;
    return (run->box.right - run->box.left) / letters;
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

static int by_letter_width(const void *a, const void *b)
{
    return compare(run_letter_width(a), run_letter_width(b));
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

void page_add_word(struct page *page, struct box box, const char *text)
{
    if (text_blank(text) || !isfinite(box.left + box.top + box.right + box.bottom))
        return;
    if (page->count == page->room) {
        struct run *words = scope_alloc_raw((page->room = page->room * 2 + 64) * sizeof *words);
        page->words = page->count ? memcpy(words, page->words, page->count * sizeof *words) : words;
    }
    box.bottom = fmax(box.bottom, box.top + LEAST_SIZE);
    box.right = fmax(box.right, box.left + LEAST_SIZE);
    page->words[page->count++] = (struct run){box, strf("%s", text), 1, box.right - box.left};
    page->bytes += strlen(text) + 1;
}

void page_turn_left(struct page *page)
{
    for (size_t i = 0; i < page->count; i++) {
        struct run *word = &page->words[i];
        struct box box = word->box;

        word->box = (struct box){box.top, -box.right, box.bottom, -box.left};
        word->first_width = box_height(box);
    }
}

/* Two thirds of the page's text comes before it, so that small print does not set the measure. */
static struct run usual_run(struct region runs, size_t bytes,
                            int (*order)(const void *, const void *))
{
    size_t seen = 0;
    size_t at = 0;

    qsort(runs.runs, runs.count, sizeof *runs.runs, order);
    while (at + 1 < runs.count && (seen += strlen(runs.runs[at].text) + 1) < bytes * 2 / 3)
        at++;
    return runs.runs[at];
}

void page_write(struct page *page, struct buf *out)
{
    if (page->count == 0)
        return;

    struct region runs = page_runs((struct region){page->words, page->count});
    struct run tall = usual_run(runs, page->bytes, by_height);
    struct run wide = usual_run(runs, page->bytes, by_letter_width);
    struct page_writer writer = {out, page->sizes_unsure ? INFINITY : box_height(tall.box),
                                 run_letter_width(&wide)};
    page_write_columns(&writer, runs);
}
