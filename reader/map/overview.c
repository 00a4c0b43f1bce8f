/* overview.c - the graph of one file's symbols, or of a folder's files. Where those are too many
 * to draw, each folder inside stands for its own. */
#include <stdlib.h>
#include <string.h>

#include "lib/text.h"
#include "reader/map/graph.h"
#include "reader/map/map.h"

#define MOST_UNFOLDED_FILES 80
#define MOST_NODES 400
#define MOST_LINKS 3000

struct node {
    json_t *view;
    int64_t files, symbols, lines, used_by;
    bool is_shown;
};

struct link {
    struct node *ends[2];
    int64_t count, by_name;
};

struct overview {
    struct table ids, pairs;
    struct node **nodes;
    struct link **links;
    size_t node_count, link_count;
};

static struct node *node_for(struct overview *overview, json_t *view)
{
    const char *id = json_str(view, "id");
    void **slot = table_slot(&overview->ids, id, strlen(id));

    if (!*slot) {
        struct node *node = *slot = scope_alloc(sizeof *node);

        node->view = view;
        APPEND(overview->nodes, overview->node_count) = node;
    }
    return *slot;
}

static void place(struct overview *overview, struct file *file, size_t top_len, bool folds)
{
    const char *slash = folds ? strchr(file->path + top_len, '/') : NULL;
    const char *path = slash ? text_copy(file->path, (size_t)(slash - file->path)) : file->path;
    struct node *node =
        node_for(overview, OBJECT(KV("id", path), KV("name", path + top_len),
                                  KV("kind", slash ? "folder" : "file"), KV("path", path),
                                  KV("language", language_names[file->language])));

    if (!text_is(json_str(node->view, "language"), language_names[file->language]))
        PUT(node->view, "language", json_null());
    node->files++;
    node->lines += file->lines;
    for (size_t i = 0; i < file->symbol_count; i++) {
        file->symbols[i].mark = node;
        node->symbols += symbol_is_real(&file->symbols[i]);
    }
}

static void place_symbols(struct overview *overview, struct file *file)
{
    for (struct symbol *symbol = file->symbols; symbol < file->symbols + file->symbol_count;
         symbol++)
        if (symbol_is_real(symbol)) {
            struct node *node = symbol->mark = node_for(overview, symbol_view(symbol));

            node->files = node->symbols = 1;
            node->lines = symbol->end - symbol->line + 1;
        }
}

static void tally(struct overview *overview, const struct edge *edge)
{
    struct node *ends[2] = {edge->from->mark, edge->to->mark};

    if (!ends[1] || ends[0] == ends[1])
        return;
    ends[1]->used_by++;
    if (!ends[0])
        return;

    void **slot = table_slot(&overview->pairs, (const void *)ends, sizeof ends);
    struct link *link = *slot;
    if (!link) {
        link = *slot = scope_alloc(sizeof *link);
        *link = (struct link){{ends[0], ends[1]}};
        APPEND(overview->links, overview->link_count) = link;
    }
    link->count++;
    link->by_name += edge->match == MATCH_NAME;
}

static int most_used_first(const void *a, const void *b)
{
    const struct node *one = *(struct node *const *)a, *other = *(struct node *const *)b;
    int64_t gap = other->used_by - one->used_by;

    return gap ? (gap > 0) - (gap < 0)
               : strcmp(json_str(one->view, "id"), json_str(other->view, "id"));
}

static int strongest_first(const void *a, const void *b)
{
    int64_t gap = (*(struct link *const *)b)->count - (*(struct link *const *)a)->count;

    return (gap > 0) - (gap < 0);
}

static json_t *view_of(struct overview *overview, const char *path)
{
    json_t *nodes = json_array(), *links = json_array();

    if (overview->nodes)
        qsort((void *)overview->nodes, overview->node_count, sizeof(void *), most_used_first);
    if (overview->links)
        qsort((void *)overview->links, overview->link_count, sizeof(void *), strongest_first);
    for (size_t i = 0; overview->nodes && i < overview->node_count && i < MOST_NODES; i++) {
        struct node *node = overview->nodes[i];

        node->is_shown = true;
        PUSH(nodes, json_merge(node->view,
                               OBJECT(KV("files", node->files), KV("symbols", node->symbols),
                                      KV("lines", node->lines), KV("used_by", node->used_by))));
    }
    for (size_t i = 0;
         overview->links && i < overview->link_count && json_array_size(links) < MOST_LINKS; i++) {
        const struct link *link = overview->links[i];

        if (link->ends[0]->is_shown && link->ends[1]->is_shown)
            PUSH(links, OBJECT(KV("source", json_get(link->ends[0]->view, "id")),
                               KV("target", json_get(link->ends[1]->view, "id")),
                               KV("count", link->count), KV("by_name", link->by_name)));
    }
    return OBJECT(KV("path", path), KV("nodes", nodes), KV("links", links),
                  KV("total_nodes", (int64_t)overview->node_count),
                  KV("total_links", (int64_t)overview->link_count));
}

/* The length of the deepest folder that holds all these files, with its '/'. */
static size_t shared_length(const struct file *first, const struct file *last)
{
    size_t shared = 0;

    for (size_t i = 0; first->folder[i] && first->folder[i] == last->folder[i]; i++)
        shared = first->folder[i] == '/' ? i + 1 : shared;
    return shared;
}

json_t *answer_graph(struct graph *graph, UNUSED const json_t *question, const char *path,
                     UNUSED struct error *err)
{
    struct overview overview = {0};
    struct file *first = graph->files, *all_end = graph->files + graph->file_count;

    while (first < all_end && !path_is_within(first->path, path))
        first++;

    struct file *end = first;
    while (end < all_end && path_is_within(end->path, path))
        end++;
    for (struct file *file = first; file < end; file++)
        if (text_is(file->path, path))
            place_symbols(&overview, file);
        else
            place(&overview, file, shared_length(first, end - 1),
                  end - first > MOST_UNFOLDED_FILES);
    for (const struct file *file = first; file < end; file++)
        for (size_t i = 0; i < file->symbol_count; i++)
            for (const struct edge *edge = file->symbols[i].users; edge; edge = edge->next_user)
                tally(&overview, edge);
    return view_of(&overview, path);
}
