#include "sql/store/read_texts.h"

#include <string.h>

#include "lib/handled.h"
#include "lib/prose.h"
#include "lib/records.h"
#include "lib/text.h"
#include "lib/tools.h"
#include "sql/store/call_records.h"

#define PAGE_BYTES (256 * KIB)
#define TAIL_BYTES (4 * KIB)
#define MOST_DEPTH 8
#define GOES_ON "\n[The file goes on"

struct walk {
    struct db *db;
    read_text_fn *fn;
    void *context;
    bool stopped;
    struct arena kept; /* holds the next two */
    json_t *written;   /* the paths that the missions have written so far */
    json_t *tails;     /* {source: how its latest part ended} */
    struct read_text here;
};

/* Fills in where the walk is. */
static void offer(struct walk *walk, struct read_text text)
{
    text.mission = walk->here.mission;
    text.run = walk->here.run;
    text.entry = walk->here.entry;
    if (!walk->stopped && !text_blank(text.text))
        walk->stopped = !walk->fn(walk->context, &text);
}

static json_t *list_of(const char *first, const char *second)
{
    json_t *names = json_array();

    PUSH(names, text_or(first, ""));
    if (second)
        PUSH(names, second);
    return names;
}

/* Without the tags of lib/untrusted.h, or the engine's words round them. */
static const char *unwrapped(const char *text)
{
    const char *open = strstr(text, "\n<untrusted-");
    const char *start = open ? strchr(open + 1, '\n') : NULL;
    const char *end =
        start ? strstr(start, strf("</%.*s", (int)(start - open) - 2, open + 2)) : NULL;

    return end ? text_copy(start + 1, (size_t)(end - start - 1)) : text;
}

/* A quote may run from one part of a long text into the next. */
static const char *joined(struct walk *walk, const char *source, const char *part,
                          const json_t *arguments)
{
    bool goes_on = json_int(arguments, "offset") > 0 || json_int(arguments, "page") > 1;
    const char *whole =
        strf("%s%s", goes_on ? text_or(json_str(walk->tails, source), "") : "", part);
    size_t len = strlen(part);

    scope_enter(&walk->kept);
    PUT(walk->tails, source, part + (len > TAIL_BYTES ? text_boundary(part, len - TAIL_BYTES) : 0));
    scope_leave(&walk->kept);
    return whole;
}

static struct read_text of_file(const struct walk *walk, const json_t *file, const char *text)
{
    const char *path = text_or(json_str(file, "path"), "");

    return (struct read_text){text,
                              "file",
                              path,
                              list_of(path, NULL),
                              .sha256 = json_str(file, "sha256"),
                              .second_hand = json_get(walk->written, path) != NULL};
}

static void offer_file(struct walk *walk, const json_t *file, const char *text,
                       const json_t *arguments)
{
    const char *notice = strstr(text, GOES_ON);
    struct read_text read = of_file(walk, file, NULL);

    read.text = joined(walk, read.source, notice ? text_copy(text, (size_t)(notice - text)) : text,
                       arguments);
    read.from_line_one = !json_int(arguments, "offset") && !json_bool(arguments, "as_markdown") &&
                         !prose_among(strrchr(read.source, '.'), " .pdf .docx .xlsx ");
    offer(walk, read);
}

/* Each line is "number: text". */
static void offer_numbered(struct walk *walk, const json_t *file, const char *text,
                           const json_t *arguments)
{
    struct read_text read = of_file(walk, file, NULL);
    json_t *lines = json_array();

    for (char *rest = strf("%s", text), *line; (line = strsep(&rest, "\n"));)
        if (*line != '[' && strstr(line, ": "))
            PUSH(lines, strstr(line, ": ") + strlen(": "));
    read.text = json_join(lines, "\n");
    read.from_line_one = json_int(arguments, "start_line") <= 1;
    offer(walk, read);
}

