#include "lib/machine.h"

#include <ctype.h>
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/text.h"

#define MOST_BYTES (8 * KIB)
#define MOST_CARDS 16
#define MOST_MIB ((int64_t)1 << 30)
#define MICROS 1000000

/* A file's beginning; empty if it cannot be read. These files do not know their own size. */
static char *peek(const char *folder, const char *name)
{
    char *text = scope_alloc(MOST_BYTES);
    FILE *file = fopen(strf("%s/%s", folder, name), "re");

    if (file) {
        text[fread(text, 1, MOST_BYTES - 1, file)] = '\0';
        (void)fclose(file);
    }
    return text;
}

/* 0 for anything else, such as "max". */
static int64_t number(const char *text)
{
    return max64(strtoll(text, NULL, 10), 0);
}

/* The number on the line that starts with `label`. */
static int64_t labelled(const char *text, const char *label)
{
    const char *at = strstr(strf("\n%s", text), strf("\n%s", label));

    return at ? number(at + 1 + strlen(label)) : 0;
}

/* The folders of the process's cgroup and of all above it. The controller "" means version 2. */
static json_t *cgroups(const char *root, const char *controller)
{
    const char *mark = strf(":%s:", controller);
    const char *at = strstr(peek(root, "proc/self/cgroup"), mark);
    json_t *folders = json_array();

    if (!at)
        return folders;
    at += strlen(mark);

    char *path = text_copy(at, strcspn(at, "\n"));
    for (char *slash = path + strlen(path); slash; slash = strrchr(path, '/')) {
        *slash = '\0';
        PUSH(folders, strf("%s/sys/fs/cgroup/%s%s", root, controller, path));
    }
    return folders;
}

struct memory machine_memory(const char *root)
{
    static const struct {
        const char *controller, *limit, *usage, *cache;
    } versions[] = {
        {"", "memory.max", "memory.current", "inactive_file "},
        {"memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file "},
    };
    const char *info = peek(root, "proc/meminfo");
    int64_t total = labelled(info, "MemTotal:") * (int64_t)KIB;
    struct memory memory = {total, total - labelled(info, "MemAvailable:") * (int64_t)KIB};

    for (size_t i = 0; i < COUNT(versions); i++) {
        EACH (group, cgroups(root, versions[i].controller)) {
            const char *folder = json_string_value(group);
            int64_t limit = number(peek(folder, versions[i].limit));
            int64_t used = number(peek(folder, versions[i].usage)) -
                           labelled(peek(folder, "memory.stat"), versions[i].cache);
            if (limit > 0 && limit < memory.total)
                memory = (struct memory){limit, min64(max64(used, 0), limit)};
        }
    }
    return memory;
}

/* The first line of /proc/stat is "cpu", then ticks: user, nice, system, idle, iowait and so on. */
static struct cpu_time whole_cpu_time(const char *root)
{
    char *at = peek(root, "proc/stat");
    int64_t tick = MICROS / max64(sysconf(_SC_CLK_TCK), 1);
    struct cpu_time time = {0};

    at += strcspn(at, " ");
    for (int column = 0; column < 8; column++) {
        int64_t micros = strtoll(at, &at, 10) * tick;
        time.possible += micros;
        time.busy += column == 3 || column == 4 ? 0 : micros;
    }
    return time;
}

struct cpu_time machine_cpu_time(const char *root)
{
    struct cpu_time time = whole_cpu_time(root);
    double least = (double)sysconf(_SC_NPROCESSORS_ONLN);

    EACH (group, cgroups(root, "")) {
        const char *folder = json_string_value(group);
        const char *limit = peek(folder, "cpu.max");
        int64_t period = number(limit + strcspn(limit, " "));
        double cores = period > 0 ? (double)number(limit) / (double)period : 0;

        if (cores > 0 && cores < least) {
            least = cores;
            time = (struct cpu_time){labelled(peek(folder, "cpu.stat"), "usage_usec "),
                                     (int64_t)((double)clock_steady() * 1000 * cores)};
        }
    }
    return time;
}

int64_t machine_processes(const char *root)
{
    DIR *folder = opendir(strf("%s/proc", root));
    int64_t count = 0;

    if (!folder)
        return 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += isdigit((unsigned char)entry->d_name[0]) != 0;
    (void)closedir(folder);
    return count;
}

static json_t *gpu(const char *name, int64_t vram, const char *usage)
{
    return OBJECT(KV("name", name), KV("vram_total", vram),
                  KV("usage", isdigit((unsigned char)*usage) ? JSON(number(usage)) : NULL));
}

json_t *machine_amd_gpus(const char *root)
{
    json_t *gpus = json_array();

    for (int card = 0; card < MOST_CARDS; card++) {
        const char *folder = strf("%s/sys/class/drm/card%d/device", root, card);
        int64_t vram = number(peek(folder, "mem_info_vram_total"));
        if (vram > 0)
            PUSH(gpus, gpu(text_or(text_trim(peek(folder, "product_name")), "AMD GPU"), vram,
                           peek(folder, "gpu_busy_percent")));
    }
    return gpus;
}

json_t *machine_nvidia_gpus(const char *csv)
{
    json_t *gpus = json_array();
    char *rest = strf("%s", csv);

    for (char *line; (line = strsep(&rest, "\n"));) {
        int64_t mib = min64(number(strsep(&line, ",")), MOST_MIB);
        const char *usage = strsep(&line, ",");
        if (mib > 0 && line)
            PUSH(gpus, gpu(text_trim(line), mib * (int64_t)MIB, text_trim(usage)));
    }
    return gpus;
}
