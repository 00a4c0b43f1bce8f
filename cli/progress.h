/* progress.h - tells a mission's story on standard error, as its events arrive.
 *
 * Each step is one line, indented by its run's depth. On a terminal a last line, redrawn in place,
 * also shows the time, how many agents are at work and what is being written. */
#ifndef TP_PROGRESS_H
#define TP_PROGRESS_H

#include "lib/json.h"

struct progress {
    bool quiet;
    struct arena memory; /* owns `runs` and `reasons` */
    json_t *runs;        /* {run id: {parent?, name?, given_up?, debugger?}}; named once started */
    json_t *reasons;     /* the failures that have been told */
    int64_t working;
    int64_t began, drawn_at; /* drawn_at is 0 while the last line is not on the screen */
    char speaker[64];
    char words[512]; /* the end of what the speaker has written */
};

void progress_open(struct progress *progress, bool quiet);
void progress_close(struct progress *progress);

/* Events of unknown kinds are ignored. */
void progress_event(struct progress *progress, const json_t *event);

/* A line of our own among the steps. */
void progress_remark(struct progress *progress, const char *text);

/* Redraws the last line if it is due. */
void progress_tick(struct progress *progress);

#endif
