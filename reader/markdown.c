/* The text is for a model to read, so the page's own asterisks and brackets are not escaped. */
#include "reader/markdown.h"

#include <inttypes.h>
#include <string.h>

#include "lib/address.h"
#include "lib/arena.h"
#include "lib/buf.h"
#include "lib/text.h"
#include "lib/url.h"

/* Below this depth only the words are kept, which bounds the recursion. */
#define MOST_DEPTH 128
#define SPACES " \t\n\r\f"
#define NO_BREAK_SPACE "\xC2\xA0"

/* What is owed before the next word. The largest wins, and none is written at either end. */
enum gap { GAP_NONE, GAP_SPACE, GAP_LINE, GAP_PARAGRAPH };

struct writer {
    struct buf out;
    struct style style;
    enum gap gap, first_gap;
    int64_t item; /* the next number in an ordered list */
};

/* What a node holds, and the gaps that it had at its ends. */
struct piece {
    const char *text;
    enum gap before, after;
};

static void write_node(struct writer *writer, const GumboNode *node);

static void owe(struct writer *writer, enum gap gap)
{
    if (gap > writer->gap)
        writer->gap = writer->style.one_line ? GAP_SPACE : gap;
}

static void put_bytes(struct writer *writer, const char *bytes, size_t len)
{
    static const char *const gaps[] = {"", " ", "\n", "\n\n"};

    if (len == 0)
        return;
    if (writer->out.len == 0)
        writer->first_gap = writer->gap;
    else
        buf_puts(&writer->out, gaps[writer->gap]);
    buf_add(&writer->out, bytes, len);
    writer->gap = GAP_NONE;
}

static void put(struct writer *writer, const char *text, enum gap before, enum gap after)
{
    owe(writer, before);
    put_bytes(writer, text, strlen(text));
    owe(writer, after);
}

static void put_words(struct writer *writer, const char *text)
{
    while (*text) {
        size_t space = text_starts(text, NO_BREAK_SPACE) ? 2 : strspn(text, SPACES);
        size_t word = space ? 0 : 1 + strcspn(text + 1, SPACES "\xC2");

        owe(writer, space ? GAP_SPACE : GAP_NONE);
        put_bytes(writer, text, word);
        text += space + word;
    }
}

/* With its spaces and line ends as they are. */
static const char *raw_text(const GumboNode *top)
{
    struct buf text = BUF(MOST_MARKDOWN_BYTES);

    for (const GumboNode *node = top; node;
         node = node_next(node, top, !node_is_unseen(node) && node_tag(node) != GUMBO_TAG_BUTTON)) {
        GumboTag tag = node_tag(node);

        if (tag == GUMBO_TAG_BR || ((tag == GUMBO_TAG_DIV || tag == GUMBO_TAG_P) && text.len > 0 &&
                                    text.data[text.len - 1] != '\n'))
            buf_puts(&text, "\n");
        buf_puts(&text, text_or(node_text(node), ""));
    }
    while (text.len > 0 && text.data[text.len - 1] == '\n')
        text.data[--text.len] = '\0';
    return buf_finish(&text);
}

// NOLINTBEGIN(misc-no-recursion): MOST_DEPTH bounds it

static void write_children(struct writer *writer, const GumboNode *node)
{
    if (++writer->style.depth > MOST_DEPTH)
        put_words(writer, raw_text(node));
    else
        for (size_t i = 0; node_child(node, i) && !writer->out.full; i++)
            write_node(writer, node_child(node, i));
    writer->style.depth--;
}

static struct piece piece_of(const GumboNode *node, struct style style, bool one_line)
{
    struct writer writer = {.out = BUF(MOST_MARKDOWN_BYTES), .style = style, .item = 1};
    int64_t start = 0;

    if (text_to_int(text_or(node_attribute(node, "start"), ""), &start) && start < INT32_MAX)
        writer.item = start;
    writer.style.one_line |= one_line;
    write_children(&writer, node);

    bool cut = writer.out.full;
    const char *text = buf_finish(&writer.out);
    return (struct piece){cut ? strf("%s\n\n[The rest is too long to read.]", text) : text,
                          writer.first_gap, writer.gap};
}

const char *markdown_of(const GumboNode *node, struct style style)
{
    return piece_of(node, style, false).text;
}

static void write_marked(struct writer *writer, const GumboNode *node, const char *open,
                         const char *close)
{
    struct piece piece = piece_of(node, writer->style, false);
    bool plain = !*piece.text || strchr(piece.text, '\n') || piece.before > GAP_SPACE;

    put(writer, plain ? piece.text : strf("%s%s%s", open, piece.text, close), piece.before,
        piece.after);
}

/* NULL for a script, embedded data, or a place in this same page. */
static const char *target_of(const struct writer *writer, const char *link)
{
    if (text_blank(link) || *link == '#')
        return NULL;

    const char *url = url_resolve(writer->style.base, link);
    if (url_has_scheme(url) && !address_host(url) && !text_starts(url, "mailto:") &&
        !text_starts(url, "tel:"))
        return NULL;
    return strpbrk(url, "()") ? strf("<%s>", url) : url;
}

static void write_link(struct writer *writer, const GumboNode *node)
{
    const char *target = target_of(writer, node_attribute(node, "href"));
    struct piece piece = piece_of(node, writer->style, target != NULL);

    if (!target && (text_is(piece.text, "#") || text_is(piece.text, "¶"))) /* a heading's anchor */
        return;
    put(writer, target && *piece.text ? strf("[%s](%s)", piece.text, target) : piece.text,
        piece.before, piece.after);
}

static void write_image(struct writer *writer, const GumboNode *node)
{
    const char *target = target_of(writer, node_attribute(node, "src"));
    const char *alt = node_attribute(node, "alt");

    if (!text_blank(alt))
        put_words(writer, target ? strf("![%s](%s)", text_trim(alt), target) : alt);
}

