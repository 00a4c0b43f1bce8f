/* upload.h - one file from a multipart/form-data body. */
#ifndef TP_UPLOAD_H
#define TP_UPLOAD_H

#include "fcgi/request.h"

/* In scope. The name is text, without its folders, and may be empty. */
struct upload {
    const char *name, *bytes;
    size_t len;
};

/* Reads the body, and finds the part called `part`, of at most `most` bytes: whole MiB. */
MUST_USE bool upload_read(struct request *req, const char *part, size_t most,
                          struct upload *upload);

#endif
