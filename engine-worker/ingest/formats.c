/* formats.c - which of tadpole-reader's formats a file is in; see document.h. */
#include <string.h>

#include "engine-worker/ingest/document.h"
#include "lib/text.h"

#define ZIP_FILE "PK\3\4"

static const struct {
    const char *ending, *format;
} endings[] = {
    {".txt", "text"},  {".text", "text"}, {".md", "md"},     {".markdown", "md"}, {".csv", "csv"},
    {".tsv", "csv"},   {".html", "html"}, {".htm", "html"},  {".xhtml", "html"},  {".pdf", "pdf"},
    {".docx", "docx"}, {".xlsx", "xlsx"}, {".xlsm", "xlsx"},
};

const char *document_format(const char *name)
{
    const char *ending = strrchr(name, '.');

    for (size_t i = 0; ending && i < COUNT(endings); i++)
        if (strcasecmp(ending, endings[i].ending) == 0)
            return endings[i].format;
    return NULL;
}

const char *document_packed_format(const char *name)
{
    const char *format = document_format(name);

    return text_is(format, "pdf") || text_is(format, "docx") || text_is(format, "xlsx") ? format
                                                                                        : NULL;
}

bool document_names_image(const char *name)
{
    static const char *const images[] = {".jpg", ".jpeg", ".png", ".webp", ".gif"};
    const char *ending = strrchr(name, '.');

    for (size_t i = 0; ending && i < COUNT(images); i++)
        if (strcasecmp(ending, images[i]) == 0)
            return true;
    return false;
}

/* Past the last place that holds this text; 0 if none does. */
static size_t last_end(const char *bytes, size_t len, const char *text)
{
    size_t end = 0;

    for (const char *at; (at = memmem(bytes + end, len - end, text, strlen(text)));)
        end = (size_t)(at - bytes) + strlen(text);
    return end;
}

/* Either kind of zip file may embed the other, but its own list of parts comes last. */
const char *document_sniff(const char *bytes, size_t len)
{
    if (!text_starts(bytes, ZIP_FILE))
        return text_starts(bytes, "%PDF-") ? "pdf" : NULL;

    size_t word = last_end(bytes, len, "word/document");
    size_t excel = last_end(bytes, len, "xl/workbook.xml");
    return word > excel ? "docx" : excel ? "xlsx" : NULL;
}
