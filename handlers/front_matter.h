/* front_matter.h - the YAML between two lines of --- at the top of a Markdown file. */
#ifndef TP_FRONT_MATTER_H
#define TP_FRONT_MATTER_H

#include "lib/json.h"

/* In scope. */
struct front_matter {
    const char *yaml; /* NULL if the text does not open with --- */
    const char *body; /* NULL if the block never closes; `yaml` is then all the rest */
    size_t first_line;
};

struct front_matter front_matter_find(const char *text);

/* An object with its keys in lower case. Its own scalars are strings or null, as written; deeper
 * ones have JSON's types. On failure: NULL, and err gives the line in the file. */
json_t *front_matter_parse(const struct front_matter *matter, struct error *err);

#endif
