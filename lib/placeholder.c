#include "lib/placeholder.h"

#include <string.h>

#include "lib/text.h"

#define MOST_NAME_BYTES 128
#define FIRST_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"

static size_t name_length(const char *text)
{
    size_t len = strspn(text, FIRST_LETTERS) ? strspn(text, FIRST_LETTERS "0123456789") : 0;

    return len <= MOST_NAME_BYTES ? len : 0;
}

bool placeholder_next(const char *text, struct placeholder *found)
{
    for (const char *at = text; at && (at = strstr(at, "${")); at += 2) {
        size_t len = name_length(at + 2);

        if (len > 0 && at[2 + len] == '}') {
            *found = (struct placeholder){at, at + len + 3, text_copy(at + 2, len)};
            return true;
        }
    }
    return false;
}

bool placeholder_name_is_valid(const char *name)
{
    return name && *name && !name[name_length(name)];
}
