/* lists.h - how each protocol lists its models. Nothing here does any I/O.
 *
 * A model reads as {name} and whichever of these its list gives: context_window, max_output_tokens,
 * supports_tools, supports_vision, size, remote. */
#ifndef TP_LISTS_H
#define TP_LISTS_H

#include "lib/json.h"

/* The path of a list's first page if `page` is NULL; else of the next, or NULL if there is none. */
const char *list_path(const char *wire, const json_t *page);

/* A page's entries. NULL if it is not a list in this protocol. */
const json_t *list_entries(const char *wire, const json_t *page);

/* An entry as a model, which borrows from it. NULL if it cannot chat. `details` is what Ollama's
 * /api/show or llama.cpp's /props said of it, or NULL. */
json_t *list_model(const char *wire, const json_t *entry, const json_t *details);

#endif
