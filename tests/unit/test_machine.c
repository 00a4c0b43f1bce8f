#include "lib/machine.h"

#include <ftw.h>

#include "lib/file.h"
#include "sql/store/shelf.h"
#include "tests/unit/unit.h"

#define GB ((int64_t)1000000000)

static char root[] = "/tmp/tadpole-machine-XXXXXX";

static void put(const char *folder, const char *name, const char *text)
{
    struct error err;

    assert_true(file_make_dirs(strf("%s/%s", root, folder), &err));
    assert_true(file_write(strf("%s/%s/%s", root, folder, name), text, &err));
}

static void assert_memory(int64_t total, int64_t used)
{
    assert_int_equal(machine_memory(root).total, total);
    assert_int_equal(machine_memory(root).used, used);
}

static void memory_is_the_tightest_limit(UNUSED void **state)
{
    assert_memory(0, 0);
    put("proc", "meminfo", "MemTotal:  1000 kB\nMemFree: 1 kB\nMemAvailable:  750 kB\n");
    put("proc/self", "cgroup", "0::/outer/inner\n");
    put("sys/fs/cgroup/outer/inner", "memory.max", "max\n");
    assert_memory(1024000, 256000);

    put("sys/fs/cgroup/outer", "memory.max", "5000\n");
    put("sys/fs/cgroup/outer", "memory.current", "3000\n");
    put("sys/fs/cgroup/outer", "memory.stat", "active_file 7\ninactive_file 1000\n");
    assert_memory(5000, 2000);

    /* Version 1, in a container that sees its own group as the root. */
    put("proc/self", "cgroup", "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n");
    put("sys/fs/cgroup/memory", "memory.limit_in_bytes", "8000\n");
    put("sys/fs/cgroup/memory", "memory.usage_in_bytes", "100\n");
    assert_memory(8000, 100);
}

static void cpu_time_counts_a_quota(UNUSED void **state)
{
    put("proc", "stat", "cpu  10 0 10 50 30 0 0 0 99 99\ncpu0 1 1 1 1\n");
    put("proc/self", "cgroup", "0::/\n");
    put("sys/fs/cgroup", "cpu.max", "max 100000\n");
    put("sys/fs/cgroup", "cpu.stat", "usage_usec 77\n");
    assert_true(machine_cpu_time(root).busy > 77);
    assert_int_equal(machine_cpu_time(root).busy * 5, machine_cpu_time(root).possible);

    put("sys/fs/cgroup", "cpu.max", "50000 100000\n");
    assert_int_equal(machine_cpu_time(root).busy, 77);
}

static void gpus_are_found(UNUSED void **state)
{
    put("sys/class/drm/card0/device", "vendor", "0x8086\n");
    put("sys/class/drm/card1/device", "mem_info_vram_total", "4096\n");
    put("sys/class/drm/card1/device", "gpu_busy_percent", "0\n");

    assert_json(machine_amd_gpus(root), "[{'name':'AMD GPU','vram_total':4096,'usage':0}]");
    assert_json(machine_nvidia_gpus("1, 5, One, Ti\n2, [N/A], Two\n"),
                "[{'name':'One, Ti','vram_total':1048576,'usage':5},"
                "{'name':'Two','vram_total':2097152,'usage':null}]");
    assert_json(machine_nvidia_gpus("NVIDIA-SMI has failed\n"), "[]");
}

/* A download of 5 GB is taken to need 7. */
static void a_model_fits_where_there_is_room(UNUSED void **state)
{
    static const struct {
        int64_t size, memory, vram;
        const char *fit, *why;
    } cases[] = {
        {5, 1, 7, "gpu", "needs about 7.0 GB"},
        {5, 8, 0, "cpu", "no GPU"},
        {5, 4, 4, "cpu", "partly"},
        {5, 7, 0, "no", "only 6.3 GB"},
        {0, 64, 24, "unknown", "size"},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        const json_t *room =
            OBJECT(KV("memory", cases[i].memory * GB), KV("vram", cases[i].vram * GB));
        const json_t *fit = shelf_fit(cases[i].size * GB, room);
        assert_text(json_str(fit, "fit"), cases[i].fit);
        assert_holds(json_str(fit, "fit_why"), cases[i].why);
    }
}

static int remove_one(const char *path, UNUSED const struct stat *about, UNUSED int type,
                      UNUSED struct FTW *place)
{
    return remove(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(memory_is_the_tightest_limit),
        TEST(cpu_time_counts_a_quota),
        TEST(gpus_are_found),
        TEST(a_model_fits_where_there_is_room),
    };

    if (!mkdtemp(root))
        return EXIT_FAILURE;

    int failed = cmocka_run_group_tests_name("machine", tests, NULL, NULL);
    return nftw(root, remove_one, 16, FTW_DEPTH | FTW_PHYS) == 0 ? failed : EXIT_FAILURE;
}
