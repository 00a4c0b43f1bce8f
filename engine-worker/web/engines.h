/* engines.h - how each search service is asked, and what its answers mean. Nothing here touches
 * the network. */
#ifndef TP_ENGINES_H
#define TP_ENGINES_H

#include "lib/json.h"

struct search_engine {
    const char *name;       /* as a warrant has it, and for people */
    const char *setting;    /* that holds its address */
    const char *path;       /* the query goes at the end */
    const char *key_header; /* carries the warrant's secret; may be NULL */

    /* [{title, url, text}], empty only if the search worked. On failure: NULL, and err says why.
     * `reply` is NULL if the body was not JSON. */
    json_t *(*read)(long status, const json_t *reply, const char *base, struct error *err);
};

/* NULL if there is none. */
const struct search_engine *search_engine_named(const char *name);

#endif
