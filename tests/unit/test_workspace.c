/* Each test runs in a new data folder. Beside its workspace lies outside/secret.txt. */
#include "lib/workspace.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/unit.h"

#define CLUSTER "team"
#define ROOT "workspaces/" CLUSTER "/"
#define SECRET "outside/secret.txt"

#define IN_FOLDER(fn) cmocka_unit_test_setup_teardown(fn, make_folder, remove_folder)

static const char *folder;
static struct error err;

static int make_folder(void **state)
{
    (void)unit_begin(state);
    folder = mkdtemp(strf("%s/tadpole-unit-XXXXXX", text_or(getenv("TMPDIR"), P_tmpdir)));
    bool ok = folder && chdir(folder) == 0 && file_make_dirs(ROOT, &err) &&
              file_make_dirs("outside", &err) && file_write(SECRET, "secret", &err);
    return ok ? 0 : -1;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
                        UNUSED struct FTW *walk)
{
    return remove(path);
}

static int remove_folder(void **state)
{
    int result = chdir("..") == 0 ? nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) : -1;

    (void)unit_end(state);
    return result;
}

static bool put(const char *path, const char *bytes, size_t len)
{
    struct draft draft;
    return workspace_draft(CLUSTER, path, &draft, &err) && draft_finish(&draft, bytes, len, &err);
}

static char *get(const char *path)
{
    size_t len = 0;

    return workspace_read(CLUSTER, path, &len, &err);
}

/* The listed paths with spaces between, and " ..." if there are more. */
static char *listed(const char *path, size_t most)
{
    bool more = false;
    json_t *files = workspace_list(CLUSTER, path, most, &more, &err);
    json_t *paths = json_array();

    EACH (file, files)
        PUSH(paths, json_str(file, "path"));
    return files ? strf("%s%s", json_join(paths, " "), more ? " ..." : "") : NULL;
}

#define assert_fails(call, expected_kind)                                                          \
    do {                                                                                           \
        err = (struct error){0};                                                                   \
        assert_false(call);                                                                        \
        assert_int_equal(err.kind, expected_kind);                                                 \
    } while (0)

static void assert_confined(const char *path)
{
    assert_fails(get(path), ERR_FORBIDDEN);
    assert_fails(put(path, BYTES("changed")), ERR_FORBIDDEN);
    assert_fails(workspace_delete(CLUSTER, path, &err), ERR_FORBIDDEN);
    assert_fails(listed(path, 10), ERR_FORBIDDEN);
    assert_text(file_read_text(SECRET, KIB, &err), "secret");
}

static void writes_reads_and_deletes(UNUSED void **state)
{
    assert_true(put("a/b/née.md", BYTES("one\r\ntwo")));
    assert_text(get("./a//b/née.md"), "one\r\ntwo");
    assert_int_equal(access(ROOT "a/b/née.md", R_OK), 0);
    assert_true(workspace_delete(CLUSTER, "a/b/née.md", &err));
    assert_fails(get("a/b/née.md"), ERR_NOT_FOUND);
    assert_fails(workspace_delete(CLUSTER, "a/b/née.md", &err), ERR_NOT_FOUND);
}

static void a_script_that_is_replaced_can_still_be_run(UNUSED void **state)
{
    struct stat status;

    assert_true(put("build.sh", BYTES("one")));
    assert_int_equal(chmod(ROOT "build.sh", 04750), 0);
    assert_true(put("build.sh", BYTES("two")));
    assert_int_equal(stat(ROOT "build.sh", &status), 0);
    assert_int_equal(status.st_mode & 07777, 0750);
}

static mode_t execute_bits_once_restored(const char *path)
{
    struct stat status;
    bool more;

    assert_true(workspace_delete(CLUSTER, path, &err));

    const json_t *ids = workspace_versions(CLUSTER, path, 1, &more, &err);
    struct draft draft;
    assert_non_null(
        workspace_draft_version(CLUSTER, json_string_value(json_array_get(ids, 0)), &draft, &err));
    assert_true(draft_commit(&draft, &err));
    assert_int_equal(stat(strf(ROOT "%s", path), &status), 0);
    return status.st_mode & 07111;
}

/* Its version may be an older one with the same bytes, the file itself, or a copy. */
static void a_script_that_is_restored_can_still_be_run(UNUSED void **state)
{
    assert_true(put("same.sh", BYTES("one")));
    assert_int_equal(execute_bits_once_restored("same.sh"), 0);
    assert_int_equal(chmod(ROOT "same.sh", 04750), 0);
    assert_int_equal(execute_bits_once_restored("same.sh"), 0110);

    assert_true(put("moved.sh", BYTES("two")));
    assert_int_equal(chmod(ROOT "moved.sh", 04700), 0);
    assert_int_equal(execute_bits_once_restored("moved.sh"), 0100);

    assert_int_equal(link(ROOT "moved.sh", ROOT "copied.sh"), 0);
    assert_int_equal(execute_bits_once_restored("copied.sh"), 0100);
}

