/* shelf.h - the models that the model store offers, and whether each fits a machine.
 *
 * An entry is {tag, name, provider, description, size_bytes, estimated, tags}: all but the first
 * are optional. A `room` is {memory, vram}, in bytes, or {unknown}, which says why not. */
#ifndef TP_SHELF_H
#define TP_SHELF_H

#include "sql/store/catalog.h"

/* Loaded at every start, as the catalogue is. A later entry replaces one with the same tag. */
MUST_USE catalog_load_fn shelf_load;

/* The entries from the files, then the other models that this Ollama has. provider_id may be NULL.
 */
json_t *shelf_entries(struct db *db, const char *provider_id);

/* Entries as the API shows them: with their fit, and whether this Ollama has them. */
json_t *shelf_views(struct db *db, const char *provider_id, const json_t *entries,
                    const json_t *room);

/* {fit, fit_why} for a download of this many bytes, or of 0 if that is not known. */
json_t *shelf_fit(int64_t size, const json_t *room);

/* Whether this could be an Ollama model's name. */
bool shelf_is_tag(const char *tag);

#endif
