#include "lib/url.h"

#include <ctype.h>
#include <string.h>

#include "lib/arena.h"
#include "lib/text.h"

#define URL_PUNCTUATION "%:/?#[]@!$&'()*+,;="

bool url_has_scheme(const char *link)
{
    if (!isalpha((unsigned char)*link))
        return false;
    while (isalnum((unsigned char)*link) || (*link && strchr("+-.", *link)))
        link++;
    return *link == ':';
}

/* The length of "scheme://host:port", or 0 if there is none. */
static int origin_length(const char *url)
{
    const char *colon = url_has_scheme(url) ? strchr(url, ':') : NULL;

    return colon && text_starts(colon, "://")
               ? (int)(colon + 3 - url) + (int)strcspn(colon + 3, "/?#")
               : 0;
}

/* Works out "." and ".." in a path, which is empty or begins with a slash. The query stays. */
static const char *without_dots(const char *path)
{
    char *out = scope_alloc(strlen(path) + 1);
    int len = 0;

    while (*path == '/') {
        size_t step = 1 + strcspn(path + 1, "/?#");
        bool up = step == 3 && text_starts(path, "/..");

        if (up || (step == 2 && path[1] == '.')) {
            while (up && len > 0 && out[--len] != '/')
                continue;
            if (path[step] != '/')
                out[len++] = '/';
        } else {
            memcpy(out + len, path, step);
            len += (int)step;
        }
        path += step;
    }
    return strf("%.*s%s", len, out, path);
}

static const char *merge(const char *base, const char *link)
{
    int origin = origin_length(base);
    int folder = (int)strcspn(base, "?#");

    if (url_has_scheme(link) || origin == 0)
        return link;
    if (text_starts(link, "//"))
        return strf("%.*s:%s", (int)strcspn(base, ":"), base, link);
    if (!*link || *link == '#' || *link == '?')
        return strf("%.*s%s", *link == '?' ? folder : (int)strcspn(base, "#"), base, link);
    if (*link == '/')
        return strf("%.*s%s", origin, base, link);
    while (folder > origin && base[--folder] != '/')
        continue;
    return strf("%.*s/%s", folder, base, link);
}

const char *url_resolve(const char *base, const char *link)
{
    char *bare = text_trim(link);
    char *end = bare;

    /* A link may be wrapped over lines. */
    for (const char *c = bare; *c; c++)
        if (!strchr("\t\r\n", *c))
            *end++ = *c;
    *end = '\0';

    const char *url = merge(text_or(base, ""), bare);
    int origin = origin_length(url);
    return strf("%.*s%s", origin, url,
                text_url_encode(origin ? without_dots(url + origin) : url, URL_PUNCTUATION));
}
