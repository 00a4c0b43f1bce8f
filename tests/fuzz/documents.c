/* Targets for the reader. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zip.h>

#include "reader/chunks.h"
#include "reader/excerpt.h"
#include "reader/map/outline.h"
#include "reader/query/query.h"
#include "tests/fuzz/target.h"

#define NEXT_PART "\n--"

static struct document document_of(const char *bytes, size_t len)
{
    return (struct document){text_copy(bytes, len), len, .base = "https://site.example/a/b"};
}

static void print_all(const struct contents *contents)
{
    struct error err = {0};
    char *printed = NULL;
    size_t len = 0;
    FILE *out = must(open_memstream(&printed, &len));

    contents_print(contents, out);
    chunks_print(contents, out);
    chunks_print_matches(contents, "total", out);
    HOLDS(excerpt_print(contents, 0, out, &err));
    HOLDS(fclose(out) == 0 && text_valid_prefix(printed, len) == len);
    free(printed);
}

static void parse_with(parse_fn *parse, enum counting counting, struct document document)
{
    struct error err = {0};
    struct contents contents = contents_new();

    contents.counting = counting;
    contents.headings = counting != COUNT_ROWS;
    if (parse(&document, &contents, &err))
        print_all(&contents);
    else
        check_refusal(&err);
}

static bool parse_html(const struct document *document, struct contents *contents,
                       struct error *err)
{
    const char *text = read_html(document, err);

    return text && contents_add(contents, (struct part){.text = text}, err);
}

static bool parse_text(const struct document *document, struct contents *contents,
                       struct error *err)
{
    const char *text = read_text(document, err);

    return text && contents_add(contents, (struct part){.text = text}, err);
}

void fuzz_csv(const char *bytes, size_t len)
{
    parse_with(parse_csv, COUNT_ROWS, document_of(bytes, len));
}

void fuzz_html(const char *bytes, size_t len)
{
    parse_with(parse_html, COUNT_PARAGRAPHS, document_of(bytes, len));
}

void fuzz_markdown(const char *bytes, size_t len)
{
    parse_with(parse_text, COUNT_LINES, document_of(bytes, len));
}

/* A zip file's checksums would stop every change, so the input is its parts: each is a name on one
 * line and its bytes, with NEXT_PART between. */
static struct document zipped(const char *bytes, size_t len)
{
    zip_source_t *file = must(zip_source_buffer_create(NULL, 0, 0, NULL));
    zip_t *zip = must(zip_open_from_source(file, ZIP_TRUNCATE, NULL));
    zip_stat_t about;

    zip_source_keep(file);
    HOLDS(zip_dir_add(zip, "empty", 0) >= 0); /* with no part, libzip would write nothing */
    do {
        const char *name = text_or(take_line(&bytes, &len), "part");
        const char *end = memmem(bytes, len, NEXT_PART, strlen(NEXT_PART));
        zip_source_t *part =
            must(zip_source_buffer(zip, bytes, end ? (size_t)(end - bytes) : len, 0));
        zip_int64_t index = zip_file_add(zip, text_clip(name, 200), part, ZIP_FL_OVERWRITE);
        size_t taken = end ? (size_t)(end - bytes) + strlen(NEXT_PART) : len;

        if (index < 0)
            zip_source_free(part);
        else
            HOLDS(zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0);
        bytes += taken;
        len -= taken;
    } while (len > 0);
    HOLDS(zip_close(zip) == 0 && zip_source_stat(file, &about) == 0 && zip_source_open(file) == 0);

    char *whole = scope_alloc(about.size + 1);
    HOLDS(zip_source_read(file, whole, about.size) == (zip_int64_t)about.size);
    zip_source_free(file);
    return (struct document){whole, about.size};
}

void fuzz_docx(const char *bytes, size_t len)
{
    parse_with(parse_docx, COUNT_PARAGRAPHS, zipped(bytes, len));
}

void fuzz_xlsx(const char *bytes, size_t len)
{
    parse_with(parse_xlsx, COUNT_ROWS, zipped(bytes, len));
}

/* SQL on one line, then the CSV file that it calls t. */
void fuzz_table(const char *bytes, size_t len)
{
    struct error err = {0};
    const char *request =
        json_text(OBJECT(KV("sql", take_line(&bytes, &len)), KV("most_ms", 1000)));
    int here = open(".", O_PATH | O_CLOEXEC);

    HOLDS(chdir(save_as("t.csv", bytes, len)) == 0);
    const char *answer = read_query(&(struct document){request, strlen(request)}, &err);
    HOLDS(fchdir(here) == 0 && close(here) == 0);
    if (answer)
        HOLDS(is_text(answer));
    else
        check_refusal(&err);
}

/* A file's name on one line, then its code. Ctags is not asked. */
void fuzz_code(const char *bytes, size_t len)
{
    const char *path = take_line(&bytes, &len);
    struct source source = {path, text_repair(bytes, len)};
    struct buf outline = BUF(16 * MIB);

    if (language_of(path) != LANGUAGES)
        outline_write(&source, &outline);
    HOLDS(is_text(buf_finish(&outline)));
}
