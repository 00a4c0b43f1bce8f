/* meter.h - what a live session has used, and the most that it could use next. No I/O.
 *
 * Gemini bills each turn for the whole conversation so far, and decides itself when one begins. A
 * person can break in before a turn is reported, so two may be owed at once. Hence:
 *
 *   1. Input is sent only while two more turns, at their worst, fit what the keeper allows.
 *   2. A turn that is never reported is charged as estimated: at its worst, if it was cut off.
 *
 * Input is weighed in bytes of 16 kHz audio, of which a token is at least TOKEN_WEIGHT. */
#ifndef TP_METER_H
#define TP_METER_H

#include "lib/live.h"

#define TOKEN_WEIGHT ((int64_t)1000)

enum meter_turn {
    TURN_NONE,
    TURN_ASKED,     /* text was sent, which is always answered */
    TURN_ANSWERING, /* output is coming */
    TURN_GENERATED, /* all its output has come */
    TURN_OVER,      /* and only its report has not */
};

/* All zeroes but `context` is a session's start. */
struct meter {
    struct live_tokens used, allowed;
    int64_t context; /* tokens that the next turn will read again */
    int64_t fresh;   /* the weight sent since the last turn began */
    int64_t output;  /* of this turn, estimated in tokens */
    enum meter_turn turn;
};

/* Whether this much more may be sent; and what to ask for so that it may, with some to spare. */
bool meter_covers(const struct meter *meter, int64_t weight);
struct live_tokens meter_wanted(const struct meter *meter, int64_t weight);

/* Whether it is time to ask, if the talk is not to pause. */
bool meter_is_low(const struct meter *meter);

void meter_sent(struct meter *meter, int64_t weight, bool is_text);
void meter_output(struct meter *meter, int64_t tokens);

/* Moves a turn that has begun on to TURN_GENERATED or TURN_OVER. */
void meter_advance(struct meter *meter, enum meter_turn to);

/* Gemini's own count of one turn. */
void meter_report(struct meter *meter, struct live_tokens turn);

/* All that is owed if the session ends now. */
struct live_tokens meter_total(const struct meter *meter);

#endif