/* Each hit is "path:line: text", or in a document "path, place: text". */
static void offer_lines(struct walk *walk, const json_t *files, const char *text)
{
    for (char *rest = strf("%s", text), *line; (line = strsep(&rest, "\n"));)
        EACH (file, files) {
            const char *path = text_or(json_str(file, "path"), "");
            const char *place = text_starts(line, path) ? line + strlen(path) : "";
            const char *end = *place == ':' || *place == ',' ? strstr(place, ": ") : NULL;
            if (!end || end == place)
                continue;

            struct read_text read = of_file(walk, file, end + strlen(": "));
            read.place = strf("%s%s", *place == ':' ? "line " : "",
                              text_trim(text_copy(place + 1, (size_t)(end - place - 1))));
            offer(walk, read);
        }
}

static void offer_page(struct walk *walk, const json_t *record, const json_t *arguments)
{
    const json_t *fetched = json_get(record, "fetched");
    const char *asked = text_or(json_str(arguments, "url"), "");
    const char *url = text_or(json_str(fetched, "url"), asked);

    offer(walk, (struct read_text){
                    joined(walk, url, unwrapped(json_str(record, "text")), arguments), "page", url,
                    list_of(url, asked), .sha256 = json_str(fetched, "sha256")});
}

/* Each hit is its title, its address and an excerpt, and an empty line follows. */
static void offer_excerpts(struct walk *walk, const char *text)
{
    for (const char *hit = unwrapped(text); hit != text && *hit;) {
        const char *end = strstr(hit, "\n\n");
        const char *whole = text_copy(hit, end ? (size_t)(end - hit) : strlen(hit));
        const char *line = strstr(whole, "\nhttp");
        const char *url = line ? text_copy(line + 1, strcspn(line + 1, "\n")) : "a search";

        offer(walk, (struct read_text){whole, "search", url, list_of(url, NULL)});
        hit += strlen(whole) + (end ? 2 : 0);
    }
}

/* As the keeper's hits.h tells them: each is "[N] its source:", then its text. */
static void offer_hits(struct walk *walk, const json_t *hits, const char *text)
{
    const char *at = text ? strstr(text, "[1] ") : NULL;

    EACH (hit, hits) {
        if (!at)
            return;

        const char *next = strstr(at, strf("\n\n[%zu] ", hit_index + 2));
        const char *told = unwrapped(text_copy(at, next ? (size_t)(next - at) : strlen(at)));
        const char *file = json_str(hit, "file");
        offer(walk, (struct read_text){told + strcspn(told, "\n"), "memory",
                                       text_or(file, "memory"), list_of(file, NULL),
                                       .place = json_str(hit, "place"), .second_hand = true});
        at = next;
    }
}

static void offer_output(struct walk *walk, const json_t *record, const json_t *files,
                         const json_t *arguments)
{
    json_t *names = json_array();

    EACH (file, files)
        if (text_is(json_str(file, "action"), FILE_READ))
            PUSH(names, json_get(file, "path"));
    offer(walk, (struct read_text){json_str(record, "text"), "tool",
                                   strf("the output of %s", json_str(record, "name")), names,
                                   json_text(arguments), .second_hand = true});
}

static void note_written(struct walk *walk, const json_t *files)
{
    scope_enter(&walk->kept);
    EACH (file, files)
        if (text_is(json_str(file, "action"), FILE_WRITTEN))
            PUT(walk->written, text_or(json_str(file, "path"), ""), json_true());
    scope_leave(&walk->kept);
}

