/* poppler.h - the text of a PDF's pages, one after another. Everything is in scope.
 *
 * Poppler's programs say where each word is, and page.h lays them out. */
#ifndef TP_POPPLER_H
#define TP_POPPLER_H

#include "reader/program.h"

struct poppler {
    FILE *pdf;
    size_t count; /* of pages */
    size_t next;  /* from 1 */
    struct program program;
};

struct leaf {
    const char *text; /* "" if it has none that means anything */
    double area;      /* in square points */
    bool missing;     /* poppler gave up before it */
};

/* Borrows the file. After a success, call poppler_close. On failure err says whether the file is
 * encrypted or damaged, or that poppler is not installed. */
MUST_USE bool poppler_open(struct poppler *poppler, FILE *pdf, size_t first, struct error *err);

/* Fails only if the page has too much text. */
MUST_USE bool poppler_next(struct poppler *poppler, struct leaf *leaf, struct error *err);

/* Whether it has met an error in the file so far. */
bool poppler_found_faults(const struct poppler *poppler);

void poppler_close(struct poppler *poppler);

#endif
