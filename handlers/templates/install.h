/* install.h - a person's decision on an install that was held. */
#ifndef TP_TEMPLATES_INSTALL_H
#define TP_TEMPLATES_INSTALL_H

#include "fcgi/request.h"

#define TEMPLATES_PATH "/v1/engine/templates"

/* Approves it and installs it, in one commit of its own. Call it in a write transaction that has
 * changed nothing: that is given up while the files are written, and then begun again.
 * On failure the approval stays pending. */
MUST_USE bool install_approve(struct request *req, const char *approval, const char *reason);

#endif
