#include "engine-worker/voice/voice.h"

#include <libgen.h>
#include <string.h>

#include "engine-worker/errands/trouble.h"
#include "lib/fields.h"
#include "lib/file.h"
#include "lib/own_folder.h"
#include "lib/path.h"
#include "lib/text.h"

#define MOST_SCRIPT_BYTES (64 * KIB)

const char *voice_folder(void)
{
    return text_or(path_real(SPEECH_FOLDER), SPEECH_FOLDER);
}

static const char *shipped(const char *script, struct error *err)
{
    char *folder = own_folder(err);

    if (!folder)
        return NULL;
    return file_read_text(strf("%s/share/tadpole/" ENGINES_FOLDER "/%s", dirname(folder), script),
                          MOST_SCRIPT_BYTES, err);
}

struct child *voice_script_start(const char *script, struct child_plan plan, json_t **failure)
{
    const json_t *installation = speech_installation();
    json_t *visible = json_array();
    json_t *argv = json_array();
    struct error err;

    if (!installation) {
        *failure = speech_not_installed();
        return NULL;
    }
    EACH (folder, json_get(installation, "visible"))
        PUSH(visible, folder);
    PUSH(visible, voice_folder());
    PUSH(argv, strf("%s/python/bin/python", voice_folder()));
    PUSH(argv, "-I");
    PUSH(argv, strf(CHILD_FILES "/%s", script));
    EACH (argument, plan.argv)
        PUSH(argv, argument);

    const char *source = shipped(script, &err);
    plan.argv = argv;
    plan.visible = visible;
    plan.files = OBJECT(KV(script, source));

    /* Threads that spin while they wait would starve each other on a busy machine. */
    plan.env = OBJECT(KV("OPENBLAS_NUM_THREADS", "1"), KV("OMP_WAIT_POLICY", "PASSIVE"));

    struct child *child = source ? child_start(&plan, &err) : NULL;
    if (!child)
        *failure = errand_failure(FAULT_UNAVAILABLE, err.detail);
    return child;
}

json_t *voice_script_failure(const char *engine, const struct child_end *end)
{
    const char *said = text_trim(end->errs);
    const char *last_line = strrchr(said, '\n');
    const char *why = end->stopped
                          ? end->stopped
                          : strf("It ended with status %d (%s). To mend it, run: " SPEECH_INSTALL,
                                 end->status, text_clip(last_line ? last_line + 1 : said, 300));

    return errand_failure(FAULT_UNAVAILABLE, strf("%s did not finish. %s", engine, why));
}

json_t *voice_request_failure(const json_t *route, const struct egress_outcome *outcome)
{
    return json_merge(
        trouble_of_reply(route, outcome),
        OBJECT(KV("unbilled", json_boolean(!outcome->sent || outcome->status >= 300))));
}
