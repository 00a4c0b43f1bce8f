#include "reader/query/catalog.h"

#include <ctype.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <unistd.h>

#include "lib/buf.h"
#include "lib/file.h"
#include "lib/handled.h"
#include "lib/text.h"

#define EXTENSIONS " csv tsv tab xlsx xlsm xls xlsb ods txt "
#define MOST_FILES 10000
#define MOST_FILE_MIB 64
#define MOST_NAMED 30

static const char *slug(const char *text)
{
    char *name = strf("%s", text);
    size_t len = 0;

    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (isalnum(*at) || *at >= 0x80)
            name[len++] = (char)tolower(*at);
        else if (len > 0 && name[len - 1] != '_')
            name[len++] = '_';
    }
    name[len - (len > 0 && name[len - 1] == '_')] = '\0';
    return text_or(name, "table");
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Hidden files, packages, and the lock that Office keeps beside an open file. */
static bool is_clutter(const FTSENT *entry)
{
    const char *name = entry->fts_name;

    return entry->fts_level > 0 &&
           (*name == '.' || text_starts(name, "~$") || text_is(name, "node_modules") ||
            text_valid_prefix(name, entry->fts_namelen) < entry->fts_namelen);
}

static void gather(struct catalog *catalog, FTS *walk)
{
    for (FTSENT *entry; !catalog->is_partial && (entry = fts_read(walk));) {
        const char *dot = strrchr(entry->fts_name, '.');

        if (is_clutter(entry))
            (void)fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info != FTS_F || !dot || !strcasestr(EXTENSIONS, strf(" %s ", dot + 1)))
            continue;
        else if (catalog->count == MOST_FILES)
            catalog->is_partial = true;
        else
            catalog->files[catalog->count++] = (struct table_file){
                .path = strf("%s", entry->fts_path + strlen("./")),
                .name = slug(text_copy(entry->fts_name, (size_t)(dot - entry->fts_name))),
                .on_request = strcasecmp(dot, ".txt") == 0};
    }
}

static void tell_apart(struct catalog *catalog)
{
    json_t *uses = json_object();
    struct table_file *end = catalog->files + catalog->count;

    for (struct table_file *file = catalog->files; file < end; file++)
        PUT(uses, file->name, json_int(uses, file->name) + !file->on_request);
    for (struct table_file *file = catalog->files; file < end; file++) {
        if (json_int(uses, file->name) == !file->on_request)
            continue;

        const char *name = slug(file->path);
        file->name = name;
        for (int number = 2; json_get(uses, file->name); number++)
            file->name = strf("%s_%d", name, number);
        PUT(uses, file->name, 2);
    }
}

static const char *plain_path(const char *path)
{
    while (text_starts(path, "./"))
        path += strlen("./");
    return text_copy(path, strlen(path) - text_ends(path, "/"));
}

/* The files' names in SQL, for an error. */
static const char *catalog_names(const struct catalog *catalog)
{
    json_t *names = json_array();

    for (size_t i = 0; i < catalog->count && json_array_size(names) < MOST_NAMED; i++)
        if (catalog_covers(catalog, &catalog->files[i]))
            PUSH(names, sql_name(catalog->files[i].name));
    if (json_array_size(names) == 0)
        return "The workspace has no such files.";
    return strf("Leave out sql to list the tables: %s.", text_clip(json_join(names, ", "), 300));
}

bool catalog_open(struct catalog *catalog, const char *only, struct error *err)
{
    FTS *walk = fts_open((char *[]){".", NULL}, FTS_PHYSICAL | FTS_NOCHDIR, by_name);

    if (!walk)
        return fail_errno(err, "Cannot list the workspace");
    catalog->files = scope_alloc(MOST_FILES * sizeof *catalog->files);
    gather(catalog, walk);
    (void)fts_close(walk);
    tell_apart(catalog);

    only = only && !text_is(only, ".") ? text_or(plain_path(only), NULL) : NULL;
    const char *names = catalog_names(catalog);
    catalog->only = only;
    for (size_t i = 0; only && i < catalog->count; i++)
        if (catalog_covers(catalog, &catalog->files[i]))
            return true;
    return !only || fail(err, ERR_NOT_FOUND, "There is no CSV or XLSX file at \"%s\". %s",
                         text_clip(only, 200), names);
}

bool catalog_covers(const struct catalog *catalog, const struct table_file *file)
{
    const char *only = catalog->only;

    if (text_is(file->path, only) || text_is(file->name, only))
        return true;
    return !file->on_request && (!only || text_starts(file->path, strf("%s/", only)));
}

/* By what it holds, since exports often have the wrong extension. */
static struct sheet *parse(const char *path, const struct document *document, struct error *err)
{
    const char *extension = strrchr(path, '.');

