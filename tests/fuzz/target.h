/* target.h - a target gives any bytes to one of our parsers, as its callers would.
 *
 * The sanitizers watch it, and it holds the result to what the parser's header promises. Its seeds,
 * and every input that has shown a fault, are in corpus/NAME/. */
#ifndef TP_FUZZ_TARGET_H
#define TP_FUZZ_TARGET_H

#include "lib/json.h"
#include "lib/text.h"

/* Called in a scope. Nothing follows the bytes, so reading past them is seen. */
typedef void target_fn(const char *bytes, size_t len);

struct target {
    const char *name;
    target_fn *run;
};

/* Ends with a NULL name. */
extern const struct target targets[];

void target_run(const struct target *target, const void *bytes, size_t len);

#define HOLDS(promise)                                                                             \
    ((promise) ? (void)0 : fatal("%s:%d: not so: %s", __FILE__, __LINE__, #promise))

/* NULL is not text. */
bool is_text(const char *text);

/* Every string in the value is text, or else err says why there is no value. */
void check_result(const json_t *value, const struct error *err);
void check_refusal(const struct error *err);

/* Takes the first line, without its end, off the bytes. It is repaired into text. */
const char *take_line(const char **bytes, size_t *len);

/* Writes a file in a folder that lasts as long as the process, and returns that folder. */
const char *save_as(const char *name, const char *bytes, size_t len);

/* binary.c */
target_fn fuzz_audio, fuzz_bus, fuzz_tar, fuzz_tarball, fuzz_zone;
/* documents.c */
target_fn fuzz_code, fuzz_csv, fuzz_docx, fuzz_html, fuzz_markdown, fuzz_table, fuzz_xlsx;
/* images.c */
target_fn fuzz_image;
/* requests.c */
target_fn fuzz_multipart, fuzz_request;
/* sockets.c */
target_fn fuzz_websocket;
/* streams.c */
target_fn fuzz_stream;
/* texts.c */
target_fn fuzz_address, fuzz_answer, fuzz_browsed, fuzz_cron, fuzz_dotenv, fuzz_front_matter,
    fuzz_json, fuzz_mesh, fuzz_procedure, fuzz_schema;

#endif
