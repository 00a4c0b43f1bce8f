/* tree.h - a parsed page, and which parts of it are worth reading. Everything is in scope. */
#ifndef TP_TREE_H
#define TP_TREE_H

#include <gumbo.h>

#include "lib/base.h"

/* Any bytes give a tree. It borrows them. */
const GumboNode *tree_parse(const char *html, size_t len);

/* NULL past the last one. */
const GumboNode *node_child(const GumboNode *node, size_t index);

/* The next node within `top` in the page's order, or NULL. It needs no stack, however deep. */
const GumboNode *node_next(const GumboNode *node, const GumboNode *top, bool enter);

/* The first such element below `top`, or NULL. */
const GumboNode *node_find(const GumboNode *top, GumboTag tag);

/* GUMBO_TAG_LAST for what is no element. */
GumboTag node_tag(const GumboNode *node);

/* NULL if it has none. Accepts NULL. */
const char *node_attribute(const GumboNode *node, const char *name);

/* A text node's own text; NULL for any other. */
const char *node_text(const GumboNode *node);

/* Scripts, styles, controls and whatever the page hides. */
bool node_is_unseen(const GumboNode *node);

/* Menus, banners, footers and cookie notices. */
bool node_is_furniture(const GumboNode *node);

/* The part that the page marks as its content, or NULL. */
const GumboNode *tree_main(const GumboNode *root);

#endif
