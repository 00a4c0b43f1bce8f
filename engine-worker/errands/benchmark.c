/* benchmark.c - gathers a benchmark's samples, one step at a time; see keeper/benchmarks.h.
 *
 * Step 0 warms up, and gives no sample. No step is sent twice, since its time would then mean
 * nothing: if one is lost, the benchmark fails. */
#include "engine-worker/errands/errand.h"
#include "lib/benchmarks.h"
#include "lib/clock.h"
#include "lib/errands.h"
#include "lib/loop.h"
#include "lib/text.h"

/* On a slow disk it ends with fewer samples. */
#define MOST_MS (10 * SECOND)
#define PATIENCE_MS (10 * SECOND)

struct sampling {
    int64_t step; /* the one awaited */
    int64_t began_at, sent_micros;
    int64_t micros[BENCHMARK_SAMPLES];
    struct timer *silence;
};

static void send_step(struct errand *errand)
{
    struct sampling *sampling = errand->state;

    timer_after(sampling->silence, PATIENCE_MS);
    sampling->sent_micros = clock_steady_micros();
    errand_step(errand, sampling->step, NULL);
}

static void end(struct errand *errand, json_t *outcome)
{
    struct sampling *sampling = errand->state;

    sampling->step = -1;
    timer_cancel(sampling->silence);
    errand_end(errand, outcome);
}

static void on_silence(void *errand)
{
    end(errand, errand_failure(FAULT_UNAVAILABLE,
                               "The keeper stopped answering, so no result was kept. See the "
                               "engine's log, and run the benchmark again."));
}

static void on_answer(struct errand *errand, const json_t *answer)
{
    struct sampling *sampling = errand->state;
    int64_t round_trip = clock_steady_micros() - sampling->sent_micros;
    int64_t step = sampling->step;

    if (step < 0 || json_int(answer, "step") != step)
        return;
    if (json_str(answer, "error")) {
        end(errand, errand_failure(FAULT_UNAVAILABLE, json_str(answer, "error")));
        return;
    }
    if (step > 0)
        sampling->micros[step - 1] =
            json_get(answer, "micros") ? json_int(answer, "micros") : round_trip;
    if (step == 0 || (step < BENCHMARK_SAMPLES && clock_steady() - sampling->began_at < MOST_MS)) {
        sampling->step++;
        send_step(errand);
        return;
    }

    json_t *micros = json_array();
    for (int64_t i = 0; i < step; i++)
        PUSH(micros, sampling->micros[i]);
    end(errand, OBJECT(KV("micros", micros)));
}

static void begin(struct errand *errand)
{
    struct sampling *sampling = errand->state;

    sampling->began_at = clock_steady();
    sampling->silence = timer_new(on_silence, errand);
    send_step(errand);
}

static void release(struct errand *errand)
{
    const struct sampling *sampling = errand->state;

    timer_free(sampling->silence);
}

const struct errand_kind benchmark_errand = {ERRAND_BENCHMARK, sizeof(struct sampling), begin,
                                             release, on_answer};
