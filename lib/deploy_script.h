/* deploy_script.h - DEPLOY_SCRIPT runs outside the sandbox, so it must be only the admin's word. */
#ifndef TP_DEPLOY_SCRIPT_H
#define TP_DEPLOY_SCRIPT_H

#include "lib/error.h"

/* Whether it is set, can be run, and is out of the reach of agents and other users. */
MUST_USE bool deploy_script_check(struct error *err);

#endif
