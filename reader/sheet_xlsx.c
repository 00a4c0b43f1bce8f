/* sheet_xlsx.c - reads a workbook: its list of parts, its strings and formats, then each sheet. */
#include <stdlib.h>
#include <string.h>

#include "lib/json.h"
#include "lib/text.h"
#include "reader/archive.h"
#include "reader/sheet_draft.h"
#include "reader/sheet_values.h"

#define MOST_SHEETS 256
#define MOST_CELL_BYTES MIB
#define MOST_FORMATS 65536
#define MOST_MERGED_ROWS 1000

struct merge {
    size_t column;
    uint32_t top, bottom;
};

struct book {
    struct archive *archive;
    struct sheet_draft draft;
    const char *folder; /* of the part whose links are read */
    json_t *parts;      /* paths, by a link's id and by its kind */
    json_t *sheets;     /* [{name, id, hidden}] */
    json_t *codes;      /* of number formats, by id */
    struct buf strings; /* const char * */
    struct buf formats; /* struct number_format, by a cell's style */
    struct buf merges;  /* struct merge */
    bool from_1904, recalculates, has_results;

    /* Where the walk is. */
    struct buf value, formula, *into;
    bool in_cell_styles, in_phonetics, is_formula;
    char type[16];
    size_t column, next_column, style;
    uint32_t row;
};

static bool is_on(const char *flag)
{
    return text_is(flag, "1") || text_is(flag, "true");
}

static long number_in(const char **attributes, const char *name)
{
    return strtol(text_or(xml_attribute(attributes, name), "0"), NULL, 10);
}

static bool open_link(void *context, const char *name, const char **attributes,
                      UNUSED struct error *err)
{
    struct book *book = context;
    const char *id = xml_attribute(attributes, "Id");
    const char *kind = strrchr(text_or(xml_attribute(attributes, "Type"), ""), '/');
    const char *target = xml_attribute(attributes, "Target");

    if (text_is(name, "Relationship") && id && kind && target)
        PUT(book->parts, text_is(kind, "/worksheet") ? id : kind,
            *target == '/' ? target + 1 : strf("%s%s", book->folder, target));
    return true;
}

static bool open_in_workbook(void *context, const char *name, const char **attributes,
                             struct error *err)
{
    struct book *book = context;
    const char *state = xml_attribute(attributes, "state");

    if (text_is(name, "workbookPr"))
        book->from_1904 |= is_on(xml_attribute(attributes, "date1904"));
    else if (text_is(name, "calcPr"))
        book->recalculates = is_on(xml_attribute(attributes, "fullCalcOnLoad"));
    else if (text_is(name, "sheet"))
        PUSH(book->sheets, OBJECT(KV("name", text_or(xml_attribute(attributes, "name"), "Sheet")),
                                  KV("id", text_or(xml_attribute(attributes, "id"), "")),
                                  KV("hidden", json_boolean(state && !text_is(state, "visible")))));
    return json_array_size(book->sheets) <= MOST_SHEETS ||
           fail(err, ERR_TOO_LARGE, "It has more than %d sheets.", MOST_SHEETS);
}

static bool open_in_styles(void *context, const char *name, const char **attributes,
                           UNUSED struct error *err)
{
    struct book *book = context;
    const char *id = text_or(xml_attribute(attributes, "numFmtId"), "0");

    if (text_is(name, "numFmt") && json_object_size(book->codes) < MOST_FORMATS) {
        PUT(book->codes, id, xml_attribute(attributes, "formatCode"));
    } else if (text_is(name, "cellXfs") || text_is(name, "cellStyleXfs")) {
        book->in_cell_styles = text_is(name, "cellXfs");
    } else if (text_is(name, "xf") && book->in_cell_styles) {
        struct number_format format =
            number_format_of(number_in(attributes, "numFmtId"), json_str(book->codes, id));
        buf_add(&book->formats, &format, sizeof format);
    }
    return true;
}

/* Office writes a control character as _x000D_, and a literal _x as _x005F_x. */
static const char *value_as_text(struct book *book)
{
    char *text = book->value.data;
    size_t len = 0;

    for (size_t at = 0; at < book->value.len; at++) {
        char c = text[at];

        if (c == '_' && text_starts(text + at, "_x00") &&
            strspn(text + at + 4, "0123456789ABCDEF") == 2 && text[at + 6] == '_' &&
            text[at + 4] < '8') {
            c = (char)strtol(text + at + 4, NULL, 16);
            at += 6;
        }
        if (c != '\r' && c != '\0')
            text[len++] = c;
    }
    return sheet_draft_text(&book->draft, buf_text(&book->value), len);
}

