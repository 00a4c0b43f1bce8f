/* page_runs.c - joins a page's words into runs; see page.h.
 *
 * A wide gap ends a run. So does a narrow one that goes on, with a straight edge, through the lines
 * around it: the gutter between two columns may be no wider than a space in a justified line. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "lib/arena.h"
#include "lib/text.h"
#include "reader/page.h"

/* A gap is wide if it passes both: typewriters put two spaces after a sentence. */
#define WIDE_IN_HEIGHTS 0.7
#define WIDE_IN_LETTERS 2.1
#define NARROW_GAP 0.4
#define TOUCHING_GAP 0.04
#define EDGE_SLACK 0.08
#define EDGE_REACH 8
#define LEAST_ON_EDGE 2
#define MOST_NEIGHBOURS 400 /* on either side, in the order from the top down */
#define MOST_RUN_BYTES (4 * KIB)

static double middle(struct box box)
{
    return (box.top + box.bottom) / 2;
}

/* The words whose middles are within `reach` of this one's. */
static struct region around(struct region words, const struct run *word, double reach)
{
    size_t at = (size_t)(word - words.runs);
    size_t first = at;
    size_t end = at + 1;

    while (first > 0 && at - first < MOST_NEIGHBOURS &&
           middle(word->box) - middle(words.runs[first - 1].box) < reach)
        first--;
    while (end < words.count && end - at < MOST_NEIGHBOURS &&
           middle(words.runs[end].box) - middle(word->box) < reach)
        end++;
    return (struct region){words.runs + first, end - first};
}

/* The nearest word to the right on its line, leaving out the likes of a watermark; or NULL. */
static struct run *next_word(struct region words, const struct run *word)
{
    double height = box_height(word->box);
    struct region near = around(words, word, height);
    struct run *next = NULL;

    for (struct run *other = near.runs; other < near.runs + near.count; other++)
        if (other->box.left > fmax(word->box.left, word->box.right - height / 2) &&
            boxes_share_line(word->box, other->box) &&
            fabs(log2(box_height(other->box) / height)) < 1.4 &&
            (!next || other->box.left < next->box.left))
            next = other;
    return next;
}

/* Whether other words line up with one edge of this one, down a strip that is clear beside it. */
static bool is_on_edge(struct region words, const struct run *word, bool left_edge)
{
    double height = box_height(word->box);
    double x = left_edge ? word->box.left : word->box.right;
    double clear = x + (left_edge ? -1 : 1) * NARROW_GAP * height / 2;
    struct region near = around(words, word, EDGE_REACH * height);
    double top = -INFINITY;
    double bottom = INFINITY;
    size_t aligned = 0;

    for (const struct run *other = near.runs; other < near.runs + near.count; other++) {
        if (fabs((other->box.left + other->box.right) / 2 - clear) >
            (other->box.right - other->box.left + NARROW_GAP * height * 0.6) / 2)
            continue;
        if (other < word)
            top = fmax(top, other->box.bottom);
        else
            bottom = fmin(bottom, other->box.top);
    }
    for (const struct run *other = near.runs; other < near.runs + near.count; other++)
        aligned += other != word && middle(other->box) > top && middle(other->box) < bottom &&
                   fabs((left_edge ? other->box.left : other->box.right) - x) < EDGE_SLACK * height;
    return aligned >= LEAST_ON_EDGE;
}

static bool are_parted(struct region words, const struct run *run, const struct run *word,
                       const struct run *next)
{
    double height = fmax(box_height(word->box), box_height(next->box));
    double gap = next->box.left - word->box.right;
    bool typed_space = fabs(gap - run_letter_width(word)) < gap / 20 &&
                       fabs(gap - run_letter_width(next)) < gap / 20;

    if (gap < NARROW_GAP * height || typed_space)
        return false;
    return (gap >= WIDE_IN_HEIGHTS * height && gap >= WIDE_IN_LETTERS * run_letter_width(run)) ||
           is_on_edge(words, next, true) || is_on_edge(words, word, false);
}

/* A run's height is the mean of its words'. A raised number is marked, or 10 cubed would be 103. */
static void append(struct run *run, const struct run *word, const struct run *next)
{
    double height = box_height(word->box);
    bool touches = next->box.left - word->box.right < TOUCHING_GAP * height;
    bool raised = touches && isdigit((unsigned char)*next->text) &&
                  word->box.bottom - next->box.bottom > height / 4;
    double share = (next->box.right - next->box.left) / (next->box.right - run->box.left);
    bool fuses = touches && !isdigit((unsigned char)*next->text);

    run->text = raised ? strf("%s^%s^", run->text, next->text)
                       : strf("%s%s%s", run->text, fuses ? "" : " ", next->text);
    run->box.top += share * (next->box.top - run->box.top);
    run->box.bottom += share * (next->box.bottom - run->box.bottom);
    run->box.right = fmax(run->box.right, next->box.right);
    run->words++;
}

struct region page_runs(struct region words)
{
    struct region runs = {scope_alloc(words.count * sizeof *runs.runs)};
    const struct run **nexts = scope_alloc(words.count * sizeof(struct run *));
    bool *follows = scope_alloc(words.count);

    region_sort_down(words);
    for (size_t i = 0; i < words.count; i++) {
        const struct run *next = next_word(words, &words.runs[i]);

        if (next && !follows[next - words.runs]) {
            nexts[i] = next;
            follows[next - words.runs] = true;
        }
    }
    for (size_t i = 0; i < words.count; i++) {
        const struct run *word = follows[i] ? NULL : &words.runs[i];

        for (const struct run *last = NULL; word; last = word, word = nexts[word - words.runs]) {
            struct run *run = last ? &runs.runs[runs.count - 1] : NULL;

            if (run && strlen(run->text) < MOST_RUN_BYTES && !are_parted(words, run, last, word))
                append(run, last, word);
            else
                runs.runs[runs.count++] = *word;
        }
    }
    return runs;
}
