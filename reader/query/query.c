/* query.c - "tadpole-reader query": the input is query_table's arguments, with most_ms, and the
 * working folder is the workspace. With name_files, a first line lists the files that were read. */
#include "reader/query/query.h"

#include "lib/clock.h"
#include "lib/text.h"
#include "reader/query/rewrite.h"

static enum way way_of(const char *given, const char *first)
{
    return !given ? WAY_UNKNOWN : text_is(given, first) ? WAY_POINT : WAY_COMMA;
}

const char *read_query(const struct document *document, struct error *err)
{
    const json_t *request = json_parse(document->bytes, document->len, err);
    const char *sql = json_str(request, "sql");
    int64_t most_ms = json_get(request, "most_ms") ? json_int(request, "most_ms") : MINUTE;
    int64_t start = clock_steady();
    struct catalog catalog = {
        .options = {way_of(json_str(request, "decimal_mark"), "."),
                    way_of(json_str(request, "date_order"), "dmy"),
                    json_get(request, "header_row") ? json_int(request, "header_row") : -1}};

    if (!request || !catalog_open(&catalog, json_str(request, "filename"), err))
        return NULL;

    const char *answer = text_blank(sql)
                             ? tables_describe(&catalog, start + most_ms / 4)
                             : tables_select(&catalog, rewrite_spacing(sql), start + most_ms, err);
    const char *files = catalog_files_read();
    return answer && json_bool(request, "name_files") ? strf("%s\n%s", files, answer) : answer;
}
