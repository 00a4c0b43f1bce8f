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
 * After a success, read `out` and call program_end. */
MUST_USE bool program_start(struct program *program, const char *const *argv, FILE *input,
                            int64_t deadline, struct error *err);

/* Its exit status, or -1 if a signal ended it. Sets *complaints, in scope, unless that is NULL. */
int program_end(struct program *program, const char **complaints);

/* All that it prints, in scope and followed by a NUL; NULL if it fails. `len` may be NULL. */
char *program_output(const char *const *argv, FILE *input, int64_t deadline, size_t *len);

/* Splits a line of output in place, into at most PROGRAM_FIELDS. Returns how many. */
size_t program_fields(char *line, const char *separators, const char **fields);

#endif
