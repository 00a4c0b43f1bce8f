#include "reader/map/walk.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/arena.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/text.h"
#include "reader/map/table.h"
#include "reader/map/tokens.h"

#define MOST_LEVELS 64
#define MOST_RULES_BYTES (64 * KIB)

/* A second write within a tick of the file system's clock would leave the same stamp. */
#define SETTLED_MS (2 * SECOND)

/* A line of a .gitignore. Later ones, and those of deeper folders, come first. */
struct rule {
    const char *pattern;
    size_t folder_len;
    bool keeps, only_folders, is_anchored;
    const struct rule *next;
};

static const struct rule *with_rules(const char *folder, const struct rule *rules)
{
    struct error ignored;
    struct stat status;
    const char *path = strf("%s.gitignore", folder);
    char *text = lstat(path, &status) == 0 && S_ISREG(status.st_mode)
                     ? file_read_text(path, MOST_RULES_BYTES, &ignored)
                     : NULL;
    char *rest = NULL;

    for (const char *line = text ? strtok_r(text, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest)) {
        struct rule *rule = scope_alloc(sizeof *rule);
        char *pattern = text_trim(line + (*line == '!'));

        if (!*pattern || *line == '#')
            continue;
        *rule = (struct rule){.folder_len = strlen(folder),
                              .keeps = *line == '!',
                              .only_folders = text_ends(pattern, "/"),
                              .next = rules};
        pattern[strlen(pattern) - rule->only_folders] = '\0';
        if (text_starts(pattern, "**/") && !strchr(pattern + strlen("**/"), '/'))
            pattern += strlen("**/");
        rule->is_anchored = strchr(pattern, '/') != NULL;
        rule->pattern = pattern + (*pattern == '/');
        rules = rule;
    }
    return rules;
}

static bool is_ignored(const struct rule *rule, const char *path, const char *name, bool is_folder)
{
    for (; rule; rule = rule->next)
        if ((is_folder || !rule->only_folders) &&
            fnmatch(rule->pattern, rule->is_anchored ? path + rule->folder_len : name,
                    strstr(rule->pattern, "**") ? 0 : FNM_PATHNAME) == 0)
            return !rule->keeps;
    return false;
}

static bool is_foreign(const char *path, const char *name)
{
    return text_is(name, "node_modules") || access(strf("%s/pyvenv.cfg", path), F_OK) == 0 ||
           access(strf("%s/CACHEDIR.TAG", path), F_OK) == 0;
}

static void add_file(struct listing *listing, const char *path, const struct stat *status)
{
    size_t size = (size_t)status->st_size;
    size_t counted = size <= MOST_SOURCE_MIB * MIB ? size : 0;

    listing->is_cut |=
        listing->count == MOST_MAPPED_FILES || listing->bytes + counted > MOST_MAPPED_MIB * MIB;
    if (listing->is_cut)
        return;
    listing->bytes += counted;
    APPEND(listing->files, listing->count) =
        (struct listed){path,
                        status->st_ctime * SECOND >= clock_now() - SETTLED_MS
                            ? NULL
                            : strf("%ju.%zu.%jd.%ld", (uintmax_t)status->st_ino, size,
                                   (intmax_t)status->st_ctime, status->st_ctim.tv_nsec),
                        size};
}

/* `folder` is empty, or ends in '/'. */
static void walk(struct listing *listing, const char *folder, const struct rule *rules, int level)
{
    struct dirent **entries = NULL;
    int count = scandir(text_or(folder, "."), &entries, NULL, alphasort);
    struct stat status;

    rules = with_rules(folder, rules);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        bool is_code = language_of(name) != LANGUAGES;
        const char *path =
            *name != '.' && !listing->is_cut && (is_code || entries[i]->d_type != DT_REG)
                ? strf("%s%s", folder, name)
                : NULL;

        if (path && lstat(path, &status) == 0 &&
            !is_ignored(rules, path, name, S_ISDIR(status.st_mode))) {
            if (S_ISREG(status.st_mode) && is_code)
                add_file(listing, path, &status);
            else if (S_ISDIR(status.st_mode) && level < MOST_LEVELS && !is_foreign(path, name))
                walk(listing, strf("%s/", path), rules, level + 1);
        }
        free(entries[i]);
    }
    free((void *)entries);
}

struct listing walk_code(void)
{
    struct listing listing = {0};

    walk(&listing, "", NULL, 0);
    return listing;
}
