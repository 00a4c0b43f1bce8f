#include "keeper/evals.h"

#include "sql/store/evals.h"

static bool may_be_running = true;

void evals_heed(UNUSED struct keeper *keeper, UNUSED const json_t *message)
{
    may_be_running = true;
}

void evals_step(struct keeper *keeper)
{
    may_be_running = may_be_running && evals_advance(keeper->db);
}