static struct cell cell_of_number(struct book *book)
{
    const struct number_format *formats = (const void *)book->formats.data;
    bool styled = book->style < book->formats.len / sizeof *formats;
    char text[VALUE_ROOM];
    enum cell_kind kind = stored_number(buf_text(&book->value),
                                        styled ? formats[book->style] : (struct number_format){0},
                                        book->from_1904, text);

    return (struct cell){kind == CELL_TEXT ? value_as_text(book)
                                           : sheet_draft_text(&book->draft, text, strlen(text)),
                         kind};
}

static bool end_cell(struct book *book, struct error *err)
{
    const char *const *strings = (const void *)book->strings.data;
    const char *value = buf_text(&book->value);
    struct cell cell = {"", CELL_TEXT};

    if (book->is_formula && !*value && !text_is(book->type, "str")) {
        cell = (struct cell){strf("=%s", buf_text(&book->formula)), CELL_UNCOMPUTED};
    } else if (!*value) {
        return true;
    } else if (text_is(book->type, "s")) {
        size_t index = strtoul(value, NULL, 10);

        if (index >= book->strings.len / sizeof *strings)
            return fail(err, ERR_MEDIA_TYPE, "It is damaged: the text of cell %s%u is missing.",
                        sheet_column_letters(book->column), book->row);
        cell.text = strings[index];
    } else if (text_is(book->type, "b")) {
        cell.text = is_on(value) ? "TRUE" : "FALSE";
    } else if (text_is(book->type, "n")) {
        cell = cell_of_number(book);
    } else {
        cell =
            (struct cell){value_as_text(book), text_is(book->type, "e") ? CELL_ERROR : CELL_TEXT};
    }
    cell.is_formula = book->is_formula;
    cell.adds_column =
        cell.is_formula && formula_adds_column(buf_text(&book->formula), book->column);
    book->has_results |=
        cell.is_formula && cell.kind != CELL_UNCOMPUTED && !text_is(cell.text, "0");
    return sheet_draft_cell(&book->draft, book->column, cell, err);
}

static void start_cell(struct book *book, const char **attributes)
{
    uint32_t row;

    if (!cell_reference(text_or(xml_attribute(attributes, "r"), ""), &book->column, &row))
        book->column = book->next_column;
    book->next_column = book->column + 1;
    book->style = (size_t)number_in(attributes, "s");
    book->is_formula = false;
    (void)snprintf(book->type, sizeof book->type, "%s",
                   text_or(xml_attribute(attributes, "t"), "n"));
    buf_clear(&book->value);
    buf_clear(&book->formula);
}

static void note_merge(struct book *book, const char *range)
{
    struct merge merge;
    size_t last_column;
    const char *rest = cell_reference(range, &merge.column, &merge.top);

    if (rest && *rest == ':' && cell_reference(rest + 1, &last_column, &merge.bottom) &&
        merge.bottom > merge.top && merge.bottom - merge.top < MOST_MERGED_ROWS)
        buf_add(&book->merges, &merge, sizeof merge);
}

/* For a sheet, and for the shared strings, which are written as a cell's own are. */
static bool open_in_cells(void *context, const char *name, const char **attributes,
                          UNUSED struct error *err)
{
    struct book *book = context;

    if (text_is(name, "c") || text_is(name, "si")) {
        start_cell(book, attributes);
    } else if (text_is(name, "v") || (text_is(name, "t") && !book->in_phonetics)) {
        book->into = &book->value;
    } else if (text_is(name, "f")) {
        book->into = &book->formula;
        book->is_formula = true;
    } else if (text_is(name, "row")) {
        long number = number_in(attributes, "r");

        book->row = number > 0 ? (uint32_t)number : book->row + 1;
        book->next_column = 0;
    } else if (text_is(name, "rPh")) {
        book->in_phonetics = true;
    } else if (text_is(name, "mergeCell")) {
        note_merge(book, text_or(xml_attribute(attributes, "ref"), ""));
    }
    return true;
}

static bool close_in_cells(void *context, const char *name, struct error *err)
{
    struct book *book = context;

    book->into = NULL;
    if (book->value.full)
        return fail(err, ERR_TOO_LARGE, "One of its cells holds more than %zu MiB.",
                    MOST_CELL_BYTES / MIB);
    if (text_is(name, "c"))
        return end_cell(book, err);
    if (text_is(name, "row"))
        return sheet_draft_end_row(&book->draft, book->row, err);
    if (text_is(name, "rPh"))
        book->in_phonetics = false;
    if (text_is(name, "si")) {
        const char *text = value_as_text(book);

        buf_add(&book->strings, &text, sizeof text);
    }
    return !book->strings.full ||
           fail(err, ERR_TOO_LARGE, "It has more than %d cells. Split it.", MOST_FILE_CELLS);
}

static void on_text(void *context, const char *bytes, size_t len)
{
    struct book *book = context;

    if (book->into)
        buf_add(book->into, bytes, len);
}

