#include "engine-worker/run/compact.h"

#include <inttypes.h>
#include <string.h>

#include "engine-worker/run/size.h"
#include "lib/buf.h"
#include "lib/text.h"
#include "lib/untrusted.h"

#define BYTES_PER_TOKEN 3
#define LEAST_OUTPUT_BYTES 256
#define MOST_PAGE_BYTES ((int64_t)(24 * KIB))
#define RECENT_TURNS 2
#define MOST_NOTE_BYTES ((int64_t)(2 * KIB))
#define NOTE_OPENING_BYTES 200
#define NOTE_ARGUMENT_BYTES 80

static const char *output_id(const struct turn *turn, const struct call *call)
{
    return strf("%" PRId64 ".%td", turn->number, call - turn->calls + 1);
}

static bool fits(const struct run_state *state, struct view view, int64_t room)
{
    return run_estimate(state, run_size(state, view)) <= room;
}

static int64_t last_outputs_bytes(const struct run_state *state, struct view view)
{
    int64_t bytes = 0;

    for (size_t i = 0; state->last && i < state->last->call_count; i++)
        bytes += run_shown(state, view, state->last, &state->last->calls[i]).bytes;
    return bytes;
}

/* Halves a cap on outputs, which starts at `first`. False once it can go no lower. */
static bool tighten(int64_t *most, int64_t first)
{
    if (*most == LEAST_OUTPUT_BYTES)
        return false;
    *most = max64(*most ? *most / 2 : first, LEAST_OUTPUT_BYTES);
    return true;
}

static void drop_turn(struct view *view, int64_t room_bytes)
{
    view->turns_dropped++;
    view->note_bytes = NOTE_OPENING_BYTES + min64(room_bytes / 16, MOST_NOTE_BYTES);
}

static struct view shrink(const struct run_state *state)
{
    int64_t room_bytes = state->room * BYTES_PER_TOKEN;
    struct view view = run_view(state);

    /* Going a little further than is needed lets the next few turns share a cached prefix. */
    int64_t goal = state->room - state->room / 5;

    view.pages = state->turns > 0;
    while (last_outputs_bytes(state, view) > room_bytes / 2 &&
           tighten(&view.last_bytes, room_bytes / 2))
        continue;
    while (!fits(state, view, goal) && tighten(&view.old_bytes, room_bytes / 4))
        continue;
    while (!fits(state, view, goal) && view.history_dropped < state->exchanges)
        view.history_dropped++;
    while (!fits(state, view, goal) && view.turns_dropped < state->turns - RECENT_TURNS)
        drop_turn(&view, room_bytes);
    while (!fits(state, view, state->room) && view.turns_dropped < state->turns - 1)
        drop_turn(&view, room_bytes);
    while (!fits(state, view, state->room) && tighten(&view.last_bytes, room_bytes / 2))
        continue;

    /* A dropped turn may have freed more than was needed. The outputs that stay get that back. */
    for (struct view wider = view; wider.old_bytes && wider.old_bytes < room_bytes; view = wider) {
        wider.old_bytes *= 2;
        if (!fits(state, wider, goal))
            break;
    }
    return view;
}

/* Lists as many of the dropped calls as the view has room for, the latest if not all. */
static const char *note_for(const struct run_state *state, struct view view)
{
    json_t *lines = json_array();
    json_t *kept = json_array();
    int64_t room = view.note_bytes - NOTE_OPENING_BYTES;

    for (const struct turn *turn = state->first; turn->number <= view.turns_dropped;
         turn = turn->next)
        for (const struct call *call = turn->calls; call < turn->calls + turn->call_count; call++)
            PUSH(lines, strf("\n%s %s %s%s", output_id(turn, call),
                             text_clip(call->name, NOTE_ARGUMENT_BYTES),
                             text_clip(call->arguments, NOTE_ARGUMENT_BYTES),
                             call->failed ? " (failed)" : ""));
    EACH (line, json_reversed(lines)) {
        room -= (int64_t)json_string_length(line);
        if (room >= 0)
            PUSH(kept, line);
    }
    return strf("\n\n[Your first %" PRId64 " turns are left out to save room. Do not repeat them. "
                "read_output shows what any call returned, by its id: turn.call]%s",
                view.turns_dropped, json_join(json_reversed(kept), ""));
}

