/* performers.h - the tools that send a message or keep a note; see tools/act.h. */
#ifndef TP_MESSAGES_PERFORMERS_H
#define TP_MESSAGES_PERFORMERS_H

#include "engine-worker/tools/act.h"

extern const struct performer discord_performer, email_performer, note_performer;

#endif
