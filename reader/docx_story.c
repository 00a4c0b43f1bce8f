/* docx_story.c - a Word document's paragraphs and tables, as Markdown; see docx.h.
 *
 * It reads as it would with every tracked change accepted. Tables nest, and so do paragraphs, whose
 * text boxes hold more: each open one is a frame on a stack. */
#include <ctype.h>
#include <string.h>

#include "lib/text.h"
#include "reader/docx.h"

#define MOST_FRAMES 64
#define MOST_COLUMNS 64
#define MOST_REPEATED_BYTES 80
#define MOST_TEXT_BYTES (MOST_CONTENTS_MIB * MIB)

/* What was deleted, moved away or changed, and what is there twice. */
#define SKIPPED " del moveFrom pPrChange rPrChange tcPrChange trPrChange Fallback tabs rt "
#define UNREAD " pic chart relIds imagedata altChunk "

enum frame_kind { BODY, PARAGRAPH, TABLE, CELL };

struct frame {
    enum frame_kind kind;
    struct buf text;
    json_t *properties;
    json_t *rows;     /* of a table */
    const char *link; /* of a paragraph, while within one */
    bool after_item;  /* its last block is a list's item */
};

struct story {
    struct docx *docx;
    const json_t *links;
    struct frame frames[MOST_FRAMES], *top;
    size_t skipping;   /* how deep within a skipped element */
    const char *label; /* for the next paragraph: whose note or comment it opens */
    struct buf piece;
    bool in_text, in_properties, hidden, struck, raised;
};

static bool is_among(const char *name, const char *names)
{
    size_t len = strlen(name);

    for (const char *at = names + 1; len && (at = strstr(at, name)); at++)
        if (at[-1] == ' ' && at[len] == ' ')
            return true;
    return false;
}

static bool push(struct story *story, enum frame_kind kind, struct error *err)
{
    if (story->top == story->frames + MOST_FRAMES - 1)
        return fail(err, ERR_TOO_LARGE,
                    "Its tables or text boxes are nested too deeply: the limit is %d levels, cells "
                    "included.",
                    MOST_FRAMES);
    *++story->top = (struct frame){kind, BUF(MOST_TEXT_BYTES), json_object(),
                                   kind == TABLE ? json_array() : NULL};
    return true;
}

/* Where finished blocks go: the innermost cell, or the body. */
static struct frame *holder(const struct story *story)
{
    struct frame *frame = story->top;

    while (frame->kind != CELL && frame->kind != BODY)
        frame--;
    return frame;
}

static void add_block(const struct story *story, const char *text, bool is_item)
{
    struct frame *frame = holder(story);

    if (frame->text.len > 0)
        buf_puts(&frame->text,
                 frame->kind == CELL || (is_item && frame->after_item) ? "\n" : "\n\n");
    buf_puts(&frame->text, text);
    frame->after_item = is_item;
}

static void end_paragraph(struct story *story, const char *raw, const json_t *properties)
{
    int level = holder(story)->kind == BODY ? docx_heading_level(story->docx, properties) : 0;
    const char *marker = docx_next_marker(story->docx, properties);
    char *text = text_trim(raw);

    if (!*text)
        return;
    for (char *at = text; level && (at = strpbrk(at, "\n\t")); at++)
        *at = ' ';
    if (level)
        text = strf("%.*s %s%s", level, "######", marker + strspn(marker, " "), text);
    else
        text = strf("%s%s%s%s", text_or(story->label, ""), marker,
                    *text == '#' && !*marker && holder(story)->kind == BODY ? "\\" : "", text);
    add_block(story, text, !level && *marker);
    story->label = NULL;
}

static void add_cells(json_t *row, const char *text, const char *count, int64_t otherwise)
{
    int64_t left = 0;

    if (!count || !text_to_int(count, &left))
        left = otherwise;
    for (left = min64(max64(left, otherwise), MOST_COLUMNS); left > 0; left--) {
        PUSH(row, text);
        text = text_clip(text, MOST_REPEATED_BYTES);
    }
}

