/* log.h - one line for each event, on standard error. Safe from any thread. */
#ifndef TP_LOG_H
#define TP_LOG_H

#include "lib/base.h"

/* Names this program in every later line. Keeps the pointer. */
void log_name(const char *program);

void log_line(const char *level, const char *format, ...) PRINTF(2, 3);

#define log_info(...) log_line("info", __VA_ARGS__)
#define log_warn(...) log_line("warn", __VA_ARGS__)
#define log_error(...) log_line("error", __VA_ARGS__)

#endif
