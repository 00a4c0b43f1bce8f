#include "lib/mesh_answers.h"

const struct field mesh_accepted_fields[] = {
    {"status", FIELD_ID, .required = true},
    {"agent_id", FIELD_ID, .required = true},
    {"mission_id", FIELD_ID, .required = true},
    {NULL},
};

const struct field mesh_mission_fields[] = {
    {"id", FIELD_ID, .required = true},
    {"status", FIELD_ID, .required = true},
    {"agent_id", FIELD_ID, .required = true},
    {"message", FIELD_TEXT, .nullable = true},
    {"result", FIELD_TEXT, .nullable = true},
    {"error", FIELD_TEXT, .nullable = true},
    {"cost_usd", FIELD_NUMBER, .nullable = true},
    {"tokens", FIELD_INT},
    {"created_at", FIELD_LINE},
    {"finished_at", FIELD_LINE, .nullable = true},
    {NULL},
};