/* A merged cell is repeated, so that every value stays beside its label and under its heading. */
static void end_cell(const struct story *story, const char *text, const json_t *properties)
{
    size_t count = json_array_size(story->top->rows);
    json_t *row = json_array_get(story->top->rows, count - 1);
    const json_t *above = json_array_get(story->top->rows, count - 2);
    const char *merge = json_str(properties, "vMerge");

    if (!row) {
        add_block(story, text, false);
        return;
    }
    if (merge && !text_is(merge, "restart") && !*text)
        text =
            text_clip(text_or(json_string_value(json_array_get(above, json_array_size(row))), ""),
                      MOST_REPEATED_BYTES);
    add_cells(row, text, json_str(properties, "gridSpan"), 1);
}

/* One with a single row or column only lays the page out. One within a cell has a line for a row.
 */
static void end_table(const struct story *story, const json_t *all_rows)
{
    struct frame *frame = holder(story);
    json_t *rows = json_array();
    size_t width = 0;

    EACH (row, all_rows) {
        if (*json_join(row, ""))
            PUSH(rows, row);
        width = json_array_size(row) > width ? json_array_size(row) : width;
    }
    if (frame->kind == CELL || width < 2 || json_array_size(rows) < 2) {
        EACH (row, rows)
            add_block(story,
                      frame->kind == CELL ? strf("%s;", json_join(row, ", "))
                                          : text_trim(json_join(row, "\n\n")),
                      false);
        return;
    }
    add_block(story, "", false);
    EACH (row, rows) {
        contents_row(&frame->text, row, width);
        if (row_index == 0)
            contents_rule(&frame->text, width);
    }
    frame->text.len--; /* a block has no line end of its own */
}

static bool pop(struct story *story, struct error *err)
{
    struct frame *frame = story->top--;
    bool fits = !frame->text.full;
    const char *text = buf_finish(&frame->text);

    if (frame->kind == PARAGRAPH)
        end_paragraph(story, text, frame->properties);
    else if (frame->kind == CELL)
        end_cell(story, text, frame->properties);
    else
        end_table(story, frame->rows);
    return (fits && !holder(story)->text.full) || contents_too_large(err);
}

static void put(struct story *story, const char *text)
{
    if (story->top->kind == PARAGRAPH && !story->hidden)
        buf_puts(&story->top->text, text);
}

/* Word cuts a run wherever it likes, so marks that meet cancel out. */
static void end_text(struct story *story)
{
    struct buf *text = &story->top->text;
    const char *piece = buf_text(&story->piece);
    const char *mark = story->struck                                     ? "~~"
                       : story->raised && isdigit((unsigned char)*piece) ? "^"
                                                                         : "";
    size_t len = strlen(mark);

    if (len && !story->hidden && text->len > len && text_is(text->data + text->len - len, mark))
        text->len -= len;
    else
        put(story, mark);
    put(story, piece);
    put(story, mark);
    text->full = text->full || story->piece.full;
    buf_clear(&story->piece);
    story->in_text = false;
}

/* Without these marks, an equation's half would read as 12. */
static void mark_equation(struct story *story, const char *name, bool closing)
{
    static const char *const marks[][3] = {
        {"num", "(", ")/"}, {"den", "(", ")"},  {"sup", "^(", ")"},
        {"sub", "_(", ")"}, {"rad", "√(", ")"}, {"d", "(", ")"},
    };

    for (size_t i = 0; i < COUNT(marks); i++)
        if (text_is(name, marks[i][0]))
            put(story, marks[i][1 + closing]);
}

