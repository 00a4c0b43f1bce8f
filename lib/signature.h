/* signature.h - signs a webhook's request as Standard Webhooks does. Results are in scope. */
#ifndef TP_SIGNATURE_H
#define TP_SIGNATURE_H

#include "lib/base.h"

#define SIGNING_SECRET_RULE "\"whsec_\" and then 24 to 64 bytes in base64"

char *signature_new_secret(void);
bool signature_secret_is_valid(const char *secret);

/* The value of the webhook-signature header. NULL if the secret is not valid. */
char *signature_of(const char *secret, const char *id, const char *timestamp, const char *body);

#endif
