/* trust.h - which public key a check of the audit log, or of an evidence pack, trusts.
 *
 * Never the key that a head names, since a forger chooses that. Keys are hex, in lower case and in
 * scope. On failure: NULL. */
#ifndef TP_TRUST_H
#define TP_TRUST_H

#include "lib/error.h"

/* What --public-key was given: the key, or a file that holds it. */
const char *trust_given_key(const char *given, struct error *err);

/* That of the signing key: AUDIT_PRIVATE_KEY's, else the data folder's. The settings are loaded. */
const char *trust_own_key(struct error *err);

#endif