static void says_what_is_wrong_with_a_path(UNUSED void **state)
{
    assert_true(put("a/image", BYTES("\x89PNG\0\0\0\r")));
    assert_fails(get("a"), ERR_CONFLICT);
    assert_fails(put("a", BYTES("x")), ERR_CONFLICT);
    assert_fails(put("a/image/x", BYTES("x")), ERR_CONFLICT);
    assert_fails(put(".", BYTES("x")), ERR_BAD_REQUEST);
    assert_fails(put("a\nb", BYTES("x")), ERR_BAD_REQUEST);
    assert_fails(put(strf("%0300d", 0), BYTES("x")), ERR_BAD_REQUEST);
}

static void paths_cannot_lead_out(UNUSED void **state)
{
    assert_confined("../../" SECRET);
    assert_confined("a/../../../" SECRET);
    assert_confined(strf("%s/" SECRET, folder));
    assert_fails(workspace_read("../outside", "secret.txt", &(size_t){0}, &err), ERR_FORBIDDEN);
}

static void linked_folders_cannot_lead_out(UNUSED void **state)
{
    assert_int_equal(symlink("../../outside", ROOT "relative"), 0);
    assert_int_equal(symlink(strf("%s/outside", folder), ROOT "absolute"), 0);
    assert_confined("relative/secret.txt");
    assert_confined("absolute/secret.txt");
    assert_confined("relative/new/file.txt");
    assert_int_equal(access("outside/new", F_OK), -1);
    assert_text(listed(NULL, 10), "");
}

static void a_folder_path_makes_no_file(UNUSED void **state)
{
    assert_false(put("reports/", BYTES("")));
    assert_int_equal(err.kind, ERR_BAD_REQUEST);
    assert_true(put("reports/a.md", BYTES("text")));
}

static void writing_to_a_link_replaces_the_link(UNUSED void **state)
{
    assert_int_equal(symlink("../../" SECRET, ROOT "link"), 0);
    assert_fails(get("link"), ERR_FORBIDDEN);
    assert_true(put("link", BYTES("mine")));
    assert_text(get("link"), "mine");
    assert_text(file_read_text(SECRET, KIB, &err), "secret");
}

static void links_that_stay_inside_work(UNUSED void **state)
{
    assert_true(put("a/file", BYTES("here")));
    assert_int_equal(symlink("a/file", ROOT "link"), 0);
    assert_text(get("link"), "here");
}

static void a_named_pipe_does_not_block(UNUSED void **state)
{
    assert_int_equal(mkfifo(ROOT "pipe", 0600), 0);
    assert_fails(get("pipe"), ERR_CONFLICT);
    assert_text(listed(NULL, 10), "");
    assert_text(listed("pipe", 10), "");
}

static void a_file_is_replaced_all_at_once(UNUSED void **state)
{
    struct draft draft;
    size_t len = 0;

    assert_true(put("plan", BYTES("old")));
    int reader = workspace_open(CLUSTER, "plan", &err);
    assert_true(workspace_draft(CLUSTER, "plan", &draft, &err));
    assert_true(draft_write(&draft, BYTES("new"), &err));
    assert_text(get("plan"), "old");
    assert_text(listed(NULL, 10), "plan");
    assert_fails(get(draft.temp), ERR_FORBIDDEN);

    assert_true(draft_commit(&draft, &err));
    assert_text(get("plan"), "new");
    assert_text(file_read_fd(reader, "plan", KIB, &len, &err), "old");
    assert_int_equal(close(reader), 0);
}

static void a_discarded_draft_leaves_nothing(UNUSED void **state)
{
    struct draft draft;

    assert_true(workspace_draft(CLUSTER, "plan", &draft, &err));
    assert_true(draft_write(&draft, BYTES("new"), &err));
    draft_discard(&draft);
    assert_int_equal(rmdir(ROOT), 0);
}

static void listings_are_sorted_and_bounded(UNUSED void **state)
{
    bool more = false;

    assert_true(put("c", BYTES("123")) && put("b/2", BYTES("")) && put("b/1", BYTES("")));
    assert_text(listed(NULL, 3), "b/1 b/2 c");
    assert_text(listed(NULL, 2), "b/1 b/2 ...");
    assert_text(listed("b/", 3), "b/1 b/2");
    assert_fails(listed("d", 3), ERR_NOT_FOUND);

    json_t *file = json_array_get(workspace_list(CLUSTER, "c", 3, &more, &err), 0);
    assert_int_equal(json_int(file, "size"), 3);
    assert_true(text_ends(json_str(file, "modified_at"), "Z"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(writes_reads_and_deletes),
        IN_FOLDER(a_script_that_is_replaced_can_still_be_run),
        IN_FOLDER(a_script_that_is_restored_can_still_be_run),
        IN_FOLDER(says_what_is_wrong_with_a_path),
        IN_FOLDER(paths_cannot_lead_out),
        IN_FOLDER(linked_folders_cannot_lead_out),
        IN_FOLDER(a_folder_path_makes_no_file),
        IN_FOLDER(writing_to_a_link_replaces_the_link),
        IN_FOLDER(links_that_stay_inside_work),
        IN_FOLDER(a_named_pipe_does_not_block),
        IN_FOLDER(a_file_is_replaced_all_at_once),
        IN_FOLDER(a_discarded_draft_leaves_nothing),
        IN_FOLDER(listings_are_sorted_and_bounded),
    };

    return cmocka_run_group_tests_name("workspace", tests, NULL, NULL);
}
