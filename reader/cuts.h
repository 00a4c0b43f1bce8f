/* cuts.h - where to cut prose: between paragraphs if it can, else sentences, lines or words. Pure.
 */
#ifndef TP_CUTS_H
#define TP_CUTS_H

#include "lib/base.h"

/* How much of the text's `len` bytes to take, given room for `most`. */
size_t cut_end(const char *text, size_t len, size_t most);

/* Where the next piece starts, so that it repeats about a quarter of these `len` bytes. */
size_t cut_overlap(const char *text, size_t len);

#endif