static int compare_row(const void *number, const void *row)
{
    uint32_t a = *(const uint32_t *)number, b = ((const struct sheet_row *)row)->number;

    return (a > b) - (a < b);
}

/* A label that is merged down several rows belongs to each. A number would be counted twice. */
static void spread(const struct sheet *sheet, const struct merge *merge)
{
    struct sheet_row *top =
        bsearch(&merge->top, sheet->rows, sheet->count, sizeof *top, compare_row);
    const struct cell *label = top ? sheet_cell(top, merge->column) : NULL;

    if (!label || (label->kind != CELL_TEXT && label->kind != CELL_DATE))
        return;
    for (struct sheet_row *row = top + 1;
         row < sheet->rows + sheet->count && row->number <= merge->bottom; row++)
        if (merge->column < row->count)
            row->cells[merge->column] = *label;
}

/* Some libraries store 0 for every formula, and leave the sums to whoever opens the file. */
static void doubt_results(struct sheet *sheet)
{
    for (; sheet; sheet = sheet->next)
        for (struct sheet_row *row = sheet->rows; row < sheet->rows + sheet->count; row++)
            for (struct cell *cell = row->cells; cell < row->cells + row->count; cell++)
                if (cell->is_formula && cell->kind != CELL_UNCOMPUTED)
                    *cell = (struct cell){"=", CELL_UNCOMPUTED, true, cell->adds_column};
}

static bool walk(struct book *book, const char *part,
                 bool (*on_open)(void *, const char *, const char **, struct error *),
                 struct error *err)
{
    struct xml_walk callbacks = {on_open, on_open == open_in_cells ? close_in_cells : NULL, on_text,
                                 book};

    return !part || archive_walk(book->archive, part, &callbacks, err);
}

static bool read_index(struct book *book, struct error *err)
{
    if (!walk(book, "_rels/.rels", open_link, err))
        return false;

    const char *index = text_or(json_str(book->parts, "/officeDocument"), "xl/workbook.xml");
    const char *slash = strrchr(index, '/');
    const char *name = slash ? slash + 1 : index;

    if (text_ends(index, ".bin"))
        return fail(err, ERR_MEDIA_TYPE, "It is a binary workbook (XLSB). Save it as XLSX.");
    book->folder = text_copy(index, (size_t)(name - index));
    return walk(book, strf("%s_rels/%s.rels", book->folder, name), open_link, err) &&
           walk(book, index, open_in_workbook, err) &&
           walk(book, json_str(book->parts, "/styles"), open_in_styles, err) &&
           walk(book, json_str(book->parts, "/sharedStrings"), open_in_cells, err);
}

static struct sheet *read_sheets(struct book *book, struct error *err)
{
    struct sheet *first = NULL, **last = &first;

    EACH (entry, book->sheets) {
        const char *part = json_str(book->parts, json_str(entry, "id"));
        if (!part) /* a chart */
            continue;

        book->row = 0;
        buf_clear(&book->merges);
        bool read = walk(book, part, open_in_cells, err);
        struct sheet *sheet = sheet_draft_end_sheet(&book->draft);
        if (!read)
            return NULL;

        const struct merge *merges = (const void *)book->merges.data;
        for (size_t i = 0; i < book->merges.len / sizeof *merges; i++)
            spread(sheet, &merges[i]);
        sheet->name = json_str(entry, "name");
        sheet->hidden = json_bool(entry, "hidden");
        *last = sheet;
        last = &sheet->next;
    }
    if (!first)
        fail(err, ERR_MEDIA_TYPE, "It has no sheets, so it is not really XLSX.");
    if (book->recalculates && !book->has_results)
        doubt_results(first);
    return first;
}

struct sheet *sheets_from_xlsx(const struct document *document, struct error *err)
{
    struct book *book = scope_alloc(sizeof *book);

    book->archive = archive_open(document, "XLSX", err);
    if (!book->archive)
        return NULL;
    book->folder = "";
    book->parts = json_object();
    book->sheets = json_array();
    book->codes = json_object();
    book->strings = BUF(MOST_FILE_CELLS * sizeof(char *));
    book->formats = BUF(MOST_FORMATS * sizeof(struct number_format));
    book->merges = BUF(4 * MIB);
    book->value = BUF(MOST_CELL_BYTES);
    book->formula = BUF(MOST_CELL_BYTES);

    struct sheet *sheets = read_index(book, err) ? read_sheets(book, err) : NULL;
    struct buf *bufs[] = {&book->strings, &book->formats, &book->merges, &book->value,
                          &book->formula};
    for (size_t i = 0; i < COUNT(bufs); i++)
        buf_free(bufs[i]);
    archive_close(book->archive);
    return sheets;
}
