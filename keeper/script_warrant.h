/* script_warrant.h - a script skill's warrant: {argv[], files, workspace, read_only, outbound}. */
#ifndef TP_SCRIPT_WARRANT_H
#define TP_SCRIPT_WARRANT_H

#include "keeper/warrants.h"

warrant_fn script_warrant;

#endif
