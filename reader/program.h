/* program.h - runs one of the system's programs, such as poppler's, and reads what it prints. */
#ifndef TP_PROGRAM_H
#define TP_PROGRAM_H

#include <stdio.h>
#include <sys/types.h>

#include "lib/error.h"

/* An argument that names the program's input, for one that has to seek in it. */
#define PROGRAM_INPUT "/proc/self/fd/0"

#define PROGRAM_MISSING 127
#define PROGRAM_FIELDS 16

#define ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

struct program {
    FILE *out, *errs;
    pid_t pid;
};

/* A nameless file that holds these bytes. The caller closes it. On failure: NULL. */
FILE *program_file(const char *bytes, size_t len, struct error *err);

/* Borrows the input. The program is ended at the deadline, on the steady clock, unless that is 0.
 * After a success, read `out` and call program_end or program_stop. */
MUST_USE bool program_start(struct program *program, const char *const *argv, FILE *input,
                            int64_t deadline, struct error *err);

/* All that it has yet to print, in scope and followed by a NUL; NULL if that is too much. `len` may
 * be NULL. */
char *program_read(struct program *program, size_t *len);

/* The start of its standard error so far, in scope. */
const char *program_complaints(const struct program *program);

/* Waits for it. Returns its exit status, or -1 if a signal ended it. */
int program_end(struct program *program);

/* Ends it without waiting for it to finish. */
void program_stop(struct program *program);

/* Starts, reads and ends a program. NULL if it fails. */
char *program_output(const char *const *argv, FILE *input, int64_t deadline, size_t *len);

/* Splits a line of output in place, into at most PROGRAM_FIELDS. Returns how many. */
size_t program_fields(char *line, const char *separators, const char **fields);

#endif
