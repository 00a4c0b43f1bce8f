/* page.h - words at their places on a page, and the Markdown that they make. Pure, and in scope.
 *
 *   words ──► runs ──────► regions, in reading order ─► headings, paragraphs and tables
 *             page_runs.c  page_columns.c               page_text.c and page_table.c
 *
 * A run is the words of one line up to a gap: a line of a column, or of a table's cell. All
 * distances are measured in heights of text, so the unit does not matter. y grows downwards. */
#ifndef TP_PAGE_H
#define TP_PAGE_H

#include "lib/buf.h"

struct box {
    double left, top, right, bottom;
};

struct run {
    struct box box;
    const char *text;
    int words;
    double first_width; /* of its first word */
};

/* All zeroes is an empty page. */
struct page {
    struct run *words;
    size_t count, room;
    size_t bytes;
    bool sizes_unsure; /* so tall letters make no heading */
};

/* Words may come in any order. Copies the text. */
void page_add_word(struct page *page, struct box box, const char *text);

/* A quarter of a turn. */
void page_turn_left(struct page *page);

void page_write(struct page *page, struct buf *out);

/* The rest is for the page*.c files. */

/* Some of a page's runs, from the top down; or, as a line, from the left. */
struct region {
    struct run *runs;
    size_t count;
};

struct page_line {
    struct region region;
    struct box box;
    bool is_heading; /* once it is written */
};

struct page_writer {
    struct buf *out;
    double usual_height, usual_letter_width;
};

double box_height(struct box box);
struct box box_union(struct box a, struct box b);
bool boxes_share_line(struct box a, struct box b);
double run_letter_width(const struct run *run);
struct box region_box(struct region region);
void region_sort_down(struct region region);
void region_sort_across(struct region region);
bool starts_in_lower_case(const char *text);

/* Adds a wrapped line to the text that it continues. */
void page_join(struct buf *out, const char *more);

/* Sorts the words, and returns the runs that they make. */
struct region page_runs(struct region words);

/* Writes a region column by column. */
void page_write_columns(const struct page_writer *writer, struct region region);

/* Writes a region that has no columns. */
void page_write_text(const struct page_writer *writer, struct region region);

/* Writes the table that starts at the first line, if one does. Returns how many lines it took. */
size_t page_write_table(struct buf *out, const struct page_line *lines, size_t count);

#endif
