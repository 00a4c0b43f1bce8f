#include "lib/records.h"

#include "lib/text.h"

static const char *const names[] = {
#define X(name, text) [name] = (text),
    RECORD_KINDS(X)
#undef X
};

enum record_kind record_kind(const json_t *record)
{
    const char *name = json_str(record, "kind");
    enum record_kind kind = 0;

    while (kind < RECORD_UNKNOWN && !text_is(name, names[kind]))
        kind++;
    return kind;
}

json_t *record_new(enum record_kind kind, const json_t *members)
{
    return json_merge(OBJECT(KV("kind", names[kind])), members);
}

json_t *record_tool_result(int64_t call, const char *name, const char *text, bool failed)
{
    return record_new(RECORD_TOOL_RESULT, OBJECT(KV("call", call), KV("name", name),
                                                 KV("text", text), KV("failed", failed)));
}
