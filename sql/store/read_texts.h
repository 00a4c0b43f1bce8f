/* read_texts.h - every text that a mission's agents were shown from outside, and every one that
 * they handed to a tool, in the order of its journal. What agents tell each other is neither. */
#ifndef TP_READ_TEXTS_H
#define TP_READ_TEXTS_H

#include "sql/db.h"

struct read_text {
    const char *text;
    const char *kind;    /* file, page, search, memory, tool or task; NULL if an agent wrote it */
    const char *source;  /* its path, its address, or words for it */
    const json_t *names; /* the paths and addresses that it goes by */
    const char *asked;   /* the arguments of a tool that names no files, or NULL */
    const char *place;   /* in its source, if that is known for the whole text */
    const char *sha256;  /* of the file or download, if known */
    bool from_line_one;  /* of a plain file, so its lines can be counted */
    bool second_hand;    /* an agent could have put its own words here */
    int64_t mission, run, entry;
};

/* Called in a scope of its own. It returns whether to go on. */
typedef bool read_text_fn(void *context, const struct read_text *text);

/* For each of these missions, by number. Returns false if fn stopped it. */
bool read_texts_each(struct db *db, const json_t *missions, read_text_fn *fn, void *context);

#endif
