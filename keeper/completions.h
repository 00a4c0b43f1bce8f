/* completions.h - a gateway call's mission as OpenAI's chat completion, whole or streamed.
 *
 * The answer is sent only once the mission has ended. Until then any text may yet be followed by a
 * tool call, or be written again by another attempt, and a stream cannot take text back. */
#ifndef TP_COMPLETIONS_H
#define TP_COMPLETIONS_H

#include "keeper/replays.h"

replay_fn completion_replay;

#endif
