#include "engine-worker/tools/cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "lib/text.h"
#include "lib/workspace.h"

#define ENTRIES 64
#define MOST_ENTRY_BYTES (2 * MOST_RESULT_BYTES)

static struct entry {
    char *call, *mark, *text, *files;
    int64_t used;
} entries[ENTRIES];

static int64_t uses;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock(void)
{
    if (pthread_mutex_lock(&mutex) != 0)
        fatal("cannot lock the tool cache");
}

/* The call's own entry, else the one unused for longest. */
static struct entry *place_of(const char *call)
{
    struct entry *oldest = entries;

    for (struct entry *entry = entries; entry < entries + ENTRIES; entry++) {
        if (text_is(entry->call, call))
            return entry;
        if (entry->used < oldest->used)
            oldest = entry;
    }
    return oldest;
}

static void clear(struct entry *entry)
{
    free(entry->call);
    free(entry->mark);
    free(entry->text);
    free(entry->files);
    *entry = (struct entry){0};
}

static struct output recall(const char *call, const char *mark)
{
    struct output output = {0};

    lock();
    struct entry *entry = place_of(call);
    if (text_is(entry->call, call) && text_is(entry->mark, mark)) {
        output = (struct output){text_copy(entry->text, strlen(entry->text)),
                                 .files = json_read(entry->files), .cached = true};
        entry->used = ++uses;
    }
    (void)pthread_mutex_unlock(&mutex);
    return output;
}

static void remember(const char *call, const char *mark, struct output output)
{
    lock();
    struct entry *entry = place_of(call);
    clear(entry);
    *entry = (struct entry){xstrdup(call), xstrdup(mark), xstrdup(output.text),
                            xstrdup(json_text(output.files)), ++uses};
    (void)pthread_mutex_unlock(&mutex);
}

struct output cache_perform(const struct tool *tool, const char *cluster, const json_t *arguments,
                            struct error *err)
{
    const char *mark =
        tool->reads ? workspace_mark(cluster, json_str(arguments, tool->reads)) : NULL;
    const char *call = mark ? strf("%s\n%s\n%s", cluster, tool->name, json_text(arguments)) : NULL;
    struct output output = mark ? recall(call, mark) : (struct output){0};

    if (output.cached)
        return output;
    output = action_for(tool)(cluster, arguments, err);
    if (mark && output.text && !output.image && !output.partial &&
        strlen(output.text) <= MOST_ENTRY_BYTES)
        remember(call, mark, output);
    return output;
}

void cache_free(void)
{
    for (size_t i = 0; i < ENTRIES; i++)
        clear(&entries[i]);
}
