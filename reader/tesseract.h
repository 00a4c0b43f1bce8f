/* tesseract.h - has Tesseract find the words in a picture of a page. Everything is in scope. */
#ifndef TP_TESSERACT_H
#define TP_TESSERACT_H

#include <stdio.h>

#include "reader/page.h"

/* A byte of grey for each pixel, row by row, at about 300 to the inch. */
struct picture {
    const char *pixels;
    size_t width, height;
};

/* The languages to read in; NULL if Tesseract is not installed. Any file will do as its input. */
const char *tesseract_languages(FILE *input);

/* Adds the words, set upright and level. False, with none added, if it is unsure of too many or
 * the deadline passes. */
MUST_USE bool tesseract_read(struct picture picture, const char *languages, int64_t deadline,
                             struct page *page);

#endif
