/* archive.h - the parts of a zip file, such as an XLSX or DOCX, within bounds.
 *
 * However small the file, all that is read from one archive may unpack to MOST_UNPACKED_MIB. */
#ifndef TP_ARCHIVE_H
#define TP_ARCHIVE_H

#include "reader/reader.h"

#define MOST_UNPACKED_MIB 512

struct archive;

/* Borrows the document. `kind`, such as "XLSX", is for errors. The caller closes it. On failure:
 * NULL, and err says whether it is encrypted, of an older format or damaged. */
struct archive *archive_open(const struct document *document, const char *kind, struct error *err);
void archive_close(struct archive *archive);

bool archive_has(const struct archive *archive, const char *part);

/* What is called as XML is read. Names come without their prefix. Any of these may be NULL.
 * One that returns false has filled err, and ends the walk. Text may come in several pieces. */
struct xml_walk {
    bool (*on_open)(void *context, const char *name, const char **attributes, struct error *err);
    bool (*on_close)(void *context, const char *name, struct error *err);
    void (*on_text)(void *context, const char *bytes, size_t len);
    void *context;
};

/* Reads one part as XML, without holding it in memory. A DOCTYPE is refused. */
MUST_USE bool archive_walk(struct archive *archive, const char *part, const struct xml_walk *walk,
                           struct error *err);

/* By its name without a prefix; or NULL. Borrowed until the callback returns. */
const char *xml_attribute(const char **attributes, const char *name);

#endif
