#include "lib/prose.h"

#include <ctype.h>
#include <string.h>

#include "lib/text.h"

#define MOST_NAME_BYTES 300

static const char endings[] =
    " md markdown txt text rst adoc tex rtf pdf doc docx odt ppt pptx odp csv tsv xls xlsx xlsm ods"
    " json jsonl ndjson geojson xml yaml yml toml ini cfg conf log html htm css svg png jpg jpeg "
    "gif"
    " webp py ipynb js mjs ts tsx jsx sh sql c h cpp java go rs rb php r zip tar gz tgz parquet db"
    " sqlite ics eml bib srt wav mp3 mp4 patch diff ";

static const char libraries[] =
    " node.js vue.js react.js next.js express.js d3.js chart.js three.js ";

json_t *prose_lines(const char *text)
{
    json_t *lines = json_array();
    bool fenced = false;

    for (char *rest = strf("%s", text), *line; (line = strsep(&rest, "\n"));) {
        const char *start = line + strspn(line, " \t");
        bool fence = (text_starts(start, "```") && !strstr(start + strspn(start, "`"), "```")) ||
                     text_starts(start, "~~~");

        line[strcspn(line, "\r")] = '\0';
        PUSH(lines, fenced || fence ? "" : line);
        fenced = fenced != fence;
    }
    return lines;
}

char *prose_lower(const char *text)
{
    char *lower = text_copy(text, strlen(text));

    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return lower;
}

bool prose_among(const char *word, const char *list)
{
    size_t len = word ? strlen(word) : 0;

    for (const char *at = list; len > 0 && *word != ' ' && (at = strcasestr(at, word)); at++)
        if (at[-1] == ' ' && at[len] == ' ')
            return true;
    return false;
}

bool prose_is_file(const char *word)
{
    const char *dot = strrchr(word, '.');

    return dot && dot > word && dot[-1] != '/' && dot[-1] != '.' && prose_among(dot + 1, endings) &&
           strlen(word) <= MOST_NAME_BYTES && !strstr(word, "://") && !strpbrk(word, "*<>{}@$=") &&
           !text_starts(word, "www.") && !prose_among(word, libraries);
}

bool prose_may_name_a_file(const char *text)
{
    for (const char *dot = text; (dot = strchr(dot, '.')); dot++)
        if (isalpha((unsigned char)dot[1]))
            return true;
    return false;
}

size_t prose_starts(const char *text, const char *const *strings)
{
    for (; *strings; strings++)
        if (*text == **strings && text_starts(text, *strings))
            return strlen(*strings);
    return 0;
}

static bool ends_at_a_part(const char *whole, const char *end, const char *partings)
{
    size_t len = strlen(whole), end_len = strlen(end);

    return len >= end_len && strcasecmp(whole + len - end_len, end) == 0 &&
           (len == end_len || strchr(partings, whole[len - end_len - 1]));
}

bool prose_means_path(const char *given, const char *path)
{
    bool from_outside =
        strchr("/~", *given) || text_starts(given, "workspace") || text_starts(given, "vault/");

    while (text_starts(given, "./"))
        given += strlen("./");
    return ends_at_a_part(path, given, "/ ") ||
           ends_at_a_part(given, path, from_outside ? "/ " : " ");
}
