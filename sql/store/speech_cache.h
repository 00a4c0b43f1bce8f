/* speech_cache.h - the audio of sentences that have been spoken, by a hash of what made it.
 *
 * It never holds more than its bound: what was used longest ago makes room. Nothing is kept a day
 * after its last use, which is the shortest retention. */
#ifndef TP_SPEECH_CACHE_H
#define TP_SPEECH_CACHE_H

#include "sql/db.h"

#define SPEECH_CACHE_BYTES (64 * MIB)

/* For a speak errand's input. Clusters share nothing, or one could learn what another has said. */
const char *speech_cache_key(const json_t *input, const char *sentence);

/* {id, rate, size}, or NULL. */
json_t *speech_cache_find(struct db *db, const char *key);

/* Whether it is there. If so, it counts as used now. */
bool speech_cache_use(struct db *db, const char *key);

/* What is there already stays as it is, since somebody may be half way through it. */
void speech_cache_put(struct db *db, const char *key, int64_t rate, const char *bytes, size_t len,
                      int64_t most_bytes);

/* Copies `len` bytes from an entry. False unless they are all there. */
MUST_USE bool speech_cache_read(struct db *db, const json_t *entry, int64_t from, char *out,
                                size_t len);

void speech_cache_expire(struct db *db, int64_t now);

/* Ends every errand that speaks or transcribes. `why` is a sentence for whoever asked. */
void speech_stop(struct db *db, const char *why);

/* For an erasure, as nothing says which mission a text came from: empties the cache, and ends
 * and blanks every errand that speaks or transcribes. */
void speech_forget(struct db *db);

#endif
