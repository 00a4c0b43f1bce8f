/* tree.h - one program and all that it starts, from launch until none of them is left. */
#ifndef TP_TREE_H
#define TP_TREE_H

#include "lib/json.h"

struct fate {
    int status;
    bool ran;
    struct error why; /* its detail is empty unless a limit ended it, or it never ran */
};

/* Runs a plan (lib/warden.h), in bubblewrap if `walled`. It is ended early when `line` can be read;
 * -1 for none. Its standard error is `errs`. */
struct fate tree_run(const json_t *plan, bool walled, int line, int errs);

#endif
