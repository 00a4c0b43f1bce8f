#include "engine-worker/tools/grep.h"

#include <string.h>

#include "engine-worker/ingest/document.h"
#include "engine-worker/tools/actions.h"
#include "lib/handled.h"
#include "lib/matcher.h"
#include "lib/text.h"
#include "lib/workspace.h"

#define MOST_FILES 10000
#define MOST_NOTES 10
#define MOST_NOTE_BYTES 400

void grep_add_hit(json_t *search, const char *hit)
{
    size_t bytes = (size_t)json_int(search, "bytes") + strlen(hit);

    if (bytes > MOST_RESULT_BYTES) {
        PUT(search, "more", json_true());
        return;
    }
    PUT(search, "bytes", bytes);
    PUSH(json_get(search, "hits"), hit);
}

void grep_add_note(json_t *search, const char *path, const char *note)
{
    PUSH(json_get(search, "notes"), strf("[%s: %s]\n", path, text_clip(note, MOST_NOTE_BYTES)));
}

const char *grep_report(const json_t *search)
{
    const json_t *notes = json_get(search, "notes");
    json_t *lines = json_array();

    PUSH(lines, text_or(json_join(json_get(search, "hits"), ""), "No line matches.\n"));
    if (json_bool(search, "more"))
        PUSH(lines, "[The search stopped early. Use a narrower or simpler query, or a path.]\n");
    EACH (note, notes)
        if (note_index < MOST_NOTES)
            PUSH(lines, note);
    if (json_array_size(notes) > MOST_NOTES)
        PUSH(lines, strf("[And notes like these on %zu more files.]\n",
                         json_array_size(notes) - MOST_NOTES));
    return json_join(lines, "");
}

/* A file's text is freed before the next is read, so what must last is kept in `kept`. */
static void search_file(json_t *search, struct arena *kept, struct matcher *matcher,
                        const char *cluster, const char *path)
{
    SCOPE;
    struct error err = {0};
    size_t len = 0;
    int64_t had = json_int(search, "bytes");
    const char *bytes = workspace_read(cluster, path, &len, &err);
    const char *format = bytes ? document_sniff(bytes, len) : NULL;
    char *rest = bytes && !format ? text_decode(bytes, len) : NULL;

    scope_enter(kept);
    if (!rest && (format || (format = document_packed_format(path))))
        PUSH(json_get(search, "documents"), OBJECT(KV("path", path), KV("format", format)));
    else if (!rest)
        grep_add_note(search, path, strf("Not searched. %s", bytes ? "It is binary." : err.detail));
    for (int number = 1; rest && *rest && !json_bool(search, "more"); number++) {
        const char *shown = matcher_find(matcher, strsep(&rest, "\n"));

        if (shown)
            grep_add_hit(search, strf("%s:%d: %s\n", path, number, shown));
        if (matcher_gave_up(matcher))
            PUT(search, "more", json_true());
    }
    if (json_int(search, "bytes") > had)
        PUSH(json_get(search, "files"), handled_bytes(path, FILE_READ, bytes, len));
    scope_leave(kept);
}

struct output action_grep_search(const char *cluster, const json_t *arguments, struct error *err)
{
    bool more = false;
    json_t *files = workspace_list(cluster, json_str(arguments, "path"), MOST_FILES, &more, err);
    if (!files)
        return (struct output){0};

    struct matcher *matcher = matcher_new(json_str(arguments, "query"));
    struct arena kept = {0};

    scope_enter(&kept);
    json_t *search =
        OBJECT(KV("performer", GREP_DOCUMENTS), KV("hits", json_array()), KV("notes", json_array()),
               KV("files", json_array()), KV("documents", json_array()));
    scope_leave(&kept);
    EACH (file, files)
        if (!json_bool(search, "more") && !matcher_gave_up(matcher))
            search_file(search, &kept, matcher, cluster, json_str(file, "path"));

    bool gave_up = matcher_gave_up(matcher);
    search = json_deep_copy(search);
    arena_free(&kept);
    matcher_free(matcher);
    if (more || gave_up)
        PUT(search, "more", json_true());
    if (json_array_size(json_get(search, "documents")))
        return (struct output){.warrant = search};
    return (struct output){grep_report(search), .files = json_get(search, "files"),
                           .partial = gave_up};
}
