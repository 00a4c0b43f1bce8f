/* expect.h - an expectation says what done means for a run. Pure, and all results are in scope.
 *
 *   {files?, contains?, schema?, command?, retries?, file?, lenient?}
 *
 * All but the last two are as expect_fields describes them. `file` is the one that a batch's step
 * is for. With `lenient` the schema is only asked for: missing it fails no run. The worker's
 * checking.h says how a run is held to it. */
#ifndef TP_EXPECT_H
#define TP_EXPECT_H

#include "lib/fields.h"

#define EXPECT_PERFORMER "check"
#define EXPECT_COMMAND_PERFORMER "check_command"
#define USUAL_HAND_BACKS 2

/* What a check came to. */
#define CHECK_PASSED "passed"
#define CHECK_HANDED_BACK "handed_back"
#define CHECK_WARNED "warned"
#define CHECK_FAILED "failed"

extern const struct field expect_fields[];

/* A row for a field table. A misspelt member would check nothing, so it is refused. */
extern const char *const expect_no_others[];
/* clang-format off */
#define EXPECT_FIELD(doc)                                                                          \
    {"expect", FIELD_OBJECT, doc, .alias = "expectations", .fields = expect_fields,                \
     .closed_but = expect_no_others, .nullable = true}
/* clang-format on */

/* Of a task, or a mission's options: its `expect`, with what `structured_output` adds; or NULL. */
const json_t *expect_of_task(const json_t *task);

/* Whether it has anything that could fail a run. */
bool expect_can_fail(const json_t *expect);

/* A batch's expectation, for one of its files. */
json_t *expect_for_file(const json_t *expect, const char *file);

/* Whether one of `files` is a pattern, and whether it covers a path. */
bool expect_is_pattern(const char *wanted);
bool expect_covers(const char *wanted, const char *path);

/* What an agent is told beforehand; NULL if nothing. It leaves out `contains`, which may well be
 * the answer. */
const char *expect_words(const json_t *expect);

/* What is wrong, by the checks of a check_result. */
const char *expect_faults(const json_t *checks);

/* The part of an answer that is to be JSON: all of it, or else its only code block. */
const char *expect_json_in(const char *answer);

#endif
