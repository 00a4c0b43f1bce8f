/* gemini_live.h - the messages of Gemini Live. No I/O; every result is in scope. */
#ifndef TP_LIVE_GEMINI_H
#define TP_LIVE_GEMINI_H

#include "engine-worker/egress/egress.h"
#include "lib/live.h"

#define LIVE_INPUT_RATE 16000
#define LIVE_OUTPUT_RATE 24000
#define LIVE_TOOL "start_mission"

/* The route to the socket, given the provider's, and the path on it. */
json_t *gemini_live_route(const json_t *route, const char **path);

/* `input` is the errand's. `handle`, of a session to resume, may be NULL. */
json_t *gemini_live_setup(const json_t *input, const json_t *route, const char *handle);

json_t *gemini_live_audio(const char *base64);
json_t *gemini_live_audio_end(void);
json_t *gemini_live_text(const char *text);
json_t *gemini_live_tool_response(const char *id, const char *name, const json_t *response);

/* A message's count of its turn. False if it has none. */
bool gemini_live_usage(const json_t *message, struct live_tokens *turn);

/* The failure for a socket that closed. */
json_t *gemini_live_trouble(const json_t *route, const struct egress_outcome *outcome);

#endif
