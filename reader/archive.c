#include "reader/archive.h"

#include <expat.h>
#include <string.h>
#include <zip.h>

#include "lib/arena.h"
#include "lib/text.h"

/* Office keeps both its older formats and its encrypted files in this container. */
#define COMPOUND_FILE "\xD0\xCF\x11\xE0"
#define ENCRYPTED_PART "E\0n\0c\0r\0y\0p\0t\0e\0d\0P\0a\0c\0k\0a\0g\0e"
#define ENCRYPTED "It is encrypted. Save a copy without the password."

struct archive {
    zip_t *zip;
    size_t unpacked;
};

struct walker {
    const struct xml_walk *walk;
    XML_Parser parser;
    struct error *err;
    bool failed;
};

struct archive *archive_open(const struct document *document, const char *kind, struct error *err)
{
    if (text_starts(document->bytes, COMPOUND_FILE)) {
        if (memmem(document->bytes, document->len, ENCRYPTED_PART, sizeof ENCRYPTED_PART))
            fail(err, ERR_MEDIA_TYPE, ENCRYPTED);
        else
            fail(err, ERR_MEDIA_TYPE, "It is in an older Office format. Save it as %s.", kind);
        return NULL;
    }

    zip_source_t *source = must(zip_source_buffer_create(document->bytes, document->len, 0, NULL));
    zip_t *zip = document->len ? zip_open_from_source(source, ZIP_RDONLY, NULL) : NULL;
    if (!zip) {
        zip_source_free(source);
        if (document->len)
            fail(err, ERR_MEDIA_TYPE, "It is damaged, or is not really %s.", kind);
        else
            fail(err, ERR_MEDIA_TYPE, "It is empty.");
        return NULL;
    }

    struct archive *archive = scope_alloc(sizeof *archive);
    archive->zip = zip;
    return archive;
}

void archive_close(struct archive *archive)
{
    zip_discard(archive->zip);
}

bool archive_has(const struct archive *archive, const char *part)
{
    return zip_name_locate(archive->zip, part, ZIP_FL_NOCASE) >= 0;
}

static const char *without_prefix(const char *name)
{
    const char *colon = strchr(name, ':');

    return colon ? colon + 1 : name;
}

const char *xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(without_prefix(attributes[0]), name) == 0)
            return attributes[1];
    return NULL;
}

static void stop(struct walker *walker)
{
    walker->failed = true;
    (void)XML_StopParser(walker->parser, XML_FALSE);
}

static void on_open(void *context, const char *name, const char **attributes)
{
    struct walker *walker = context;
    const struct xml_walk *walk = walker->walk;

    if (!walker->failed && walk->on_open &&
        !walk->on_open(walk->context, without_prefix(name), attributes, walker->err))
        stop(walker);
}

static void on_close(void *context, const char *name)
{
    struct walker *walker = context;
    const struct xml_walk *walk = walker->walk;

    if (!walker->failed && walk->on_close &&
        !walk->on_close(walk->context, without_prefix(name), walker->err))
        stop(walker);
}

static void on_text(void *context, const char *bytes, int len)
{
    const struct walker *walker = context;

    if (!walker->failed && walker->walk->on_text)
        walker->walk->on_text(walker->walk->context, bytes, (size_t)len);
}

static void on_doctype(void *context, UNUSED const char *name, UNUSED const char *system,
                       UNUSED const char *public, UNUSED int has_subset)
{
    struct walker *walker = context;

    fail(walker->err, ERR_MEDIA_TYPE, "It holds a DOCTYPE, which Office files may not.");
    stop(walker);
}

static bool feed(struct archive *archive, const char *part, zip_file_t *file, struct walker *walker)
{
    char piece[64 * KIB];
    zip_int64_t len;

    do {
        len = zip_fread(file, piece, sizeof piece);
        if (len < 0)
            return fail(walker->err, ERR_MEDIA_TYPE, "It is damaged, in %s: %s.", part,
                        zip_file_strerror(file));
        archive->unpacked += (size_t)len;
        if (archive->unpacked > MOST_UNPACKED_MIB * MIB)
            return fail(walker->err, ERR_TOO_LARGE, "It unpacks to more than %d MiB.",
                        MOST_UNPACKED_MIB);
        if (XML_Parse(walker->parser, piece, (int)len, len == 0) != XML_STATUS_OK)
            return !walker->failed && fail(walker->err, ERR_MEDIA_TYPE, "It is damaged, in %s: %s.",
                                           part, XML_ErrorString(XML_GetErrorCode(walker->parser)));
    } while (len > 0);
    return true;
}

bool archive_walk(struct archive *archive, const char *part, const struct xml_walk *walk,
                  struct error *err)
{
    zip_file_t *file = zip_fopen(archive->zip, part, ZIP_FL_NOCASE);

    if (!file && zip_error_code_zip(zip_get_error(archive->zip)) == ZIP_ER_NOPASSWD)
        return fail(err, ERR_MEDIA_TYPE, ENCRYPTED);
    if (!file)
        return fail(err, ERR_MEDIA_TYPE, "It is damaged, or of another format: %s is %s.", part,
                    archive_has(archive, part) ? "unreadable" : "missing");

    struct walker walker = {.walk = walk, .parser = must(XML_ParserCreate(NULL)), .err = err};
    XML_SetUserData(walker.parser, &walker);
    XML_SetElementHandler(walker.parser, on_open, on_close);
    XML_SetCharacterDataHandler(walker.parser, on_text);
    XML_SetStartDoctypeDeclHandler(walker.parser, on_doctype);

    bool read = feed(archive, part, file, &walker);
    XML_ParserFree(walker.parser);
    (void)zip_fclose(file);
    return read;
}
