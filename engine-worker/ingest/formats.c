/* formats.c - which of tadpole-reader's formats a file is in; see document.h. */
#include <string.h>

#include "engine-worker/ingest/document.h"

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
