#include "engine-worker/guest.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/joining.h"
#include "lib/settings.h"
#include "lib/text.h"

static struct {
    const char *id;
    bool proving;
    struct stat folders[SHARED_FOLDER_COUNT];
} guest;

bool guest_arrive(const char *id, struct error *err)
{
    guest.id = id;
    guest.proving = true;
    for (size_t i = 0; i < SHARED_FOLDER_COUNT; i++) {
        const char *folder = SHARED_FOLDERS[i];
        bool found = stat(folder, &guest.folders[i]) == 0 ||
                     fail_errno(err, "Cannot find the folder \"%s\"", folder);

        if (!found || !file_write(strf(JOINING_PROOF, folder, id), "", err)) {
            guest_tidy();
            return fail(err, err->kind, "%s Mount the engine's \"%s\" there, for writing.",
                        strf("%s", err->detail), folder);
        }
    }
    return true;
}

bool guest_is_one(void)
{
    return guest.id != NULL;
}

void guest_tidy(void)
{
    for (size_t i = 0; guest.proving && i < SHARED_FOLDER_COUNT; i++)
        (void)unlink(strf(JOINING_PROOF, SHARED_FOLDERS[i], guest.id));
    guest.proving = false;
}

bool guest_accept(json_t *terms, struct error *err)
{
    for (const struct setting *setting = settings; setting < settings + SETTING_COUNT; setting++) {
        const char *value = json_str(terms, setting->name);

        if (value && setenv(setting->name, value, true) != 0)
            return fail_errno(err, "Cannot set %s", setting->name);
    }
    return settings_check(err);
}

const char *guest_lost_folder(void)
{
    struct stat now;

    for (size_t i = 0; guest.id && i < SHARED_FOLDER_COUNT; i++)
        if (stat(SHARED_FOLDERS[i], &now) != 0 || now.st_dev != guest.folders[i].st_dev ||
            now.st_ino != guest.folders[i].st_ino)
            return SHARED_FOLDERS[i];
    return NULL;
}
