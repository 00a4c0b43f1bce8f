/* blast.c - what depends on a symbol, a file or a folder: its users, their users, and so on. */
#include <stdlib.h>
#include <string.h>

#include "lib/code_map.h"
#include "lib/text.h"
#include "reader/map/graph.h"
#include "reader/map/map.h"

#define USUAL_DEPTH 3
#define USUAL_LIMIT 300
#define MOST_USES 100

static const char *const match_names[] = {"file", "import", "name"};

/* A symbol's mark. The targets have depth 0. */
struct reached {
    struct symbol *symbol;
    const struct edge *edge; /* by which it depends on one that is nearer */
    int depth;
    bool by_name; /* some edge on the way is */
};

struct blast {
    struct reached **all;
    size_t count, target_count;
};

static void reach(struct blast *blast, struct reached reached)
{
    struct reached *known = reached.symbol->mark;

    if (!known) {
        known = reached.symbol->mark = scope_alloc(sizeof *known);
        APPEND(blast->all, blast->count) = known;
    } else if (known->depth < reached.depth || !known->by_name || reached.by_name) {
        return;
    }
    *known = reached;
}

struct wanted {
    const char *owner, *name; /* the owner is a type or a module, or empty */
};

/* The last two parts of "a.b.name", "a::b::name" or "name()". */
static struct wanted wanted_by(const char *given)
{
    struct wanted wanted = {"", ""};
    char *parts = text_copy(given, strcspn(given, "(")), *rest = NULL;

    for (const char *part = strtok_r(parts, ".: ", &rest); part;
         part = strtok_r(NULL, ".: ", &rest))
        wanted = (struct wanted){text_is(wanted.name, "crate") ? "" : wanted.name, part};
    return wanted;
}

static bool is_wanted(const struct symbol *symbol, struct wanted wanted)
{
    return symbol_is_real(symbol) && text_is(symbol->name, wanted.name) &&
           (!*wanted.owner || symbol_is_of(symbol, wanted.owner));
}

static bool find_targets(struct graph *graph, const json_t *question, const char *path,
                         struct blast *blast, struct error *err)
{
    const char *name = text_trim(text_or(json_str(question, "symbol"), ""));
    struct wanted wanted = wanted_by(name);
    int64_t line = json_int(question, "line");

    if (!*name && !*path)
        return fail(err, ERR_INVALID, "Give a symbol, or the path of a file or folder.");
    for (struct file *file = graph->files; file < graph->files + graph->file_count; file++)
        for (size_t i = 0; i < file->symbol_count && path_is_within(file->path, path); i++) {
            struct symbol *symbol = &file->symbols[i];

            if (!*name ? !(symbol->flags & IS_PROTOTYPE) || symbol->body
                       : (!line || line == symbol->line) && is_wanted(symbol, wanted))
                reach(blast, (struct reached){symbol->body ? symbol->body : symbol});
        }
    blast->target_count = blast->count;
    return blast->count > 0 ||
           fail(err, ERR_NOT_FOUND,
                "No symbol \"%s\" is defined %s%s. Search for part of its name.",
                text_clip(name, MOST_NAME_BYTES), line ? strf("on line %d ", (int)line) : "",
                *path ? strf("in %s", path) : "in this workspace");
}

/* Returns whether more lies beyond that depth. */
static bool spread(struct blast *blast, int64_t most_depth, bool only_certain)
{
    for (size_t i = 0; i < blast->count; i++) {
        const struct reached *near = blast->all[i];

        for (const struct edge *edge = near->symbol->users; edge; edge = edge->next_user) {
            if (only_certain && edge->match == MATCH_NAME)
                continue;
            if (near->depth < most_depth)
                reach(blast, (struct reached){edge->from, edge, near->depth + 1,
                                              near->by_name || edge->match == MATCH_NAME});
            else if (!edge->from->mark)
                return true;
        }
    }
    return false;
}

static int nearest_first(const void *a, const void *b)
{
    const struct reached *one = *(struct reached *const *)a, *other = *(struct reached *const *)b;

    if (one->depth != other->depth)
        return one->depth - other->depth;
    if (one->by_name != other->by_name)
        return one->by_name - other->by_name;
    if (one->symbol->file != other->symbol->file)
        return one->symbol->file < other->symbol->file ? -1 : 1;
    return (one->symbol > other->symbol) - (one->symbol < other->symbol);
}

static json_t *with_edge(const struct symbol *symbol, const struct edge *edge)
{
    return json_merge(symbol_view(symbol),
                      OBJECT(KV("at_line", edge->line), KV("calls", edge->is_call),
                             KV("match", match_names[edge->match])));
}

static json_t *uses_of(const struct symbol *symbol, bool only_certain)
{
    json_t *uses = json_array();

    for (const struct edge *edge = symbol->uses; edge && json_array_size(uses) < MOST_USES;
         edge = edge->next_use)
        if (!only_certain || edge->match != MATCH_NAME)
            PUSH(uses, with_edge(edge->to, edge));
    return json_reversed(uses);
}

/* Takes each count as it goes, since targets may share a name. */
static int64_t take_unmatched(const struct graph *graph, const struct symbol *symbol)
{
    struct namesakes *all = symbol->flags & IS_PRIVATE ? NULL : graph_namesakes_of(graph, symbol);
    size_t count = all ? all->unmatched : 0;

    if (all)
        all->unmatched = 0;
    return (int64_t)count;
}

json_t *answer_blast(struct graph *graph, const json_t *question, const char *path,
                     struct error *err)
{
    int64_t depth = json_int(question, "depth") > 0
                        ? min64(json_int(question, "depth"), MAP_MOST_DEPTH)
                        : USUAL_DEPTH;
    size_t limit = json_int(question, "limit") > 0
                       ? (size_t)min64(json_int(question, "limit"), MAP_MOST_LISTED)
                       : USUAL_LIMIT;
    bool only_certain = json_bool(question, "certain");
    json_t *targets = json_array(), *dependents = json_array(), *files = json_object();
    int64_t direct = 0, by_name = 0, unmatched = 0;
    struct blast blast = {0};

    if (!find_targets(graph, question, path, &blast, err) || !blast.all)
        return NULL;

    bool goes_deeper = spread(&blast, depth, only_certain);
    qsort((void *)blast.all, blast.count, sizeof(void *), nearest_first);
    for (size_t i = 0; i < blast.count; i++) {
        const struct reached *one = blast.all[i];

        if (!one->edge) {
            unmatched += take_unmatched(graph, one->symbol);
            if (i < limit)
                PUSH(targets, symbol_view(one->symbol));
            continue;
        }
        direct += one->depth == 1;
        by_name += one->by_name;
        PUT(files, text_repair(one->symbol->file->path, strlen(one->symbol->file->path)),
            json_true());
        if (json_array_size(dependents) < limit)
            PUSH(dependents,
                 json_merge(with_edge(one->symbol, one->edge),
                            OBJECT(KV("depth", one->depth), KV("via", symbol_id(one->edge->to)),
                                   KV("by_name", one->by_name))));
    }
    return OBJECT(KV("targets", targets), KV("total_targets", (int64_t)blast.target_count),
                  KV("dependents", dependents),
                  KV("total", (int64_t)(blast.count - blast.target_count)), KV("direct", direct),
                  KV("by_name", by_name), KV("files", (int64_t)json_object_size(files)),
                  KV("unmatched", unmatched), KV("depth", depth), KV("goes_deeper", goes_deeper),
                  KV("uses", blast.target_count == 1 ? uses_of(blast.all[0]->symbol, only_certain)
                                                     : json_array()));
}
