/* machine.h - this machine's memory and load, within the limits of the process's cgroup.
 *
 * `root` is put before /proc and /sys: "" for the real ones. Only those are read, so nothing waits.
 */
#ifndef TP_MACHINE_H
#define TP_MACHINE_H

#include "lib/json.h"

/* Bytes; 0 if unknown. Cache that can be dropped does not count as used. */
struct memory {
    int64_t total, used;
};

struct memory machine_memory(const char *root);

/* Microseconds since some moment: what the CPUs have done, and the most that they could have. */
struct cpu_time {
    int64_t busy, possible;
};

struct cpu_time machine_cpu_time(const char *root);

int64_t machine_processes(const char *root);

/* Each GPU is {name, vram_total, usage}: bytes, and percent or null. */
json_t *machine_amd_gpus(const char *root);

/* The same, from what nvidia-smi prints for MACHINE_NVIDIA_QUERY. */
json_t *machine_nvidia_gpus(const char *csv);

#define MACHINE_NVIDIA_QUERY                                                                       \
    "--query-gpu=memory.total,utilization.gpu,name", "--format=csv,noheader,nounits"

#endif
