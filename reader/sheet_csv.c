/* sheet_csv.c - reads delimited text, working out what the delimiter is. */
#include <csv.h>
#include <string.h>

#include "lib/arena.h"
#include "lib/text.h"
#include "reader/charset.h"
#include "reader/sheet_draft.h"

/* The first wins a tie: commas also turn up within numbers. */
#define DELIMITERS "\t;|,"
#define EXCEL_HINT "sep="
#define SAMPLED_BYTES (64 * KIB)

struct tally {
    size_t rows_with[MOST_SHEET_COLUMNS + 1];
    size_t fields, stray_quotes;
};

struct reading {
    struct sheet_draft draft;
    size_t column;
    uint32_t rows;
    struct error *err;
    bool failed;
};

static struct csv_parser parser_for(char delimiter)
{
    struct csv_parser parser;

    if (csv_init(&parser, CSV_REPALL_NL) != 0)
        fatal("cannot start the CSV parser");
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_blk_size(&parser, 64 * KIB);
    return parser;
}

static void tally_field(void *bytes, size_t len, void *context)
{
    struct tally *tally = context;

    tally->fields++;
    tally->stray_quotes += len > 0 && memchr(bytes, '"', len);
}

static void tally_row(UNUSED int end, void *context)
{
    struct tally *tally = context;

    tally->rows_with[min64((int64_t)tally->fields, MOST_SHEET_COLUMNS)]++;
    tally->fields = 0;
}

/* Higher the more rows it splits into the same number of fields; 0 if it splits none. */
static size_t fit_of(const char *text, char delimiter)
{
    struct csv_parser parser = parser_for(delimiter);
    struct tally tally = {0};
    size_t most = 0;

    (void)csv_parse(&parser, text, strnlen(text, SAMPLED_BYTES), tally_field, tally_row, &tally);
    (void)csv_fini(&parser, tally_field, tally_row, &tally);
    csv_free(&parser);
    for (size_t fields = 2; fields <= MOST_SHEET_COLUMNS; fields++)
        if (tally.rows_with[fields] > most)
            most = tally.rows_with[fields];
    return most ? most * 2 + (tally.stray_quotes == 0) : 0;
}

/* One name above nothing but numbers, whose commas are their own. */
static bool is_one_column(const char *text)
{
    const char *body = text + strcspn(text, ",\n");

    return *body == '\n' && !body[strspn(body, "0123456789,.-+ \n")];
}

static char delimiter_of(const char *text)
{
    char best = DELIMITERS[0];
    size_t best_fit = 0;

    if (is_one_column(text))
        return best;
    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        size_t fit = fit_of(text, *delimiter);

        if (fit > best_fit) {
            best = *delimiter;
            best_fit = fit;
        }
    }
    return best;
}

static void on_field(void *bytes, size_t len, void *context)
{
    struct reading *reading = context;

    if (reading->failed)
        return;

    /* ="007" is how exports keep a spreadsheet from dropping the zeros. */
    const char *text = bytes;
    bool guarded = len >= 3 && text[0] == '=' && text[1] == '"' && text[len - 1] == '"';
    struct cell cell = {guarded ? sheet_draft_text(&reading->draft, text + 2, len - 3)
                                : sheet_draft_text(&reading->draft, text, len),
                        CELL_TEXT};
    reading->failed = !sheet_draft_cell(&reading->draft, reading->column++, cell, reading->err);
}

static void on_row(UNUSED int end, void *context)
{
    struct reading *reading = context;

    reading->column = 0;
    reading->failed =
        reading->failed || !sheet_draft_end_row(&reading->draft, ++reading->rows, reading->err);
}

static bool parse(const char *text, char delimiter, struct reading *reading)
{
    struct csv_parser parser = parser_for(delimiter);
    size_t len = strlen(text);
    bool whole = csv_parse(&parser, text, len, on_field, on_row, reading) == len;

    /* A quote within a field is let pass, but not one that swallows the rest of the file. */
    whole = whole && csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI) == 0 &&
            csv_fini(&parser, on_field, on_row, reading) == 0;
    csv_free(&parser);
    return !reading->failed && (whole || fail(reading->err, ERR_MEDIA_TYPE,
                                              "Row %u opens a quotation mark that is never closed.",
                                              reading->rows + 1));
}

struct sheet *sheets_from_csv(const struct document *document, struct error *err)
{
    const char *text = charset_decode(document, NULL, err);
    if (!text)
        return NULL;

    const char *hint = text_starts(text, EXCEL_HINT) ? text + strlen(EXCEL_HINT) : "";
    bool hinted = hint[0] && hint[1] == '\n';
    char delimiter = (char)(hinted ? hint[0] : delimiter_of(text));
    struct reading *reading = scope_alloc(sizeof *reading);

    reading->err = err;
    bool read = parse(hinted ? hint + 2 : text, delimiter, reading);
    struct sheet *sheet = sheet_draft_end_sheet(&reading->draft);
    sheet->delimiter = delimiter;
    return read ? sheet : NULL;
}
