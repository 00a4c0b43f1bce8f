/* page_columns.c - finds a page's columns; see page.h.
 *
 * A gutter is an upright strip that no run crosses for some stretch of the page. Tables have them
 * too, so one counts only if prose flows down both sides, and the two do not keep step in rows. */
#include <math.h>
#include <string.h>

#include "lib/arena.h"
#include "reader/page.h"

#define MOST_DEPTH 12
#define MOST_RUNS 4000 /* a page with more is a table or a drawing */
#define LOOK_AHEAD 40
#define STRETCH_GAP 2.2 /* white space across the page that ends a stretch */
#define PARAGRAPH_GAP 0.45
#define LINE_PITCH 2.1
#define LONG_LINE_BYTES 35
#define SHORT_LINE_BYTES 18
#define LEAST_FLOWING_LINES 3
#define LEAST_FLOWING_SHARE 0.3

struct gutter {
    double x;
    size_t first, end; /* the stretch's runs */
    size_t score;
};

struct side {
    size_t bytes, flowing_bytes, flowing_lines;
};

/* Whether the run reads as a line of a paragraph that goes on below it. */
static bool flows(struct region region, size_t at)
{
    const struct run *run = &region.runs[at];
    double height = box_height(run->box);
    size_t bytes = strlen(run->text);

    for (size_t i = at + 1; i < region.count && i < at + LOOK_AHEAD; i++) {
        const struct run *next = &region.runs[i];
        double pitch = (next->box.top - run->box.top) / height;

        if (pitch < 0.5 || next->box.left >= run->box.right || next->box.right <= run->box.left)
            continue;
        if (starts_in_lower_case(next->text))
            return pitch < LINE_PITCH && run->words >= 3 && bytes >= SHORT_LINE_BYTES;
        return pitch < 1 + PARAGRAPH_GAP + 0.2 && bytes >= LONG_LINE_BYTES;
    }
    return false;
}

static bool is_prose(struct side side)
{
    return side.flowing_lines > 0 &&
           (double)side.flowing_bytes >= LEAST_FLOWING_SHARE * (double)side.bytes;
}

/* In a table of wrapped cells, both sides start afresh together, often after one ended early. */
static bool keeps_step(struct region stretch, double x)
{
    double bottoms[2] = {NAN, NAN};
    double starts[2] = {NAN, NAN};
    double gaps[2] = {0, 0};
    size_t begun = 0;
    size_t together = 0;
    bool ragged = false;

    for (const struct run *run = stretch.runs; run < stretch.runs + stretch.count; run++) {
        int side = run->box.left >= x;
        double height = box_height(run->box);
        double gap = run->box.top - bottoms[side];

        bottoms[side] = fmax(bottoms[side], run->box.bottom);
        if (!(gap > PARAGRAPH_GAP * height))
            continue;
        starts[side] = run->box.top;
        gaps[side] = gap;
        begun++;
        if (fabs(starts[0] - starts[1]) < height / 4) {
            together += 2;
            ragged = ragged || fabs(gaps[0] - gaps[1]) > height * 0.8;
        }
    }
    return ragged && together * 5 >= begun * 4;
}

/* How much prose this gutter would part; 0 if it is none. */
static size_t score_of(struct region region, const bool *flowing, struct gutter gutter)
{
    struct side sides[2] = {0};

    for (size_t i = gutter.first; i < gutter.end; i++) {
        struct side *side = &sides[region.runs[i].box.left >= gutter.x];
        size_t bytes = strlen(region.runs[i].text);

        side->bytes += bytes;
        side->flowing_bytes += flowing[i] ? bytes : 0;
        side->flowing_lines += flowing[i];
    }
    size_t lines = sides[0].flowing_lines + sides[1].flowing_lines;
    if (!is_prose(sides[0]) || !is_prose(sides[1]) || lines < LEAST_FLOWING_LINES ||
        keeps_step((struct region){region.runs + gutter.first, gutter.end - gutter.first},
                   gutter.x))
        return 0;
    return lines;
}

static size_t stretch_end(struct region region, size_t first, double x)
{
    double bottom = region.runs[first].box.bottom;
    size_t end = first;

    for (; end < region.count; end++) {
        struct box box = region.runs[end].box;

        if ((box.left < x && box.right > x) || box.top - bottom > STRETCH_GAP * box_height(box))
            break;
        bottom = fmax(bottom, box.bottom);
    }
    return end;
}

/* A column's left edge is where some flowing line starts. */
static struct gutter best_gutter(struct region region)
{
    SCOPE;
    bool *flowing = scope_alloc(region.count);
    struct gutter best = {0};

    for (size_t i = 0; i < region.count; i++)
        flowing[i] = flows(region, i);
    for (size_t i = 0; i < region.count; i++) {
        struct box box = region.runs[i].box;
        struct gutter gutter = {.x = box.left - box_height(box) / 3};

        while (flowing[i] && gutter.first <= i) {
            gutter.end = stretch_end(region, gutter.first, gutter.x);
            if (gutter.end > i)
                gutter.score = score_of(region, flowing, gutter);
            if (gutter.score > best.score)
                best = gutter;
            gutter.first = gutter.end > gutter.first ? gutter.end : gutter.first + 1;
        }
    }
    return best;
}

/* NOLINTNEXTLINE(misc-no-recursion): MOST_DEPTH bounds it */
static void write_region(const struct page_writer *writer, struct region region, int depth)
{
    if (region.count == 0)
        return;
    region_sort_down(region);

    struct gutter gutter =
        depth < MOST_DEPTH && region.count <= MOST_RUNS ? best_gutter(region) : (struct gutter){0};
    if (!gutter.score) {
        page_write_text(writer, region);
        return;
    }
    size_t middle = gutter.first;
    region_sort_across((struct region){region.runs + gutter.first, gutter.end - gutter.first});
    while (region.runs[middle].box.left < gutter.x)
        middle++;

    const size_t edges[] = {0, gutter.first, middle, gutter.end, region.count};
    for (size_t i = 0; i + 1 < COUNT(edges); i++)
        write_region(writer, (struct region){region.runs + edges[i], edges[i + 1] - edges[i]},
                     depth + 1);
}

void page_write_columns(const struct page_writer *writer, struct region region)
{
    write_region(writer, region, 0);
}
