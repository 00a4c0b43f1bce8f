/* docx.c - a Word document's body, then its notes, comments, headers and footers; see docx.h. */
#include "reader/docx.h"

#include <string.h>

#include "lib/text.h"

/* The parts that hold more text, by the ends of their types. */
static const struct {
    const char *type, *other_type, *heading;
} sections[] = {
    {"footnotes", "endnotes", "Notes"},
    {"comments", NULL, "Comments"},
    {"header", "footer", "Page headers and footers"},
};

/* What one part refers to. */
struct relations {
    const char *folder;
    json_t *parts; /* [{type, name}] */
    json_t *links; /* addresses, by id */
};

static bool on_relation(void *context, UNUSED const char *name, const char **attributes,
                        UNUSED struct error *err)
{
    struct relations *relations = context;
    const char *id = xml_attribute(attributes, "Id");
    const char *target = xml_attribute(attributes, "Target");
    const char *type = strrchr(text_or(xml_attribute(attributes, "Type"), ""), '/');

    if (!id || !target || !type)
        return true;
    if (text_is(type, "/hyperlink"))
        PUT(relations->links, id, target);
    else
        PUSH(relations->parts,
             OBJECT(KV("type", type + 1),
                    KV("name",
                       *target == '/' ? target + 1 : strf("%s%s", relations->folder, target))));
    return true;
}

/* The part "" is the file as a whole. */
static bool read_relations(const struct docx *docx, const char *part, struct relations *relations,
                           struct error *err)
{
    const char *slash = strrchr(part, '/');
    const char *base = slash ? slash + 1 : part;
    const char *folder = text_copy(part, (size_t)(base - part));
    const char *name = strf("%s_rels/%s.rels", folder, base);

    *relations = (struct relations){folder, json_array(), json_object()};
    return !archive_has(docx->archive, name) ||
           archive_walk(docx->archive, name,
                        &(struct xml_walk){.on_open = on_relation, .context = relations}, err);
}

/* The names of those that are there. */
static json_t *parts_of(const struct docx *docx, const struct relations *relations,
                        const char *type, const char *other_type)
{
    json_t *names = json_array();

    EACH (part, relations->parts)
        if ((text_is(json_str(part, "type"), type) ||
             text_is(json_str(part, "type"), other_type)) &&
            archive_has(docx->archive, json_str(part, "name")))
            PUSH(names, json_get(part, "name"));
    return names;
}

/* Leaves out repeats, and a footer that is only a page's number. */
static bool add_section(struct docx *docx, const json_t *parts, const char *heading,
                        struct buf *out, struct error *err)
{
    json_t *seen = json_object();

    EACH (part, parts) {
        struct relations relations;
        const char *name = json_string_value(part);
        const char *text = read_relations(docx, name, &relations, err)
                               ? docx_story(docx, name, relations.links, err)
                               : NULL;
        if (!text)
            return false;
        if (!text[strspn(text, "0123456789-/ \n")] || json_get(seen, text))
            continue;
        if (json_object_size(seen) == 0)
            buf_printf(out, "%s# %s\n", out->len ? "\n" : "", heading);
        buf_printf(out, "\n%s", text);
        PUT(seen, text, json_true());
    }
    return true;
}

static bool write_document(struct docx *docx, struct buf *out, struct contents *contents,
                           struct error *err)
{
    struct relations relations;

    if (!read_relations(docx, "", &relations, err))
        return false;

    const json_t *mains = parts_of(docx, &relations, "officeDocument", NULL);
    const char *name = json_string_value(json_array_get(mains, 0));
    if (!text_starts(name, "word/"))
        name = "word/document.xml";
    if (!read_relations(docx, name, &relations, err))
        return false;
    EACH (part, parts_of(docx, &relations, "styles", "numbering"))
        if (!docx_read_styles(docx, json_string_value(part), err))
            return false;

    const char *body = docx_story(docx, name, relations.links, err);
    if (!body)
        return false;
    buf_puts(out, body);
    if (docx->unread)
        PUSH(contents->notices,
             docx->unread == 1
                 ? "Not read: 1 picture, chart or embedded file."
                 : strf("Not read: %zu pictures, charts or embedded files.", docx->unread));
    for (size_t i = 0; i < COUNT(sections); i++)
        if (!add_section(docx, parts_of(docx, &relations, sections[i].type, sections[i].other_type),
                         sections[i].heading, out, err))
            return false;
    return !out->full || contents_too_large(err);
}

bool parse_docx(const struct document *document, struct contents *contents, struct error *err)
{
    struct docx docx = {archive_open(document, "DOCX", err), json_object(), json_object(),
                        json_object()};
    struct buf out = BUF(MOST_CONTENTS_MIB * MIB);

    if (!docx.archive)
        return false;

    bool written = write_document(&docx, &out, contents, err);
    const char *text = buf_finish(&out);
    archive_close(docx.archive);
    return written && contents_add(contents, (struct part){.text = text}, err);
}
