#include "engine-worker/web/media.h"

#include <ctype.h>
#include <string.h>

#include "engine-worker/ingest/document.h"
#include "lib/text.h"

#define MOST_NAME_BYTES 100

static const char *name_at(const char *text, const char *punctuation)
{
    char name[MOST_NAME_BYTES];
    size_t len = 0;

    text += strspn(text, " \t\"'");
    for (; len < sizeof name && *text &&
           (isalnum((unsigned char)*text) || strchr(punctuation, *text));
         text++)
        name[len++] = (char)tolower((unsigned char)*text);
    return text_copy(name, len);
}

const char *media_type(const char *header)
{
    return name_at(text_or(header, ""), "/+-._");
}

const char *media_charset(const char *header)
{
    const char *named = strcasestr(text_or(header, ""), "charset=");
    return named ? name_at(named + strlen("charset="), "-._:") : "";
}

static const char *sniff(const char *bytes)
{
    static const char *const openings[] = {"<!doctype html", "<html", "<head", "<body"};
    const char *start = bytes + strspn(bytes, "\xEF\xBB\xBF \t\r\n");

    for (size_t i = 0; i < COUNT(openings); i++)
        if (strncasecmp(start, openings[i], strlen(openings[i])) == 0)
            return "html";
    return "text";
}

static const char *by_type(const char *type, const char *bytes)
{
    static const char *const endings[] = {"json", "jsonl", "/xml",       "+xml",
                                          "csv",  "yaml",  "javascript", "toml"};

    if (text_is(type, "text/html") || text_is(type, "application/xhtml+xml"))
        return "html";
    if (text_ends(type, "pdf"))
        return "pdf";
    if (text_ends(type, "wordprocessingml.document"))
        return "docx";
    if (text_ends(type, "spreadsheetml.sheet") || text_ends(type, "excel.sheet.macroenabled.12"))
        return "xlsx";
    if (!*type || text_ends(type, "/octet-stream"))
        return sniff(bytes);
    for (size_t i = 0; i < COUNT(endings); i++)
        if (text_ends(type, endings[i]))
            return "text";

    /* Windows servers give CSV files Excel's type. The reader refuses an old workbook. */
    return text_starts(type, "text/") || text_is(type, "application/vnd.ms-excel") ? "text" : NULL;
}

bool media_may_be_packed(const char *type, const char *bytes)
{
    const char *format = by_type(type, bytes);

    return text_starts(bytes, "%PDF-") || text_starts(bytes, "PK\3\4") ||
           (format && !text_is(format, "html") && !text_is(format, "text"));
}

const char *media_format(const char *type, const char *bytes, size_t len)
{
    const char *format = document_sniff(bytes, len);

    return format ? format : by_type(type, bytes);
}
