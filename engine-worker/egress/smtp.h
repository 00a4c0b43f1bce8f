/* smtp.h - hands one mail to a server. It blocks, as libcurl does while a server weighs a mail even
 * on its non-blocking interface, so call it on a thread.
 *
 *   1. A password goes to a server that is not local only over TLS, with a verified certificate.
 *   2. A server that is taken for local is reached only at a local address. STARTTLS is used if it
 *      offers that, and its certificate is not checked. That of an smtps server always is.
 *   3. If any recipient is refused, the mail goes to none. No proxy is used. */
#ifndef TP_SMTP_H
#define TP_SMTP_H

#include <stdatomic.h>

#include "lib/json.h"

struct smtp_request {
    const char *server;          /* an smtp or smtps URL */
    const char *user, *password; /* both or neither */
    bool local;
    const char *from;
    const json_t *to;
    const char *text; /* from mail_compose */
    const atomic_bool *stopped;

    /* Asked before each piece of the text is sent. It may wait. */
    bool (*may_send)(const atomic_bool *stopped);
};

struct smtp_outcome {
    const char *failure; /* a sentence, in scope and without the password; NULL if it was taken */
    bool passing;        /* another try may succeed */
    bool blocked;        /* a local name led to a public address */
};

struct smtp_outcome smtp_send(const struct smtp_request *request);

#endif
