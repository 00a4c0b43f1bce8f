/* speech.h - the keeper's side of hearing and speaking; see lib/speech.h. */
#ifndef TP_KEEPER_SPEECH_H
#define TP_KEEPER_SPEECH_H

#include "keeper/errands.h"

extern const struct errand_rules transcribe_rules, speak_rules;

/* During a turn: settles the holds of errands that were broken off. It asks the store only while
 * there may be a hold. */
void speech_step(struct db *db);

/* The next page for whoever waits for a transcript, or listens to a speech. */
void transcript_replay(const json_t *errand, struct replay_page *page);
void speech_replay(struct db *db, const json_t *errand, struct replay_page *page);

#endif