static void take_result(struct walk *walk, int64_t seq, const json_t *record)
{
    const struct tool *tool = call_built_in(walk->db, walk->here.run, json_str(record, "name"));
    enum tool_id id = tool ? tool_id(tool) : TOOL_COUNT;
    const char *text = json_str(record, "text");
    const json_t *files = call_files(walk->db, walk->here.run, seq, record);

    note_written(walk, files);
    if (!text || id == TOOL_WRITE_FILE ||
        (json_bool(record, "failed") && !json_get(record, "exit_status")))
        return;

    const json_t *arguments =
        call_arguments(walk->db, walk->here.run, seq, json_int(record, "call"));
    if (id == TOOL_READ_FILE && !json_get(record, "image"))
        offer_file(walk, json_array_get(files, 0), text, arguments);
    else if (id == TOOL_READ_CODEBASE_FILE && files)
        offer_numbered(walk, json_array_get(files, 0), text, arguments);
    else if (id == TOOL_GREP_SEARCH)
        offer_lines(walk, files, text);
    else if (id == TOOL_FETCH_URL)
        offer_page(walk, record, arguments);
    else if (id == TOOL_WEB_SEARCH)
        offer_excerpts(walk, text);
    else if (id == TOOL_ASK_OPERATOR)
        offer(walk, (struct read_text){text, "task", "the operator's answer"});
    else if (tool && tool->searches_memory)
        offer_hits(walk, json_get(record, "hits"), text);
    else if (!tool || id == TOOL_QUERY_TABLE || json_get(record, "exit_status"))
        offer_output(walk, record, files, arguments);
}

static void offer_strings(struct walk *walk, json_t *value, int depth)
{
    if (json_is_string(value))
        offer(walk, (struct read_text){json_string_value(value)});
    else if (depth < MOST_DEPTH)
        EACH (part, json_is_object(value) ? json_values(value) : value)
            offer_strings(walk, part, depth + 1);
}

/* Looking for some words is not making them up. A script's steps are calls of their own. */
static void take_reply(struct walk *walk, const json_t *record)
{
    EACH (call, json_get(record, "calls")) {
        const struct tool *tool = call_built_in(walk->db, walk->here.run, json_str(call, "name"));

        if (!tool || !(tool->reads || tool->searches_memory || tool_id(tool) == TOOL_WEB_SEARCH ||
                       tool_id(tool) == TOOL_SCRIPT_BUILDER))
            offer_strings(walk, json_read(json_str(call, "arguments")), 0);
    }
}

/* What memory offered ends the system prompt. */
static void take_start(struct walk *walk, const json_t *record)
{
    const char *recalled = NULL;

    for (const char *at = json_str(record, "system"); at && (at = strstr(at, "\n\n[1] ")); at++)
        recalled = at;
    offer_hits(walk, json_get(record, "recalled"), recalled);
}

static void take(struct walk *walk, const json_t *entry)
{
    SCOPE;
    const json_t *record = json_get(entry, "record");
    enum record_kind kind = record_kind(record);

    walk->here.run = json_int(entry, "run");
    walk->here.entry = json_int(entry, "id");
    if (kind == RECORD_TOOL_RESULT)
        take_result(walk, json_int(entry, "seq"), record);
    else if (kind == RECORD_MODEL_REPLY)
        take_reply(walk, record);
    else if (kind == RECORD_STARTED)
        take_start(walk, record);
}

static void offer_task(struct walk *walk)
{
    SCOPE;
    const json_t *root = db_row(
        walk->db, "SELECT r.id, task FROM missions JOIN runs r ON r.id = root WHERE number = ?",
        walk->here.mission);

    walk->here.run = json_int(root, "id");
    walk->here.entry = 0;
    offer(walk, (struct read_text){json_str(root, "task"), "task", "the task"});
}

static void walk_mission(struct walk *walk)
{
    offer_task(walk);
    for (int64_t before = -1; walk->here.entry > before && !walk->stopped;) {
        SCOPE;

        before = walk->here.entry;
        EACH (entry, db_page(walk->db, PAGE_BYTES,
                             "SELECT id, run, seq, record AS \"record:json\" FROM journal"
                             " WHERE mission = ? AND id > ? ORDER BY id",
                             walk->here.mission, before))
            take(walk, entry);
    }
}

bool read_texts_each(struct db *db, const json_t *missions, read_text_fn *fn, void *context)
{
    struct walk walk = {db, fn, context};

    scope_enter(&walk.kept);
    walk.written = json_object();
    walk.tails = json_object();
    scope_leave(&walk.kept);
    EACH (mission, missions) {
        walk.here.mission = json_integer_value(mission);
        walk_mission(&walk);
    }
    arena_free(&walk.kept);
    return !walk.stopped;
}
