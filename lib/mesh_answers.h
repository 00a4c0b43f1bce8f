/* mesh_answers.h - what another node says of a task that it took, and of its mission. The keeper
 * holds each answer to these tables, and the routes declare their replies by them. */
#ifndef TP_MESH_ANSWERS_H
#define TP_MESH_ANSWERS_H

#include "lib/fields.h"

extern const struct field mesh_accepted_fields[], mesh_mission_fields[];

#endif
