#include "sql/migrate.h"

#include "lib/settings.h"
#include "lib/text.h"

/* clang-format off */
#define MIGRATIONS(X) \
    X(001_engine) \
    X(002_oversight) \
    X(003_dashboard) \
    X(004_slots) \
    X(005_gateway) \
    X(006_errands) \
    X(007_growth) \
    X(008_benchmarks) \
    X(009_tools) \
    X(010_skills) \
    X(011_gate) \
    X(012_mcp) \
    X(013_notices) \
    X(014_tool_stats) \
    X(015_plans) \
    X(016_flows) \
    X(017_plan_views) \
    X(018_memory) \
    X(019_jobs) \
    X(020_recall) \
    X(021_lessons) \
    X(022_sources) \
    X(023_expectations) \
    X(024_forks) \
    X(025_evals) \
    X(026_templates) \
    X(027_people) \
    X(028_mesh) \
    X(029_erasures) \
    X(030_live_sessions) \
    X(031_speech) \
    X(032_cheap_checks) \
    X(033_voice_rates) \
    /* A new one goes above this line. */
/* clang-format on */

/* The files are built into the program, so that it and its schema cannot be separated. */
#define X(name)                                                                                    \
    __asm__(".pushsection .rodata\n.global migration_" #name "\nmigration_" #name                  \
            ":\n.incbin \"sql/migrations/" #name ".sql\"\n.byte 0\n.popsection");                  \
    extern const char migration_##name[];
MIGRATIONS(X)
#undef X

static const char *const migrations[] = {
#define X(name) migration_##name,
    MIGRATIONS(X)
#undef X
};

int64_t db_schema(struct db *db)
{
    SCOPE;

    return db_int(db, "PRAGMA user_version");
}

int64_t db_latest_schema(void)
{
    return COUNT(migrations);
}

bool db_migrate(struct db *db, struct error *err)
{
    size_t done = (size_t)db_schema(db);

    if (done == 0 && db_int(db, "SELECT count(*) FROM sqlite_master") > 0)
        return fail(err, ERR_CONFLICT,
                    "%s holds another program's or a 1.x engine's data. Use another data folder.",
                    setting_database());

    db_script(db, "PRAGMA journal_mode = WAL");
    for (; done < COUNT(migrations); done++) {
        db_begin(db);
        db_script(db, migrations[done]);
        db_script(db, strf("PRAGMA user_version = %zu", done + 1));
        if (!db_commit(db, err))
            return false;
    }
    return db_check(db, err);
}
