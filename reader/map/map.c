#include "reader/map/map.h"

#include <stdio.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#include "lib/path.h"
#include "lib/text.h"
#include "lib/workspace.h"
#include "reader/map/graph.h"
#include "reader/map/walk.h"

#define MOST_LEFT_OUT 50

static const struct {
    const char *ask;
    answer_fn *answer;
} asks[] = {{"graph", answer_graph}, {"search", answer_search}, {"blast", answer_blast}};

bool path_is_within(const char *path, const char *top)
{
    return !*top || path_beneath(path, top);
}

const char *symbol_id(const struct symbol *symbol)
{
    return symbol_is_real(symbol)
               ? strf("%s:%d:%s", symbol->file->path, symbol->line, symbol_label(symbol))
               : symbol->file->path;
}

json_t *symbol_view(const struct symbol *symbol)
{
    return OBJECT(KV("id", symbol_id(symbol)), KV("name", symbol_label(symbol)),
                  KV("kind", symbol->kind), KV("path", symbol->file->path),
                  KV("line", symbol->line), KV("end_line", symbol->end),
                  KV("language", language_names[symbol->file->language]),
                  KV("used_by", (int64_t)symbol->user_count));
}

static json_t *totals(const struct graph *graph, const struct index *index)
{
    json_t *languages = json_object();
    json_t *left_out = json_array();
    int64_t lines = 0;

    for (const struct file *file = graph->files; file < graph->files + graph->file_count; file++) {
        const char *name = language_names[file->language];

        PUT(languages, name, json_int(languages, name) + 1);
        lines += file->lines;
    }
    EACH (file, graph->left_out)
        if (file_index < MOST_LEFT_OUT)
            PUSH(left_out, file);
    return OBJECT(
        KV("files", (int64_t)graph->file_count), KV("lines", lines), KV("languages", languages),
        KV("symbols", (int64_t)graph->symbol_count), KV("edges", (int64_t)graph->edge_count),
        KV("edges_by_name", (int64_t)graph->guess_count), KV("parsed", (int64_t)index->parsed),
        KV("left_out", left_out), KV("left_out_total", (int64_t)json_array_size(graph->left_out)),
        KV("notice",
           index->is_cut
               ? strf("The map stops at %d files or %d MiB of code, and this workspace has more. "
                      "Name what it can do without in a .gitignore.",
                      MOST_MAPPED_FILES, MOST_MAPPED_MIB)
               : NULL));
}

static bool has_code_at(const struct graph *graph, const char *path, struct error *err)
{
    for (size_t i = 0; i < graph->file_count; i++)
        if (path_is_within(graph->files[i].path, path))
            return true;
    return !*path || fail(err, ERR_NOT_FOUND,
                          "The map has no C, Python, TypeScript, Rust or Go at \"%s\".", path);
}

static json_t *answer(const json_t *question, struct error *err)
{
    const char *ask = json_str(question, "ask");
    const char *path = workspace_clean_path(text_or(json_str(question, "path"), "."), err);
    answer_fn *answerer = NULL;
    struct index index;

    for (size_t i = 0; i < COUNT(asks); i++)
        if (text_is(ask, asks[i].ask))
            answerer = asks[i].answer;
    if (!answerer) {
        fail(err, ERR_INVALID, "Ask for a graph, a search or a blast radius.");
        return NULL;
    }
    if (!path || !index_refresh(STDIN_FILENO, &index, err))
        return NULL;
    if (text_is(json_str(question, "since"), index.version))
        return OBJECT(KV("version", index.version), KV("unchanged", json_true()));

    struct graph *graph = graph_build(&index);
    json_t *made = has_code_at(graph, path, err) ? answerer(graph, question, path, err) : NULL;
    if (!made)
        return NULL;
    PUT(made, "version", index.version);
    PUT(made, "map", totals(graph, &index));
    return json_bool(question, "as_text") ? OBJECT(KV("text", answer_text(ask, made))) : made;
}

int map_main(const char *question)
{
    struct error err = {0};
    const json_t *made = answer(json_read(question), &err);

    if (!made)
        made = OBJECT(KV("error", (const char *)err.detail), KV("kind", err.kind));
    return puts(json_text(made)) < 0 || fflush(stdout) != 0 ? EX_IOERR : 0;
}
