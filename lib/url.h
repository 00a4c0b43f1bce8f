/* url.h - links, as pages and redirects write them. */
#ifndef TP_URL_H
#define TP_URL_H

#include "lib/base.h"

/* Whether it begins with a scheme, such as "https:" or "mailto:". */
bool url_has_scheme(const char *link);

/* The link made absolute, as RFC 3986 says, in scope. Spaces and whatever else may not stand after
 * the host are percent-encoded. With no base (NULL), a relative link stays relative. */
const char *url_resolve(const char *base, const char *link);

#endif
