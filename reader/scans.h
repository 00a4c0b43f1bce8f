/* scans.h - a PDF's pages that are pictures of text. Everything is in scope. */
#ifndef TP_SCANS_H
#define TP_SCANS_H

#include <stdio.h>

#include "lib/json.h"
#include "reader/page.h"

#define SCANS_MEASURED 25 /* pages at a time */

/* Set the first two members, and zero the rest. */
struct scans {
    FILE *pdf;
    int64_t deadline; /* on the steady clock */
    bool asked;
    const char *languages; /* Tesseract's; NULL if it is not installed */
    size_t first_measured; /* 0 for none */
    double areas[SCANS_MEASURED];
};

enum scan {
    SCAN_NEEDLESS, /* the page has text of its own */
    SCAN_READ,
    SCAN_BLANK,
    SCAN_NO_TESSERACT,
    SCAN_NO_TIME,
    SCAN_ILLEGIBLE,
    SCAN_DAMAGED,
    SCAN_KINDS
};

/* The area that pictures cover on a page, in square points. */
double scans_area(struct scans *scans, size_t number);

/* Adds the page's text to `out` if it returns SCAN_READ. Pages count from 1. */
enum scan scans_read(struct scans *scans, size_t number, struct buf *out);

#endif
