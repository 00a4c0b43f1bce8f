#include "handlers/slug.h"

#include <ctype.h>

#include "lib/arena.h"

char *slug_of(const char *name, size_t most)
{
    char *slug = scope_alloc(most + 1);
    size_t len = 0;

    for (; *name && len < most; name++)
        if (isalnum((unsigned char)*name))
            slug[len++] = *name;
        else if (len > 0 && slug[len - 1] != '-')
            slug[len++] = '-';
    if (len > 0 && slug[len - 1] == '-')
        slug[len - 1] = '\0';
    return slug;
}
