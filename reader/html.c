/* html.c - a web page's title and content; see reader.h. */
#include <string.h>

#include "lib/text.h"
#include "lib/url.h"
#include "reader/charset.h"
#include "reader/markdown.h"

#define HEAD_BYTES (32 * KIB)

/* Tags are ASCII in any charset that a page can name, so its start is parsed as it is. */
static const char *charset_inside(const struct document *document)
{
    const GumboNode *root =
        tree_parse(document->bytes, document->len < HEAD_BYTES ? document->len : HEAD_BYTES);

    for (const GumboNode *node = root; node; node = node_next(node, root, true)) {
        if (node_tag(node) != GUMBO_TAG_META)
            continue;

        const char *name = node_attribute(node, "charset");
        if (!name && node_attribute(node, "http-equiv"))
            name = charset_named(node_attribute(node, "content"), "charset");
        if (name)
            return text_trim(name);
    }
    return charset_of_xml(document);
}

const char *read_html(const struct document *document, struct error *err)
{
    const char *html = charset_decode(document, charset_inside(document), err);
    if (!html || text_blank(html))
        return html ? "" : NULL;

    const GumboNode *root = tree_parse(html, strlen(html));
    const GumboNode *content = tree_main(root);
    const GumboNode *title = node_find(root, GUMBO_TAG_TITLE);
    const char *base = node_attribute(node_find(root, GUMBO_TAG_BASE), "href");
    struct style style = {.base = base ? url_resolve(document->base, base) : document->base};
    const char *text = content ? markdown_of(content, style) : "";

    if (!*text)
        text = markdown_of(root, style);
    style.with_furniture = true;
    if (!*text)
        text = markdown_of(root, style);
    if (!*text) {
        fail(err, ERR_INVALID, "The page has no text. It may need JavaScript, which is not run.");
        return NULL;
    }
    const char *name = title ? markdown_of(title, style) : "";
    return *name ? strf("Title: %s\n\n%s\n", name, text) : strf("%s\n", text);
}