static json_t *cuts_in(const struct run_state *state, struct view view)
{
    json_t *cuts = json_array();

    for (const struct turn *turn = state->first; turn; turn = turn->next) {
        for (size_t i = 0; turn->number > view.turns_dropped && i < turn->call_count; i++) {
            const struct call *call = &turn->calls[i];
            struct shown shown = run_shown(state, view, turn, call);

            if (shown.bytes < call->shown || (call->image && !shown.image))
                PUSH(cuts, OBJECT(KV("turn", turn->number), KV("call", (int64_t)i),
                                  KV("name", call->name), KV("bytes", call->result_bytes),
                                  KV("shown", shown.bytes)));
        }
    }
    return cuts;
}

int64_t compact_room(const struct run_state *state)
{
    return state->room_is_news || state->room_slot == steering_wanted(&state->steering)
               ? state->room
               : 0;
}

json_t *compact_plan(const struct run_state *state)
{
    if (!compact_room(state) || fits(state, run_view(state), state->room))
        return NULL;

    struct view view = shrink(state);
    int64_t before = run_estimate(state, run_size(state, run_view(state)));
    int64_t after = run_estimate(state, run_size(state, view));
    json_t *cuts = cuts_in(state, view);

    if (after >= before ||
        (json_array_size(cuts) == 0 && view.turns_dropped == state->turns_dropped &&
         view.history_dropped == state->history_dropped))
        return NULL;

    json_t *record = record_new(RECORD_COMPACTED,
                                OBJECT(KV("limit", state->room_limit), KV("room", state->room),
                                       KV("before", before), KV("after", after), KV("cut", cuts),
                                       KV("history_dropped", view.history_dropped),
                                       KV("turns_dropped", view.turns_dropped)));
    if (view.turns_dropped > state->turns_dropped)
        PUT(record, "note", note_for(state, view));
    return record;
}

static struct call *find_call(const struct run_state *state, int64_t number, int64_t index)
{
    const struct turn *turn = state->first;

    while (turn && turn->number != number)
        turn = turn->next;
    return turn && index >= 0 && index < (int64_t)turn->call_count ? &turn->calls[index] : NULL;
}

void compact_apply(struct run_state *state, const json_t *record)
{
    EACH (cut, json_get(record, "cut")) {
        struct call *call = find_call(state, json_int(cut, "turn"), json_int(cut, "call"));
        if (call && call->result) {
            call->shown = (int64_t)text_boundary(call->result, (size_t)json_int(cut, "shown"));
            call->image = NULL;
        }
    }
    if (json_get(record, "note"))
        state->note = arena_strdup(&state->arena, json_str(record, "note"));
    state->history_dropped = json_int(record, "history_dropped");
    state->turns_dropped = json_int(record, "turns_dropped");
    state->page_bytes = max64(min64(json_int(record, "room"), MOST_PAGE_BYTES), LEAST_OUTPUT_BYTES);
    state->offered[TOOL_READ_OUTPUT] = state->turns > 0;
    state->counted.slot = 0;
}

static const char *page(const char *id, const struct call *call, int64_t start, int64_t end)
{
    const char *text = text_copy(call->result + start, (size_t)(end - start));

    /* Only the first page has the warning that the output began with. */
    if (call->untrusted && start > 0)
        text = untrusted_wrap(text);
    if (end == call->result_bytes)
        return text;
    return strf("%s\n[Cut to save room. The output has %" PRId64 " bytes. For more, call "
                "read_output with id \"%s\" and offset %" PRId64 ".]",
                text, call->result_bytes, id, end);
}

const char *compact_output(const struct turn *turn, const struct call *call)
{
    if (call->had_image && !call->image)
        return strf("%s\n[The image is left out to save room.]", call->result);
    return call->shown < call->result_bytes ? page(output_id(turn, call), call, 0, call->shown)
                                            : call->result;
}

const char *compact_read(const struct run_state *state, const json_t *arguments, struct error *err)
{
    const char *id = json_str(arguments, "id");
    const char *dot = strchr(id, '.');
    int64_t offset = json_int(arguments, "offset");
    int64_t number = 0;
    int64_t position = 0;
    bool parsed = dot && text_to_int(text_copy(id, (size_t)(dot - id)), &number) &&
                  text_to_int(dot + 1, &position) && position > 0;
    const struct call *call = parsed ? find_call(state, number, position - 1) : NULL;

    if (!call || !call->result) {
        fail(err, ERR_NOT_FOUND, "There is no output \"%s\". An id is turn.call, such as \"2.1\".",
             id);
        return NULL;
    }
    if (offset > call->result_bytes) {
        fail(err, ERR_INVALID, "The offset is past the end: the output has %" PRId64 " bytes.",
             call->result_bytes);
        return NULL;
    }
    size_t start = text_boundary(call->result, (size_t)offset);
    size_t len = text_boundary(call->result + start, (size_t)state->page_bytes);
    return page(id, call, (int64_t)start, (int64_t)(start + len));
}
