/* events.c - a journal's records in words, for a pack's report; see making.h. */
#include "handlers/evidence/making.h"
#include "lib/expect.h"
#include "lib/records.h"
#include "lib/text.h"

#define MOST_TEXT_BYTES 600

struct words {
    const char *what, *text;
    bool bad;
};

static const char *word(const json_t *record, const char *member)
{
    return text_or(json_str(record, member), "");
}

static struct words words_for(const json_t *record)
{
    const char *name = word(record, "name"), *text = json_str(record, "text");
    bool failed = json_bool(record, "failed");
    bool stopped = !text_is(json_str(record, "status"), "completed");

    switch (record_kind(record)) {
    case RECORD_STARTED:
        return (struct words){"Was given its task", json_str(record, "task")};
    case RECORD_MODEL_CALL:
        return (struct words){strf("Asked %s, at %s", word(record, "model"), word(record, "host"))};
    case RECORD_MODEL_REPLY:
        return (struct words){text_blank(text) ? NULL : "The model said", text};
    case RECORD_MODEL_ERROR:
        return (struct words){"The model call failed", json_str(record, "error"), true};
    case RECORD_TOOL_START:
        return (struct words){strf("Called %s", name), json_str(record, "summary")};
    case RECORD_TOOL_RESULT:
        return (struct words){strf("%s %s", name,
                                   json_bool(record, "refused") ? "was refused"
                                   : failed                     ? "failed"
                                                                : "returned"),
                              text, failed};
    case RECORD_HOOK_RESULT:
        return (struct words){strf("Hooks on %s %s", name, failed ? "failed" : "ran"), text,
                              failed};
    case RECORD_APPROVAL_ASKED:
        return (struct words){strf("Asked a person about %s", name), json_str(record, "why")};
    case RECORD_APPROVAL_DECIDED:
        return (struct words){
            strf("Decided by %s: %s", word(record, "by"), word(record, "decision")),
            json_str(record, "reason")};
    case RECORD_CHILD_STARTED:
        return (struct words){strf("Delegated to %s", word(record, "child"))};
    case RECORD_CHILD_ENDED:
        return (struct words){"Had a report back", text, stopped};
    case RECORD_STEP:
        return (struct words){strf("Step %s: %s", word(record, "step"), word(record, "status")),
                              json_str(record, "note")};
    case RECORD_CHECK_RESULT:
        if (text_is(json_str(record, "outcome"), CHECK_PASSED))
            return (struct words){"Its answer passed its checks"};
        if (text_is(json_str(record, "outcome"), CHECK_WARNED))
            return (struct words){"Its answer is not JSON, and was taken as it is", NULL, true};
        return (struct words){text ? "Its answer was handed back" : "Its answer failed its checks",
                              text_or(text, json_str(record, "error")), true};
    case RECORD_COMPACTED:
        return (struct words){"Shortened its prompt to fit"};
    case RECORD_INTERRUPTED:
        return (struct words){"Was interrupted", NULL, true};
    case RECORD_FORKED:
        return (struct words){"Was forked here", json_str(record, "instruction")};
    case RECORD_FINISHED:
        return (struct words){strf("Ended: %s", word(record, "status")), json_str(record, "error"),
                              stopped};
    default:
        return (struct words){0};
    }
}

json_t *making_event_of(const json_t *row, const json_t *record, const char *withheld)
{
    struct words words = words_for(record);

    if (!words.what)
        return NULL;
    return OBJECT(KV("run_id", json_int(row, "run")), KV("at", json_time(json_int(row, "at"))),
                  KV("what", words.what),
                  KV("text", text_clip(text_or(words.text, ""), MOST_TEXT_BYTES)),
                  KV("bad", words.bad), KV("withheld", withheld),
                  KV("inherited", json_bool(record, "inherited")));
}
