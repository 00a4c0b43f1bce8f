/* mail.h - email addresses, and the text of a mail. Nothing here touches the network or the disk.
 * Results are in scope. */
#ifndef TP_MAIL_H
#define TP_MAIL_H

#include "lib/json.h"

#define MOST_RECIPIENTS 20

/* The bare addresses in a list with commas or semicolons between, where each may also be written
 * "Name <address>". They are safe in a header and in an SMTP command. On failure: NULL. */
json_t *mail_addresses(const char *list, struct error *err);

/* An smtp or smtps URL as an http one, for address.h. NULL if it is none, or holds a password. */
const char *mail_server_origin(const char *url);

struct attachment {
    const char *name, *bytes;
    size_t len;
};

struct mail {
    const char *id;   /* letters, digits and '-'; the same for every try */
    const char *from; /* from mail_addresses, as is `to` */
    const json_t *to;
    const char *subject, *body; /* any text */
    int64_t at;
    const struct attachment *attachments;
    size_t attachment_count;
};

/* The whole message, in ASCII with short CRLF lines. NULL if it is over 32 MiB. */
char *mail_compose(const struct mail *mail);

#endif