/* More backticks than any run of them in the code. */
static const char *fence_for(const char *code, size_t least)
{
    for (const char *run = code; (run = strchr(run, '`')); run += strspn(run, "`"))
        if (strspn(run, "`") >= least)
            least = strspn(run, "`") + 1;
    return memset(scope_alloc(least + 1), '`', least);
}

static void write_code(struct writer *writer, const GumboNode *node)
{
    const char *code = raw_text(node);
    const char *fence = fence_for(code, 1);
    const char *pad = fence[1] ? " " : "";

    put_words(writer, text_blank(code) ? code : strf("%s%s%s%s%s", fence, pad, code, pad, fence));
}

static void write_listing(struct writer *writer, const GumboNode *node)
{
    const char *code = raw_text(node);
    const char *fence = fence_for(code, 3);
    const char *classes = strf("%s %s", text_or(node_attribute(node, "class"), ""),
                               text_or(node_attribute(node_child(node, 0), "class"), ""));
    const char *named = strstr(classes, "language-");
    const char *language = named ? named + strlen("language-") : "";

    if (writer->style.one_line)
        write_code(writer, node);
    else if (!text_blank(code))
        put(writer,
            strf("%s%.*s\n%s\n%s", fence, (int)strcspn(language, SPACES "`"), language, code,
                 fence),
            GAP_PARAGRAPH, GAP_PARAGRAPH);
}

/* A block whose first line begins one way, and whose others begin another. */
static void write_prefixed(struct writer *writer, const char *text, const char *first,
                           const char *rest, enum gap gap)
{
    owe(writer, gap);
    for (const char *prefix = first; *text; prefix = rest) {
        size_t len = strcspn(text, "\n");

        if (!writer->style.one_line)
            put(writer, len ? prefix : text_trim(prefix), GAP_NONE, GAP_NONE);
        len += text[len] != '\0';
        put_bytes(writer, text, len);
        text += len;
    }
    owe(writer, gap);
}

static void write_item(struct writer *writer, const GumboNode *node)
{
    const char *marker =
        node_tag(node->parent) == GUMBO_TAG_OL ? strf("%" PRId64 ". ", writer->item++) : "- ";

    write_prefixed(writer, markdown_of(node, writer->style), marker,
                   strf("%*s", (int)strlen(marker), ""), GAP_LINE);
}

static void write_table(struct writer *writer, const GumboNode *node)
{
    const char *table = writer->style.one_line ? NULL : markdown_table(node, writer->style);

    put(writer, table ? table : markdown_of(node, writer->style), GAP_PARAGRAPH, GAP_PARAGRAPH);
}

static enum gap gap_around(const GumboNode *node)
{
    const char *name = strf(" %s ", gumbo_normalized_tagname(node_tag(node)));

    if (strstr(" p hr dl figure article section main header footer aside nav address details "
               "fieldset form center ",
               name))
        return GAP_PARAGRAPH;
    if (strstr(" br div tr dt dd caption figcaption summary legend ", name))
        return GAP_LINE;
    return strstr(" td th button label textarea ", name) ? GAP_SPACE : GAP_NONE;
}

static void write_element(struct writer *writer, const GumboNode *node)
{
    GumboTag tag = node_tag(node);
    enum gap gap = node_tag(node->parent) == GUMBO_TAG_LI ? GAP_LINE : GAP_PARAGRAPH;

    if (tag >= GUMBO_TAG_H1 && tag <= GUMBO_TAG_H6) {
        write_prefixed(writer, piece_of(node, writer->style, true).text,
                       &"###### "[GUMBO_TAG_H6 - tag], "", GAP_PARAGRAPH);
        return;
    }
    switch (tag) {
    case GUMBO_TAG_A:
        write_link(writer, node);
        break;
    case GUMBO_TAG_IMG:
        write_image(writer, node);
        break;
    case GUMBO_TAG_B:
    case GUMBO_TAG_STRONG:
        write_marked(writer, node, "**", "**");
        break;
    case GUMBO_TAG_I:
    case GUMBO_TAG_EM:
        write_marked(writer, node, "*", "*");
        break;
    case GUMBO_TAG_S:
    case GUMBO_TAG_STRIKE:
    case GUMBO_TAG_DEL:
        write_marked(writer, node, "~~", "~~");
        break;
    case GUMBO_TAG_SUP: /* or ten cubed would read as 103 */
        write_marked(writer, node, "^", "^");
        break;
    case GUMBO_TAG_CODE:
    case GUMBO_TAG_KBD:
        write_code(writer, node);
        break;
    case GUMBO_TAG_PRE:
        write_listing(writer, node);
        break;
    case GUMBO_TAG_BLOCKQUOTE:
        write_prefixed(writer, markdown_of(node, writer->style), "> ", "> ", GAP_PARAGRAPH);
        break;
    case GUMBO_TAG_UL:
    case GUMBO_TAG_OL:
        put(writer, markdown_of(node, writer->style), gap, gap);
        break;
    case GUMBO_TAG_LI:
        write_item(writer, node);
        break;
    case GUMBO_TAG_TABLE:
        write_table(writer, node);
        break;
    default:
        gap = gap_around(node);
        owe(writer, gap);
        write_children(writer, node);
        owe(writer, gap);
    }
}

static void write_node(struct writer *writer, const GumboNode *node)
{
    SCOPE;

    if (node_text(node))
        put_words(writer, node_text(node));
    else if (node->type == GUMBO_NODE_ELEMENT && !node_is_unseen(node) &&
             (writer->style.with_furniture || !node_is_furniture(node)))
        write_element(writer, node);
}

// NOLINTEND(misc-no-recursion)
