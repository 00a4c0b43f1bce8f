/* secret.h - randomness, hashes, and secrets sealed to the engine's key.
 *
 * Anyone can seal with the public key. Only workers load the secret key, so only they can open.
 * Every char * returned here is in scope. */
#ifndef TP_SECRET_H
#define TP_SECRET_H

#include "lib/error.h"

char *secret_random_hex(size_t bytes);
char *secret_uuid(void);
uint32_t secret_random_below(uint32_t limit);

/* JSON text followed by 64 random bits, written as white space that every parser skips. Its hash
 * then cannot confirm a guess at what it says. */
char *secret_salted(const char *json);

/* SHA-256, as hex. */
char *secret_hash(const void *bytes, size_t len);

/* Takes the same time wherever the two differ. */
bool secret_equal(const char *given, const char *expected);

/* The 32 bytes, as hex, in a key file, which is first made if `create`. On failure: NULL. */
char *secret_load_seed(const char *path, bool create, struct error *err);

/* Loads the engine's key file, first making it if `create`. Returns the public key, or NULL. */
char *secret_load_key(bool create, struct error *err);

/* NULL if public_key is not one. */
char *secret_seal(const char *public_key, const char *plain);

/* Needs secret_load_key, and one thread only. NULL if the secret was sealed to another key. */
char *secret_open(const char *sealed);

#endif
