/* Gives each fuzz target its seeds, and the inputs that once showed a fault. A broken promise ends
 * the program. Run it from the repository's root. */
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "lib/file.h"
#include "tests/fuzz/target.h"

static void replay(const struct target *target, const char *path)
{
    struct error err = {0};
    size_t len = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    const char *bytes = file_read_fd(fd, path, MIB, &len, &err);

    assert_non_null(bytes);
    assert_int_equal(close(fd), 0);
    target_run(target, bytes, len);
}

static void replays_its_corpus(void **state)
{
    const struct target *target = *state;
    glob_t found;

    assert_int_equal(glob(strf("tests/fuzz/corpus/%s/*", target->name), 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        replay(target, found.gl_pathv[i]);
    globfree(&found);
    target_run(target, "", 0);
}

int main(void)
{
    int failed = 0;

    for (const struct target *target = targets; target->name; target++) {
        const struct CMUnitTest tests[] = {
            {target->name, replays_its_corpus, unit_begin, unit_end, (void *)target}};
        failed += cmocka_run_group_tests(tests, NULL, NULL);
    }
    return failed;
}
