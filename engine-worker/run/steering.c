#include "engine-worker/run/steering.h"

#include "lib/text.h"

#define MOST_SLOTS 32

static uint32_t bit(int64_t slot)
{
    return slot > 0 && slot < MOST_SLOTS ? (uint32_t)1 << slot : 0;
}

void steering_note_call(struct steering *steering, const json_t *model_call)
{
    int64_t slot = max64(json_int(model_call, "slot"), 1);

    if (slot != steering->slot)
        steering->failures = steering->adjustments = 0;
    steering->slot = slot;
    steering->debugging = json_bool(model_call, "debugging");
}

void steering_note_reply(struct steering *steering)
{
    if (steering->given_up & bit(steering->home))
        steering->home = steering->slot;
    steering->failures = steering->adjustments = 0;
    steering->given_up = 0;
    steering->errors = NULL;
}

void steering_give_up(struct steering *steering, struct arena *arena, const char *error)
{
    steering->given_up |= bit(steering->slot);
    steering->ever_given_up |= bit(steering->slot);
    steering->errors =
        arena_strdup(arena, steering->errors ? strf("%s\n%s", steering->errors, error) : error);
}

int64_t steering_wanted(const struct steering *steering)
{
    bool debugger_is_up = steering->has_debugger && !(steering->ever_given_up & bit(DEBUGGER_SLOT));

    return steering->mending && debugger_is_up ? DEBUGGER_SLOT : steering->home;
}

void steering_ask(const struct steering *steering, json_t *intent)
{
    PUT(intent, "slot", steering_wanted(steering));
    if (steering_wanted(steering) != steering->home) {
        PUT(intent, "debugging", json_true());
        PUT(intent, "home", steering->home);
    }
    if (!steering->given_up)
        return;

    json_t *given_up = json_array();
    for (int64_t slot = 1; slot < MOST_SLOTS; slot++)
        if (steering->given_up & bit(slot))
            PUSH(given_up, slot);
    PUT(intent, "given_up", given_up);
    PUT(intent, "errors", steering->errors);
}
