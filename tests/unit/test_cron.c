/* Cron's words, refusals and changes of the clocks. test_jobs.py compares it with croniter. */
#include "tests/unit/unit.h"

#include <time.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/cron.h"
#include "lib/file.h"

#define NEW_YORK "America/New_York"
#define SHOWN "%m-%d %H:%M%z"

static struct error err;

static const struct cron *cron_in(const char *text, const char *zone_name)
{
    const struct zone *zone = zone_load(zone_name, &err);

    assert_non_null(zone);
    return cron_parse(text, zone, &err);
}

static int64_t utc(const char *text)
{
    struct tm date = {0};

    assert_non_null(strptime(text, "%Y-%m-%d %H:%M", &date));
    return timegm(&date) * SECOND;
}

static void clocks_change(UNUSED void **state)
{
    static const struct {
        const char *cron, *zone, *after_utc, *firings;
    } cases[] = {
        /* Forward: a fixed time that is left out fires as the gap ends, and only once. */
        {"30 2 * * *", NEW_YORK, "2026-03-07 00:00",
         "03-07 02:30-0500, 03-08 03:00-0400, 03-09 02:30-0400"},
        {"0,30 2,3 * * *", NEW_YORK, "2026-03-08 00:00",
         "03-08 03:00-0400, 03-08 03:30-0400, 03-09 02:00-0400"},
        {"30 * * * *", NEW_YORK, "2026-03-08 06:00",
         "03-08 01:30-0500, 03-08 03:30-0400, 03-08 04:30-0400"},
        /* Back: a fixed time fires once, even when asked between the two. */
        {"30 1 * * *", NEW_YORK, "2026-10-31 00:00",
         "10-31 01:30-0400, 11-01 01:30-0400, 11-02 01:30-0500"},
        {"30 1 * * *", NEW_YORK, "2026-11-01 06:10",
         "11-02 01:30-0500, 11-03 01:30-0500, 11-04 01:30-0500"},
        {"30 * * * *", NEW_YORK, "2026-11-01 05:00",
         "11-01 01:30-0400, 11-01 01:30-0500, 11-01 02:30-0500"},
        /* By half an hour; at midnight; by a whole day; and after the file's last listed year. */
        {"15 2 * * *", "Australia/Lord_Howe", "2026-10-02 00:00",
         "10-03 02:15+1030, 10-04 02:30+1100, 10-05 02:15+1100"},
        {"@daily", "America/Santiago", "2024-09-07 00:00",
         "09-07 00:00-0400, 09-08 01:00-0300, 09-09 00:00-0300"},
        {"0 9 * * *", "Pacific/Apia", "2011-12-29 12:00",
         "12-29 09:00-1000, 12-31 00:00+1400, 12-31 09:00+1400"},
        {"30 2 * * *", "Europe/Berlin", "2050-03-26 00:00",
         "03-26 02:30+0100, 03-27 03:00+0200, 03-28 02:30+0200"},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct cron *cron = cron_in(cases[i].cron, cases[i].zone);
        int64_t at = utc(cases[i].after_utc);
        json_t *shown = json_array();

        while (json_array_size(shown) < 3) {
            at = cron_next(cron, at);
            PUSH(shown, zone_format(cron->zone, at / SECOND, SHOWN));
        }
        assert_text(json_join(shown, ", "), cases[i].firings);
    }
}

static void zones_agree_with_the_c_library(UNUSED void **state)
{
    static const char *const names[] = {NEW_YORK,       "Europe/Dublin",       "Asia/Kathmandu",
                                        "America/Nuuk", "Australia/Lord_Howe", "Etc/GMT+5",
                                        "Africa/Cairo", "Africa/Casablanca",   "Pacific/Chatham"};

    for (size_t i = 0; i < COUNT(names); i++) {
        const struct zone *zone = zone_load(names[i], &err);

        assert_non_null(zone);
        assert_int_equal(setenv("TZ", names[i], 1), 0);
        tzset();
        for (int round = 0; round < ROUNDS / 10; round++) {
            int64_t at = (int64_t)unit_below(4000000000);
            int64_t until;
            int64_t offset = zone_offset(zone, at, &until);
            struct tm date;

            assert_int_equal(localtime_r(&(time_t){at}, &date)->tm_gmtoff, offset);
            if (until != INT64_MAX)
                assert_int_equal(localtime_r(&(time_t){until - 1}, &date)->tm_gmtoff, offset);
        }
    }
}

