#include "reader/tree.h"

#include <string.h>

#include "lib/arena.h"
#include "lib/text.h"

static void *allocate(UNUSED void *context, size_t size)
{
    return scope_alloc_raw(size);
}

static void leave(UNUSED void *context, UNUSED void *memory)
{
}

/* Gumbo frees a tree by recursion, which a deep page would overflow. The scope needs none. */
const GumboNode *tree_parse(const char *html, size_t len)
{
    GumboOptions options = kGumboDefaultOptions;

    options.allocator = allocate;
    options.deallocator = leave;
    options.max_errors = 0;
    return gumbo_parse_with_options(&options, html, len)->root;
}

GumboTag node_tag(const GumboNode *node)
{
    return node->type == GUMBO_NODE_ELEMENT ? node->v.element.tag : GUMBO_TAG_LAST;
}

const GumboNode *node_child(const GumboNode *node, size_t index)
{
    return node->type == GUMBO_NODE_ELEMENT && index < node->v.element.children.length
               ? node->v.element.children.data[index]
               : NULL;
}

const GumboNode *node_next(const GumboNode *node, const GumboNode *top, bool enter)
{
    const GumboNode *next = enter ? node_child(node, 0) : NULL;

    for (; !next && node != top; node = node->parent)
        next = node_child(node->parent, node->index_within_parent + 1);
    return next;
}

const GumboNode *node_find(const GumboNode *top, GumboTag tag)
{
    const GumboNode *node = node_child(top, 0);

    while (node && node_tag(node) != tag)
        node = node_next(node, top, node_tag(node) != GUMBO_TAG_SVG);
    return node;
}

const char *node_attribute(const GumboNode *node, const char *name)
{
    const GumboAttribute *attribute = node && node->type == GUMBO_NODE_ELEMENT
                                          ? gumbo_get_attribute(&node->v.element.attributes, name)
                                          : NULL;
    return attribute ? attribute->value : NULL;
}

const char *node_text(const GumboNode *node)
{
    return node->type == GUMBO_NODE_TEXT || node->type == GUMBO_NODE_WHITESPACE ||
                   node->type == GUMBO_NODE_CDATA
               ? node->v.text.text
               : NULL;
}

/* Whether one of an attribute's words is among these, which have a space on each side. */
static bool has_word(const GumboNode *node, const char *attribute, const char *words)
{
    for (const char *word = text_or(node_attribute(node, attribute), ""); *word;) {
        int len = (int)strcspn(word, " \t\n");

        if (len > 0 && strcasestr(words, strf(" %.*s ", len, word)))
            return true;
        word += len + (word[len] != '\0');
    }
    return false;
}

bool node_is_unseen(const GumboNode *node)
{
    const char *style = text_or(node_attribute(node, "style"), "");
    const char *hidden = node_attribute(node, "hidden");

    switch (node_tag(node)) {
    case GUMBO_TAG_HEAD:
    case GUMBO_TAG_TITLE:
    case GUMBO_TAG_SCRIPT:
    case GUMBO_TAG_STYLE:
    case GUMBO_TAG_NOEMBED:
    case GUMBO_TAG_NOFRAMES:
    case GUMBO_TAG_IFRAME:
    case GUMBO_TAG_SVG:
    case GUMBO_TAG_CANVAS:
    case GUMBO_TAG_AUDIO:
    case GUMBO_TAG_VIDEO:
    case GUMBO_TAG_SELECT:
    case GUMBO_TAG_DATALIST:
        return true;
    case GUMBO_TAG_HTML:
    case GUMBO_TAG_BODY: /* often hidden until a script has run */
        return false;
    default:
        return (hidden && !text_is(hidden, "until-found")) || strcasestr(style, "display:none") ||
               strcasestr(style, "display: none") ||
               text_is(node_attribute(node, "aria-hidden"), "true");
    }
}

static bool is_main(const GumboNode *node)
{
    return node_tag(node) == GUMBO_TAG_MAIN || text_is(node_attribute(node, "role"), "main");
}

static bool is_in_content(const GumboNode *node)
{
    while (node && !is_main(node) && node_tag(node) != GUMBO_TAG_ARTICLE &&
           node_tag(node) != GUMBO_TAG_SECTION && node_tag(node) != GUMBO_TAG_BLOCKQUOTE)
        node = node->parent;
    return node != NULL;
}

bool node_is_furniture(const GumboNode *node)
{
    static const char names[] = " navbar breadcrumb breadcrumbs cookie-banner cookie-notice "
                                "cookie-consent skip-link headerlink mw-editsection navbox ";

    switch (node_tag(node)) {
    case GUMBO_TAG_NAV:
    case GUMBO_TAG_NOSCRIPT:
        return true;
    case GUMBO_TAG_BUTTON: /* one that unfolds a section is that section's title */
        return !node_attribute(node, "aria-controls");
    case GUMBO_TAG_HEADER:
        return !is_in_content(node) && !node_find(node, GUMBO_TAG_H1);
    case GUMBO_TAG_FOOTER:
    case GUMBO_TAG_ASIDE:
        return !is_in_content(node);
    default:
        return has_word(node, "role", " navigation banner contentinfo search dialog menu ") ||
               has_word(node, "class", names) || has_word(node, "id", names);
    }
}

const GumboNode *tree_main(const GumboNode *root)
{
    const GumboNode *node = root;

    while (node && (!is_main(node) || node_is_unseen(node)))
        node = node_next(node, root, !node_is_unseen(node));
    return node;
}
