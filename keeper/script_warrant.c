#include "keeper/script_warrant.h"

#include "sql/store/skills.h"

bool script_warrant(struct db *db, UNUSED const struct run *run, const struct tool *tool,
                    json_t *warrant, struct error *err)
{
    const json_t *skill = skill_load(db, tool->name);
    const json_t *permissions = json_get(skill, "permissions");

    if (!json_get(skill, "argv"))
        return fail(err, ERR_CONFLICT, "%s has nothing to run.", tool->name);
    if (json_holds(permissions, MAY_NETWORK)) {
        /* Nobody can say where its code connects, whatever a "url" argument suggests. */
        PUT(warrant, "host", tool->name);
        if (json_bool(warrant, "private"))
            return fail(err, ERR_FORBIDDEN,
                        "%s uses the network, which privacy mode forbids. It did not run.",
                        tool->name);
        PUT(warrant, "outbound", json_true());
    }
    PUT(warrant, "argv", json_get(skill, "argv"));
    PUT(warrant, "files", json_get(skill, "files"));
    PUT(warrant, "workspace", json_holds(permissions, MAY_READ));
    PUT(warrant, "read_only", json_boolean(!json_holds(permissions, MAY_WRITE)));
    return true;
}