    if (strcasecmp(extension, ".ods") == 0 || text_starts(document->bytes, "<")) {
        fail(err, ERR_MEDIA_TYPE, "It is neither CSV nor XLSX. Save it as one of them.");
        return NULL;
    }
    if (text_starts(document->bytes, "PK\3\4") ||
        text_starts(document->bytes, "\xD0\xCF\x11\xE0") || strcasecmp(extension, ".xlsx") == 0)
        return sheets_from_xlsx(document, err);
    return sheets_from_csv(document, err);
}

static struct buf files_read = {.ceiling = 16 * MIB};

const char *catalog_files_read(void)
{
    return strf("[%s]", buf_finish(&files_read));
}

struct sheet *catalog_read(const struct table_file *file, struct error *err)
{
    struct document document = {0};
    int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

    if (fd < 0) {
        fail_errno(err, "Cannot open \"%s\"", file->path);
        return NULL;
    }
    document.bytes = file_read_fd(fd, file->path, MOST_FILE_MIB * MIB, &document.len, err);
    (void)close(fd);
    if (!document.bytes)
        return NULL;
    buf_printf(&files_read, "%s%s", files_read.len ? "," : "",
               json_text(handled_bytes(file->path, FILE_READ, document.bytes, document.len)));

    struct error why = {0};
    struct sheet *sheets = parse(file->path, &document, &why);
    for (struct sheet **link = &sheets; *link;) {
        if ((*link)->count == 0)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
    if (!sheets)
        fail(err, ERR_MEDIA_TYPE, "Cannot read \"%s\". %s", file->path,
             text_or(why.detail, "It is empty."));
    return sheets;
}

/* Sheets such as "Q1" and "Q1 +" would otherwise share a name. */
static const char *sheet_slug(const struct sheet *sheets, const struct sheet *sheet)
{
    const char *name = slug(text_or(sheet->name, ""));
    int number = 1;

    for (; sheets != sheet; sheets = sheets->next)
        number += text_is(slug(sheets->name), name);
    return number > 1 ? strf("%s_%d", name, number) : name;
}

static const char *table_name(const struct table_file *file, const struct sheet *sheets,
                              const struct sheet *sheet)
{
    return sheets->next ? strf("%s_%s", file->name, sheet_slug(sheets, sheet)) : file->name;
}

struct table *catalog_table(const struct catalog *catalog, const struct table_file *file,
                            const struct sheet *sheets, const struct sheet *sheet,
                            struct error *err)
{
    const char *source = sheet->name ? strf("%s, %ssheet %s", file->path,
                                            sheet->hidden ? "hidden " : "", quoted(sheet->name))
                                     : file->path;

    return table_from_sheet(sheet, table_name(file, sheets, sheet), source, &catalog->options, err);
}

/* `part` is a sheet's name as a slug, or NULL for the only one. */
static struct table *table_in(const struct catalog *catalog, struct table_file *file,
                              const char *part, struct error *err)
{
    json_t *names = json_array();

    if (!file->sheets)
        file->sheets = catalog_read(file, err);
    for (const struct sheet *sheet = file->sheets; sheet; sheet = sheet->next) {
        if (part ? sheet->name && text_is(part, sheet_slug(file->sheets, sheet))
                 : !file->sheets->next)
            return catalog_table(catalog, file, file->sheets, sheet, err);
        PUSH(names, sql_name(table_name(file, file->sheets, sheet)));
    }
    if (file->sheets)
        fail(err, ERR_NOT_FOUND, "\"%s\" holds these tables: %s.", file->path,
             json_join(names, ", "));
    return NULL;
}

struct table *catalog_find(struct catalog *catalog, const char *name, struct error *err)
{
    struct table_file *end = catalog->files + catalog->count;
    const char *wanted = slug(name), *path = plain_path(name);

    for (struct table_file *file = catalog->files; file < end; file++)
        if (text_is(file->path, path))
            return table_in(catalog, file, NULL, err);
    for (struct table_file *file = catalog->files; file < end; file++)
        if (text_is(file->name, wanted))
            return table_in(catalog, file, NULL, err);

    fail(err, ERR_NOT_FOUND, "%s", catalog_names(catalog));
    for (struct table_file *file = catalog->files; file < end; file++) {
        bool within = text_starts(wanted, strf("%s_", file->name)) && !file->on_request &&
                      strcasestr(strrchr(file->path, '.'), ".xls");
        struct table *table = NULL;

        if (within)
            table = table_in(catalog, file, wanted + strlen(file->name) + 1, err);
        else if (text_is(file->path, catalog->only))
            table = table_in(catalog, file, wanted, err);
        if (table)
            return table;
    }
    return NULL;
}
