/* expect.h - the flags that say what done means. */
#ifndef TP_CLI_EXPECT_H
#define TP_CLI_EXPECT_H

#include "cli/command.h"

/* clang-format off */
#define EXPECT_FLAGS                                                                               \
    {"expect-file", "PATH", "It must write this file. May be repeated.", .repeats = true},         \
    {"expect-text", "WORDS", "Its result must hold these. May be repeated.", .repeats = true},     \
    {"expect-schema", "FILE", "Its result must fit the JSON Schema in this file."},                \
    {"expect-command", "COMMAND", "This must succeed, in a read-only sandbox."},                   \
    {"expect-retries", "N", "How often a failure is handed back; otherwise 2."}
/* clang-format on */

/* Gives `body` an `expect`, if any of them was given. Returns an exit code, having said why if it
 * is not 0. */
int expect_from_flags(const struct args *args, json_t *body);

#endif
