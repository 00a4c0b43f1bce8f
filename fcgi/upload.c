#include "fcgi/upload.h"

#include <string.h>

#include "lib/text.h"

#define FORM_TYPE "multipart/form-data"
#define FORM_BYTES (16 * KIB) /* round the file */
#define DISPOSITION "\r\nContent-Disposition:"

/* The value of a header's parameter, or NULL. Senders write a quote within one as %22. */
static const char *parameter(const char *header, const char *name)
{
    for (const char *at = strchr(header, ';'); at; at = strchr(at, ';')) {
        at += 1 + strspn(at + 1, " \t");

        size_t name_len = strcspn(at, "=;");
        bool wanted = name_len == strlen(name) && strncasecmp(at, name, name_len) == 0;
        at += name_len;
        if (*at != '=')
            continue;

        bool quoted = at[1] == '"';
        const char *value = at + 1 + quoted;
        at = value + strcspn(value, quoted ? "\"" : "; \t");
        if (wanted)
            return text_copy(value, (size_t)(at - value));
    }
    return NULL;
}

static const char *without_folders(const char *path)
{
    for (const char *c = path; *c; c++)
        if (*c == '/' || *c == '\\')
            path = c + 1;
    return path;
}

/* A part runs from the end of one delimiter to the start of the next. */
static bool take_part(const char *start, const char *end, const char *part, struct upload *upload)
{
    const char *gap = memmem(start, (size_t)(end - start), "\r\n\r\n", 4);
    const char *line =
        gap ? strcasestr(text_repair(start, (size_t)(gap - start)), DISPOSITION) : NULL;

    if (!line)
        return false;
    line = text_copy(line + 2, strcspn(line + 2, "\r"));
    if (!text_is(parameter(line, "name"), part))
        return false;
    *upload = (struct upload){without_folders(text_or(parameter(line, "filename"), "")), gap + 4,
                              (size_t)(end - gap - 4)};
    return true;
}

static bool too_large(struct request *req, size_t most)
{
    return fail(&req->err, ERR_TOO_LARGE, "The file is larger than the limit of %zu MiB.",
                most / MIB);
}

bool upload_read(struct request *req, const char *part, size_t most, struct upload *upload)
{
    const char *type = text_or(request_header(req, "Content-Type"), "");
    const char *boundary = parameter(type, "boundary");
    size_t length = (size_t)request_length(req);

    if (strncasecmp(type, FORM_TYPE, strlen(FORM_TYPE)) != 0 || text_blank(boundary))
        return fail(&req->err, ERR_MEDIA_TYPE,
                    "Send the file as " FORM_TYPE ", as curl does with -F %s=@NAME.", part);
    if (length > most + FORM_BYTES)
        return too_large(req, most);

    /* With a line end in front, the first delimiter is like the others. */
    char *body = scope_alloc(length + 2);
    const char *end = body + length + 2;
    body[0] = '\r';
    body[1] = '\n';
    if (!request_read_all(req, body + 2))
        return false;

    const char *delimiter = strf("\r\n--%s", boundary);
    size_t len = strlen(delimiter);
    for (const char *at = memmem(body, length + 2, delimiter, len); at;) {
        const char *next = memmem(at + len, (size_t)(end - at) - len, delimiter, len);

        if (next && take_part(at + len, next, part, upload))
            return upload->len <= most || too_large(req, most);
        at = next;
    }
    return fail(&req->err, ERR_BAD_REQUEST, "The upload has no whole part called \"%s\".", part);
}
