/* The name server here is this file's own getaddrinfo, so nothing is sent anywhere. */
#include <curl/curl.h>
#include <netdb.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>

#include "engine-worker/egress/egress.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "tests/unit/unit.h"

#define STALL_SECS 10

static sem_t may_answer;
static atomic_bool asked, answered;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
int getaddrinfo(UNUSED const char *name, UNUSED const char *service,
                UNUSED const struct addrinfo *hints, UNUSED struct addrinfo **found)
{
    asked = true;
    (void)sem_timedwait(&may_answer, &(struct timespec){time(NULL) + STALL_SECS});
    answered = true;
    return EAI_AGAIN;
}

static void stop_once_asked(UNUSED void *context)
{
    if (asked)
        loop_stop();
}

static void cancelling_does_not_wait_for_a_silent_name_server(UNUSED void **state)
{
    struct error err;
    struct timer *poll = timer_new(stop_once_asked, NULL);

#if LIBCURL_VERSION_NUM < 0x075700
    skip(); /* it cannot be told to leave a lookup behind */
#endif
    assert_int_equal(sem_init(&may_answer, 0, 0), 0);
    assert_true(egress_init(&err));

    struct egress *request = egress_start(&(struct egress_request){.url = "http://silent.test/",
                                                                   .guarded = true,
                                                                   .silence_ms = MINUTE},
                                          &err);
    assert_non_null(request);
    timer_every(poll, 1);
    loop_run();
    egress_cancel(request);
    assert_false(answered);

    assert_int_equal(sem_post(&may_answer), 0);
    timer_free(poll);
    egress_free();
    loop_free();
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(cancelling_does_not_wait_for_a_silent_name_server)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
