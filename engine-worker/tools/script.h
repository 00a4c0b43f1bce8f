/* script.h - runs a script skill in the sandbox. The keeper's script_warrant.h says what and how.
 */
#ifndef TP_SCRIPT_H
#define TP_SCRIPT_H

#include "engine-worker/tools/act.h"

extern const struct performer script_performer;

#endif