static void open_inline(struct story *story, const char *name, const char **attributes)
{
    const char *id = text_or(xml_attribute(attributes, "id"), "");
    const char *value = xml_attribute(attributes, "val");
    bool on = !value || !is_among(value, " 0 false off ");

    if (text_is(name, "r")) {
        story->hidden = story->struck = story->raised = false;
    } else if (text_is(name, "t")) {
        story->in_text = true;
    } else if (text_is(name, "vanish")) {
        story->hidden = on;
    } else if (is_among(name, " strike dstrike ")) {
        story->struck = story->struck || on;
    } else if (text_is(name, "vertAlign")) {
        story->raised = text_is(value, "superscript");
    } else if (is_among(name, " tab ptab br cr ")) {
        put(story, text_ends(name, "tab") ? "\t" : "\n");
    } else if (text_is(name, "noBreakHyphen")) {
        put(story, "-");
    } else if (is_among(name, " footnoteReference endnoteReference ")) {
        put(story, strf("[^%s%s]", *name == 'e' ? "e" : "", id));
    } else if (text_is(name, "hyperlink") && json_str(story->links, id)) {
        story->top->link = json_str(story->links, id);
        buf_puts(&story->top->text, "[");
    } else {
        mark_equation(story, name, false);
    }
}

static void open_block(struct story *story, const char *name, const char **attributes)
{
    json_t *rows = story->top->rows;

    if (text_is(name, "tr") && rows)
        PUSH(rows, json_array());
    else if (text_is(name, "gridBefore") && json_array_size(rows))
        add_cells(json_array_get(rows, json_array_size(rows) - 1), "",
                  xml_attribute(attributes, "val"), 0);
    else if (is_among(name, " footnote endnote "))
        story->label = strf("[^%s%s]: ", *name == 'e' ? "e" : "",
                            text_or(xml_attribute(attributes, "id"), ""));
    else if (text_is(name, "comment"))
        story->label = strf("%s: ", text_or(xml_attribute(attributes, "author"), "Unsigned"));
}

static bool on_open(void *context, const char *name, const char **attributes, struct error *err)
{
    struct story *story = context;

    if (story->skipping || is_among(name, SKIPPED)) {
        story->skipping++;
        return true;
    }
    if (is_among(name, " p tbl tc "))
        return push(story, *name == 'p' ? PARAGRAPH : name[1] == 'b' ? TABLE : CELL, err);
    story->docx->unread += is_among(name, UNREAD);
    if (is_among(name, " pPr tcPr "))
        story->in_properties = true;
    else if (story->in_properties)
        PUT(story->top->properties, name, text_or(xml_attribute(attributes, "val"), ""));
    else if (story->top->kind == PARAGRAPH)
        open_inline(story, name, attributes);
    else
        open_block(story, name, attributes);
    return true;
}

static bool on_close(void *context, const char *name, struct error *err)
{
    struct story *story = context;

    if (story->skipping) {
        story->skipping--;
    } else if (is_among(name, " p tbl tc ")) {
        return pop(story, err);
    } else if (is_among(name, " pPr tcPr ")) {
        story->in_properties = false;
    } else if (text_is(name, "t")) {
        end_text(story);
    } else if (text_is(name, "hyperlink") && story->top->link) {
        buf_printf(&story->top->text, "](%s)", story->top->link);
        story->top->link = NULL;
    } else {
        mark_equation(story, name, true);
    }
    return true;
}

static void on_text(void *context, const char *bytes, size_t len)
{
    struct story *story = context;

    if (story->in_text)
        buf_add(&story->piece, bytes, len);
}

const char *docx_story(struct docx *docx, const char *part, const json_t *links, struct error *err)
{
    struct story story = {
        docx, links, {{BODY, BUF(MOST_TEXT_BYTES), json_object()}}, .piece = BUF(MOST_TEXT_BYTES)};

    story.top = story.frames;
    bool read = archive_walk(docx->archive, part,
                             &(struct xml_walk){on_open, on_close, on_text, &story}, err);
    buf_free(&story.piece);
    for (; story.top > story.frames; story.top--)
        buf_free(&story.top->text);
    if (story.top->text.len > 0)
        buf_puts(&story.top->text, "\n");

    const char *text = buf_finish(&story.top->text);
    return read ? text : NULL;
}
