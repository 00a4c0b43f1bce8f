#include "fcgi/hardware.h"

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/machine.h"
#include "lib/text.h"

#define LOOK_EVERY_MS SECOND
#define FRESH_MS (30 * SECOND)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    int64_t at;
    struct cpu_time time;
    double usage;
} cpu;

static struct {
    pid_t child; /* or 0 */
    int output;
    int64_t asked_at;
    int64_t as_of; /* when `csv` was asked for; 0 until there is an answer */
    char csv[4 * KIB];
} nvidia;

/* Since the previous look. */
static void look_at_cpu(int64_t now)
{
    if (cpu.at && now - cpu.at < LOOK_EVERY_MS)
        return;

    struct cpu_time time = machine_cpu_time("");
    double possible = (double)(time.possible - cpu.time.possible);
    double share = possible > 0 ? (double)(time.busy - cpu.time.busy) / possible : 0;
    cpu.usage = round(fmin(fmax(share, 0), 1) * 1000) / 10;
    cpu.time = time;
    cpu.at = now;
}

/* It gets neither the engine's settings nor its sockets. */
static bool spawn_nvidia_smi(void)
{
    char *const arguments[] = {"nvidia-smi", MACHINE_NVIDIA_QUERY, NULL};
    char *const environment[] = {strf("PATH=%s", text_or(getenv("PATH"), "")), NULL};
    posix_spawn_file_actions_t files;

    if (posix_spawn_file_actions_init(&files) != 0)
        return false;

    bool started =
        posix_spawn_file_actions_adddup2(&files, nvidia.output, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0;
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 34
    started = started && posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1) == 0;
#endif
    started = started &&
              posix_spawnp(&nvidia.child, arguments[0], &files, NULL, arguments, environment) == 0;
    (void)posix_spawn_file_actions_destroy(&files);
    return started;
}

static void take_answer(void)
{
    ssize_t got = pread(nvidia.output, nvidia.csv, sizeof nvidia.csv - 1, 0);

    nvidia.csv[max64(got, 0)] = '\0';
    nvidia.as_of = nvidia.asked_at;
    nvidia.child = 0;
    if (nvidia.output >= 0)
        (void)close(nvidia.output);
}

static void look_at_nvidia(int64_t now)
{
    if (nvidia.child && waitpid(nvidia.child, NULL, WNOHANG) != 0)
        take_answer();
    if (nvidia.child && now - nvidia.asked_at > FRESH_MS)
        (void)kill(nvidia.child, SIGKILL);
    if (nvidia.child || (nvidia.asked_at && now - nvidia.asked_at < LOOK_EVERY_MS))
        return;
    nvidia.asked_at = now;
    nvidia.output = memfd_create("nvidia-smi", MFD_CLOEXEC);
    if (nvidia.output < 0 || !spawn_nvidia_smi())
        take_answer();
}

static json_t *known(int64_t number)
{
    return number > 0 ? JSON(number) : NULL;
}

json_t *hardware_profile(void)
{
    int64_t now = clock_steady();

    (void)pthread_mutex_lock(&lock);
    look_at_cpu(now);
    look_at_nvidia(now);
    json_t *gpus = machine_nvidia_gpus(nvidia.csv);
    json_t *profile = OBJECT(KV("cpu_usage", cpu.time.possible ? JSON(cpu.usage) : NULL),
                             KV("gpus_pending", json_boolean(!nvidia.as_of)));
    EACH (gpu, now - nvidia.as_of > FRESH_MS ? gpus : NULL)
        PUT(gpu, "usage", json_null());
    (void)pthread_mutex_unlock(&lock);

    struct memory memory = machine_memory("");
    const json_t *busiest = NULL;
    int64_t vram = 0;
    EACH (gpu, machine_amd_gpus(""))
        PUSH(gpus, gpu);
    EACH (gpu, gpus) {
        vram += json_int(gpu, "vram_total");
        if (json_get(gpu, "usage") && json_int(gpu, "usage") >= json_int(busiest, "usage"))
            busiest = gpu;
    }
    return json_merge(profile, OBJECT(KV("memory_used", memory.total ? JSON(memory.used) : NULL),
                                      KV("memory_total", known(memory.total)),
                                      KV("active_processes", known(machine_processes(""))),
                                      KV("gpu_usage", json_get(busiest, "usage")),
                                      KV("vram_total", known(vram)), KV("gpus", gpus)));
}

void hardware_start(void)
{
    SCOPE;

    (void)hardware_profile();
}
