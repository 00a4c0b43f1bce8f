#include "tests/fuzz/target.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct target targets[] = {
    {"address", fuzz_address},
    {"answer", fuzz_answer},
    {"audio", fuzz_audio},
    {"browsed", fuzz_browsed},
    {"bus", fuzz_bus},
    {"code", fuzz_code},
    {"cron", fuzz_cron},
    {"csv", fuzz_csv},
    {"docx", fuzz_docx},
    {"dotenv", fuzz_dotenv},
    {"front_matter", fuzz_front_matter},
    {"html", fuzz_html},
    {"image", fuzz_image},
    {"json", fuzz_json},
    {"markdown", fuzz_markdown},
    {"mesh", fuzz_mesh},
    {"multipart", fuzz_multipart},
    {"procedure", fuzz_procedure},
    {"request", fuzz_request},
    {"schema", fuzz_schema},
    {"stream", fuzz_stream},
    {"table", fuzz_table},
    {"tar", fuzz_tar},
    {"tarball", fuzz_tarball},
    {"websocket", fuzz_websocket},
    {"xlsx", fuzz_xlsx},
    {"zone", fuzz_zone},
    {NULL},
};

void target_run(const struct target *target, const void *bytes, size_t len)
{
    SCOPE;

    target->run(memcpy(scope_alloc_raw(len), bytes, len), len);
}

bool is_text(const char *text)
{
    return text && text_valid_prefix(text, strlen(text)) == strlen(text);
}

void check_refusal(const struct error *err)
{
    HOLDS(*err->detail && is_text(err->detail));
    HOLDS(is_text(err->field));
}

void check_result(const json_t *value, const struct error *err)
{
    if (value)
        HOLDS(is_text(json_text(value)));
    else
        check_refusal(err);
}

const char *take_line(const char **bytes, size_t *len)
{
    const char *end = memchr(*bytes, '\n', *len);
    size_t line_len = end ? (size_t)(end - *bytes) : *len;
    const char *line = text_repair(*bytes, line_len);

    *bytes += line_len + (end != NULL);
    *len -= line_len + (end != NULL);
    return line;
}

static char folder[KIB];

static int remove_entry(const char *path, UNUSED const struct stat *about, UNUSED int kind,
                        UNUSED struct FTW *place)
{
    return remove(path);
}

static void remove_folder(void)
{
    (void)nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

const char *save_as(const char *name, const char *bytes, size_t len)
{
    if (!*folder) {
        (void)snprintf(folder, sizeof folder, "%s/tadpole-fuzz-XXXXXX",
                       text_or(getenv("TMPDIR"), "/tmp"));
        HOLDS(mkdtemp(folder) && atexit(remove_folder) == 0);
    }

    FILE *file = fopen(strf("%s/%s", folder, name), "wb");
    HOLDS(file && fwrite(bytes, 1, len, file) == len && fclose(file) == 0);
    return folder;
}
