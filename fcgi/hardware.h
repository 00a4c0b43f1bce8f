/* hardware.h - the machine's latest figures, for any thread. Nothing here waits.
 *
 * NVIDIA's come from nvidia-smi, which may take seconds. So each look reads what the previous look
 * set going, and sets it going again. */
#ifndef TP_HARDWARE_H
#define TP_HARDWARE_H

#include "lib/json.h"

/* {cpu_usage, memory_used, memory_total, active_processes, gpu_usage, vram_total, gpus}, with null
 * for what is unknown, and `gpus_pending` until nvidia-smi has first answered. In scope. */
json_t *hardware_profile(void);

/* Takes the first look, so that the first request has figures. */
void hardware_start(void);

#endif
