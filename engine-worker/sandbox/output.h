/* output.h - what is kept of a stream of any length: its start, and its end, where errors are. */
#ifndef TP_OUTPUT_H
#define TP_OUTPUT_H

#include "lib/buf.h"

struct output {
    struct buf head, tail;
    size_t total;
};

/* Keeps about `most` bytes. The caller frees it. */
struct output output_new(size_t most);
void output_free(struct output *output);

void output_add(struct output *output, const char *bytes, size_t len);

/* As text, in scope, with a notice of whatever was cut or repaired. */
const char *output_text(const struct output *output);

#endif
