/* piper.h - Piper's processes. Loading a voice takes longer than saying a sentence, so the last
 * one to be let go is kept for a minute, for the next speech in that voice. */
#ifndef TP_PIPER_H
#define TP_PIPER_H

#include "lib/json.h"

struct piper;

/* Gets {rate, audio} or a failure, from the loop. */
typedef void piper_fn(void *context, json_t *result);

/* On failure: NULL, and *failure is set. */
struct piper *piper_take(const char *voice, piper_fn *on_said, void *context, json_t **failure);

/* One sentence at a time, and none after a failure. */
void piper_say(struct piper *piper, const char *sentence);

/* There is no further callback. NULL is allowed. */
void piper_release(struct piper *piper);

/* Ends the one that is kept. */
void pipers_free(void);

#endif