static void an_old_name_needs_no_file(UNUSED void **state)
{
    char folder[] = "/tmp/zones-XXXXXX";

    assert_non_null(mkdtemp(folder));
    const char *list = strf("%s/tzdata.zi", folder);
    const char *asia = strf("%s/Asia", folder);
    assert_true(file_write(list, "# version\nL Asia/Kolkata Old/Calcutta\n", &err));
    assert_int_equal(symlink("/usr/share/zoneinfo/Asia", asia) | setenv("TZDIR", folder, 1), 0);
    const struct zone *zone = zone_load("Old/Calcutta", &err);
    assert_int_equal(unsetenv("TZDIR") | unlink(list) | unlink(asia) | rmdir(folder), 0);

    assert_non_null(zone);
    assert_text(zone_format(zone, 0, "%z"), "+0530");
}

static void the_latest_firing_is_the_one_that_stepping_finds(UNUSED void **state)
{
    const struct cron *cron = cron_in("10,40 1-3 * * *", NEW_YORK);

    for (int round = 0; round < ROUNDS / 10; round++) {
        int64_t first = cron_next(cron, utc(round % 2 ? "2026-03-06 00:00" : "2026-10-30 00:00"));
        int64_t until = first + (int64_t)unit_below(4 * DAY);
        int64_t last = first;

        while (cron_next(cron, last) <= until)
            last = cron_next(cron, last);
        assert_int_equal(cron_latest(cron, first, until), last);
    }
}

static void words(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"0 9 * * 1-5", "At 09:00 on Monday to Friday"},
        {" 30 8,17 * * *\r\n", "Every day at 08:30 and 17:30"},
        {"@weekly", "At 00:00 on Sunday"},
        {"0 0 * * 7", "At 00:00 on Sunday"},
        {"@hourly", "Every hour"},
        {"* * * * *", "Every minute"},
        {"*/10 * * * * *", "Every 10 seconds"},
        {"*/15 9-17 * * mon,FRI", "Every 15 minutes, from 09:00 to 17:59 on Monday and Friday"},
        {"*/45 * * * *", "At minutes 0 and 45, every hour"},
        {"0 6 1,L * *", "At 06:00 on the 1st and last day of the month"},
        {"0 6 13 * 5", "At 06:00 on the 13th of the month and also on Friday"},
        {"0 0 12 22 jan ? 2040", "At 12:00 on the 22nd of the month, in January, in 2040"},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        assert_text(cron_words(cron_in(cases[i][0], ZONE_UTC)), cases[i][1]);
}

static void refusals_name_the_fault(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"", "five fields"},        {"@reboot", "five fields"},  {"* * * * * * * *", "five fields"},
        {"60 * * * *", "minute"},   {"* 1, * * *", "hour"},      {"*/0 * * * *", "step"},
        {"* * * * 1#2", "weekday"}, {"0 0 30 2 *", "never run"}, {"* * * * * * 2031-2030", "back"},
    };
    static const char *const zones[] = {"", "Europe", "Mars/Base", "../zoneinfo/UTC", "zone.tab"};

    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_null(cron_in(cases[i][0], ZONE_UTC));
        assert_holds(err.detail, cases[i][1]);
    }
    for (size_t i = 0; i < COUNT(zones); i++) {
        assert_null(zone_load(zones[i], &err));
        assert_holds(err.detail, "no time zone");
    }
}

static void any_text_is_refused_or_moves_forward(UNUSED void **state)
{
    static const char *const pieces[] = {"* ", "* ", "* ", "1 ", "*", "2",
                                         "7",  "-",  "/",  ",",  "L "};
    int64_t now = utc("2026-03-08 06:59");

    for (int round = 0; round < ROUNDS; round++) {
        SCOPE;
        const struct cron *cron = cron_in(unit_jumble(pieces, COUNT(pieces), 10), NEW_YORK);

        if (cron)
            assert_true(cron_next(cron, now) > now && *cron_words(cron));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(clocks_change),
        TEST(zones_agree_with_the_c_library),
        TEST(an_old_name_needs_no_file),
        TEST(the_latest_firing_is_the_one_that_stepping_finds),
        TEST(words),
        TEST(refusals_name_the_fault),
        TEST(any_text_is_refused_or_moves_forward),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
