/* placeholder.h - finds ${NAME} in text. A name is a letter or '_', then those or digits. */
#ifndef TP_PLACEHOLDER_H
#define TP_PLACEHOLDER_H

#include "lib/base.h"

struct placeholder {
    const char *start, *end; /* within the text */
    const char *name;        /* in scope */
};

/* The first one in text, which may be NULL. */
MUST_USE bool placeholder_next(const char *text, struct placeholder *found);

bool placeholder_name_is_valid(const char *name);

#endif
