/* words.c - an answer as a few lines, for a model. */
#include <string.h>

#include "lib/text.h"
#include "reader/map/graph.h"
#include "reader/map/map.h"

#define MOST_TEXT_BYTES (512 * KIB)
#define MOST_ROWS 100
#define MOST_TARGETS 20
#define NAME_ONLY " (by name only)"

static int count(const json_t *object, const char *key)
{
    return (int)json_int(object, key);
}

/* Lists the first few, and says how many there are besides. */
static void list_symbols(struct buf *out, const json_t *symbols, int total, int most)
{
    int shown = (int)min64((int64_t)json_array_size(symbols), most);

    for (int i = 0; i < shown; i++) {
        const json_t *one = json_array_get(symbols, (size_t)i);

        if (json_get(one, "line"))
            buf_printf(out, "%s:%d %s %s, used by %d\n", json_str(one, "path"), count(one, "line"),
                       json_str(one, "kind"), json_str(one, "name"), count(one, "used_by"));
        else
            buf_printf(out, "%s%s %d lines, %d symbols, %d uses from elsewhere\n",
                       json_str(one, "path"), text_is(json_str(one, "kind"), "folder") ? "/" : "",
                       count(one, "lines"), count(one, "symbols"), count(one, "used_by"));
    }
    if (total > shown)
        buf_printf(out, "And %d more. Narrow it with a path.\n", total - shown);
}

static void tell_blast(struct buf *out, const json_t *answer)
{
    int listed = 0, depth = 0;

    list_symbols(out, json_get(answer, "targets"), count(answer, "total_targets"), MOST_TARGETS);
    buf_printf(out, "\nDependents within %d steps: %d, of which %d direct. Files: %d.\n",
               count(answer, "depth"), count(answer, "total"), count(answer, "direct"),
               count(answer, "files"));
    EACH (one, json_get(answer, "dependents")) {
        const char *via = json_str(one, "via");

        if (listed == MOST_ROWS)
            break;
        listed++;
        if (count(one, "depth") != depth)
            buf_printf(out, "Step %d:\n", depth = count(one, "depth"));
        buf_printf(out, "%s:%d %s %s %s%s\n", json_str(one, "path"), count(one, "at_line"),
                   text_is(json_str(one, "kind"), "file") ? "(top level)" : json_str(one, "name"),
                   json_bool(one, "calls") ? "calls" : "uses",
                   strrchr(via, ':') ? strrchr(via, ':') + 1 : via,
                   json_bool(one, "by_name") ? NAME_ONLY : "");
    }
    if (count(answer, "total") > listed)
        buf_printf(out, "And %d more, which are not listed.\n", count(answer, "total") - listed);
    if (json_bool(answer, "goes_deeper"))
        buf_puts(out, "More lies beyond this depth.\n");
    if (count(answer, "by_name"))
        buf_puts(
            out,
            "By name only: no import shows that this symbol is meant. Read the line to be sure.\n");
    if (count(answer, "unmatched"))
        buf_printf(out,
                   "Other references with this name: %d. Too many symbols share it to tell which "
                   "they mean.\n",
                   count(answer, "unmatched"));
    EACH (one, json_get(answer, "uses"))
        buf_printf(out, "%s%s%s", one_index ? ", " : "\nIt uses: ", json_str(one, "name"),
                   text_is(json_str(one, "match"), "name") ? NAME_ONLY : "");
}

const char *answer_text(const char *ask, const json_t *answer)
{
    const json_t *map = json_get(answer, "map");
    struct buf out = BUF(MOST_TEXT_BYTES);

    if (text_is(ask, "blast")) {
        tell_blast(&out, answer);
    } else if (text_is(ask, "search")) {
        buf_printf(&out, "Matches: %d.\n", count(answer, "total"));
        list_symbols(&out, json_get(answer, "results"), count(answer, "total"), MOST_ROWS);
    } else {
        buf_printf(
            &out,
            "The workspace has %d files of C, Python, TypeScript, Rust or Go, with %d symbols.\n",
            count(map, "files"), count(map, "symbols"));
        list_symbols(&out, json_get(answer, "nodes"), count(answer, "total_nodes"), MOST_ROWS);
    }
    EACH (file, json_get(map, "left_out"))
        buf_printf(&out, "\nNot on the map: %s. %s", json_str(file, "path"),
                   json_str(file, "reason"));
    if (json_str(map, "notice"))
        buf_printf(&out, "\n%s", json_str(map, "notice"));
    return text_trim(buf_finish(&out));
}
