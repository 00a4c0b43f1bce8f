#include "reader/map/outline.h"

#include "lib/arena.h"

void outline_write(const struct source *source, struct buf *out)
{
    SCOPE;
    struct outline outline = {.tokens = tokens_split(source->path, source->text), .out = out};
    size_t slots = (size_t)outline.tokens.count + 1;

    outline.definitions = scope_alloc(slots * sizeof *outline.definitions);
    outline.is_import = scope_alloc(slots * sizeof *outline.is_import);
    buf_printf(out, "L\t%d\n", outline.tokens.lines);
    outline_imports(&outline);
    outline_definitions(&outline, source);
    outline_references(&outline);
}
