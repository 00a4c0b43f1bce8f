#include "reader/map/ctags.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/buf.h"
#include "lib/clock.h"
#include "lib/code_map.h"
#include "lib/engines.h"
#include "lib/text.h"
#include "reader/map/table.h"
#include "reader/map/tokens.h"
#include "reader/program.h"

#define PATIENCE_MS (20 * SECOND)

static const char *const endings[LANGUAGES] = {"c", "py", "ts", "rs", "go"};

const char *ctags_find(struct error *err)
{
    const char *const names[] = {getenv(MAP_CTAGS), "ctags-universal", "universal-ctags", "ctags"};
    FILE *nothing = program_file("", 0, err);
    const char *found = NULL;

    if (!nothing)
        return NULL;
    for (size_t i = 0; i < COUNT(names) && !found; i++)
        if (names[i] &&
            text_starts(program_output(ARGV(names[i], "--quiet", "--options=NONE", "--version"),
                                       nothing, clock_steady() + PATIENCE_MS, NULL),
                        "Universal Ctags"))
            found = names[i];
    (void)fclose(nothing);
    if (!found)
        fail(err, ERR_UNAVAILABLE,
             "The Neural Map needs Universal Ctags, which is not installed. Run \"" ENGINES_COMMAND
             " map\" on each machine that has workers.");
    return found;
}

static const char *copy_path(const char *folder, const struct source *sources, size_t index)
{
    return strf("%s/%zu.%s", folder, index, endings[language_of(sources[index].path)]);
}

static bool write_copy(const char *path, const char *text, struct error *err)
{
    FILE *file = fopen(path, "we");
    bool written = file && fputs(text, file) >= 0;

    return (file && fclose(file) == 0 && written) || fail_errno(err, "Cannot copy code for Ctags");
}

static int line_number(const char *text)
{
    return (int)min64(max64(strtol(text, NULL, 10), 0), INT32_MAX);
}

/* NAME TAB FILE TAB LINE;" TAB KIND (TAB FIELD:VALUE)... */
static void take_tag(char *line, struct source *sources, size_t count)
{
    const char *fields[PROGRAM_FIELDS];
    size_t field_count = program_fields(line, "\t", fields);
    const char *slash = field_count >= 4 ? strrchr(fields[1], '/') : NULL;
    size_t index = slash ? strtoul(slash + 1, NULL, 10) : count;

    if (index >= count)
        return;

    struct tag tag = {fields[0], fields[3], "", "", line_number(fields[2])};
    for (size_t i = 4; i < field_count; i++) {
        const char *value = fields[i] + strcspn(fields[i], ":");
        const char *colon = *value ? strchr(++value, ':') : NULL;

        if (text_starts(fields[i], "end:"))
            tag.end = line_number(value);
        if (text_starts(fields[i], "scope:") && colon) {
            tag.scope_kind = text_copy(value, (size_t)(colon - value));
            tag.scope = colon + 1;
        }
        tag.is_static |= text_is(fields[i], "file:");
    }
    APPEND(sources[index].tags, sources[index].tag_count) = tag;
}

/* If it fails on several files, each half is tried alone. */
static bool run(const char *program, const char *folder, struct source *sources, size_t from,
                size_t to, struct error *err)
{
    struct buf names = BUF(MIB);
    char *rest = NULL;

    for (size_t i = from; i < to; i++)
        buf_printf(&names, "%s\n", copy_path(folder, sources, i));

    FILE *list = program_file(buf_text(&names), names.len, err);
    buf_free(&names);
    if (!list)
        return false;
    char *output = program_output(ARGV(program, "--quiet", "--options=NONE", "--sort=no",
                                       "--excmd=number", "--fields=KZsef", "--extras=-{anonymous}",
                                       "--map-C=+.c", "--kinds-C=+px-m", "-f", "-", "-L", "-"),
                                  list, clock_steady() + PATIENCE_MS, NULL);
    (void)fclose(list);
    if (!output && to - from > 1)
        return run(program, folder, sources, from, (from + to) / 2, err) &&
               run(program, folder, sources, (from + to) / 2, to, err);
    sources[from].failed = !output;
    for (char *line = output ? strtok_r(output, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest))
        take_tag(line, sources, to);
    return true;
}

bool ctags_read(const char *program, struct source *sources, size_t count, struct error *err)
{
    char *folder = strf("%s/map-XXXXXX", text_or(getenv("TMPDIR"), "/tmp"));
    bool ok = true;

    if (!mkdtemp(folder))
        return fail_errno(err, "Cannot make a folder for Ctags");
    for (size_t i = 0; ok && i < count; i++)
        ok = write_copy(copy_path(folder, sources, i), sources[i].text, err);
    ok = ok && run(program, folder, sources, 0, count, err);
    for (size_t i = 0; i < count; i++)
        (void)unlink(copy_path(folder, sources, i));
    (void)rmdir(folder);
    return ok;
}
