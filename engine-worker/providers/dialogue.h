/* dialogue.h - a run so far, as any protocol's messages.
 *
 * A run may have been to other providers, whose call ids and tool names this one would refuse. A
 * protocol is given only those that it can send. They depend on nothing later in the run, so each
 * request repeats the last one exactly, as caches and signatures need. */
#ifndef TP_DIALOGUE_H
#define TP_DIALOGUE_H

#include "engine-worker/providers/ask.h"

/* How a protocol writes each kind of message. No text given to the first two is blank. */
struct dialect {
    json_t *(*user)(const char *text, const struct image *images, size_t image_count);
    json_t *(*answer)(const char *text, const json_t *route);

    /* Adds a turn with its calls, then their results. */
    void (*turn)(json_t *messages, const struct ask_turn *turn, const json_t *route);

    bool system_is_message;
    bool plain_ids; /* only letters, digits, _ and - */
};

json_t *dialogue_messages(const struct ask *ask, const json_t *route,
                          const struct dialect *dialect);
json_t *dialogue_message(const char *role, const char *content);

/* The system prompt, or NULL if none is to be sent. */
const char *dialogue_system(const struct ask *ask, const json_t *route);

/* The tools to declare, as [{name, description, parameters}]; NULL if there are none. */
json_t *dialogue_tools(const struct ask *ask, const json_t *route);

/* A tool's name as every provider accepts it. Different names stay different. */
const char *dialogue_tool_name(const char *name);

/* Servers refuse arguments that are not an object, even in history. The call's result tells the
 * model what was wrong with them. */
json_t *dialogue_arguments(const struct ask_call *call);

/* For protocols whose results hold only text: a user message with a turn's images, or NULL. */
json_t *dialogue_result_images(const struct ask_turn *turn, const struct dialect *dialect);

const char *dialogue_image_url(const struct image *image);

/* The parts of a turn in the order that the model wrote them. Those that the protocol kept under
 * `wire` (see reply.h) go back as they came, with `calls` in their places. If it kept none, they
 * are `text`, which may be NULL, and then the calls. */
json_t *dialogue_parts(const struct ask_turn *turn, const char *wire, json_t *text,
                       const json_t *calls);

#endif
