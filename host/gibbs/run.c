#include "host/gibbs/run.h"

#include <math.h>

#include "host/base/clock.h"
#include "host/summary/reduce.h"

kc_status check_positive(const char *name, double value, kc_error *error) {
    if (!(value > 0 && isfinite(value)))
        return FAIL(error, KC_BAD_OPTION, "%s must be positive, not %g", name, value);
    return KC_OK;
}

kc_status check_gamma_prior(const char *name, kc_gamma prior, kc_error *error) {
    if (!(prior.shape > 0 && prior.rate > 0 && isfinite(prior.shape + prior.rate)))
        return FAIL(error, KC_BAD_OPTION,
                    "the prior of %s needs a positive shape and rate, not %g and %g", name,
                    prior.shape, prior.rate);
    return KC_OK;
}

kc_status gibbs_schedule(Run *run, int sweeps, Schedule *schedule, kc_error *error) {
    const kc_run *record = &run->fit->run;
    if ((record->warmup + (double)run->goal * record->thin) * sweeps > G_MAXINT)
        return FAIL(error, KC_BAD_OPTION, "a chain cannot make more than %d sweeps", G_MAXINT);
    TRY(run_allocate(run, error));
    *schedule = (Schedule){
        .seed = record->seed,
        .chains = record->chains,
        .superchain_size = record->superchain_size,
        .warmup = record->warmup * sweeps,
        .thin = record->thin * sweeps,
        .values = run->fit->values,
        .capacity = run->fit->capacity,
        .places = run->places,
    };
    return KC_OK;
}

typedef struct {
    Sweeper sweeper;
    int done; // Sweeps.
} Course;

static void list_state(void *context, SamplerState *state) {
    Course *course = context;
    state_count(state, &course->done, G_MAXINT);
    course->sweeper.list_state(course->sweeper.sampler, state);
}

// Chains move in step, so every launch ends in a state that a checkpoint can hold.
static kc_status launch_once(Run *run, Course *course, Pacer *pacer, kc_error *error) {
    Schedule *schedule = course->sweeper.schedule;
    kc_run *record = &run->fit->run;
    const int warmup = schedule->warmup, thin = schedule->thin;
    const bool is_warm = course->done >= warmup;
    const int end = warmup + (is_warm ? (record->draws + run_room(run)) * thin : 0);
    const int most = pacer_begin(pacer), count = MIN(most, end - course->done);
    schedule->first_held = run->fit->first_held;
    course->sweeper.launch(course->sweeper.sampler, course->done, count);
    course->done += count;
    const double done = is_warm ? (double)(course->done - warmup) / thin / run->goal
                                : (double)course->done / warmup;
    const kc_status status = pacer_end(pacer, count, is_warm ? "sampling" : "warm-up", done, error);
    *(is_warm ? &record->seconds.sampling : &record->seconds.warmup) +=
        clock_seconds() - pacer->launched_at;
    if (status == KC_OK || status == KC_INTERRUPTED)
        TRY(run_advance(run, MAX(course->done - warmup, 0) / thin - record->draws, error));
    return status;
}

kc_status gibbs_iterate(Run *run, Sweeper sweeper, const kc_progress *progress, kc_error *error) {
    Course *course = ARENA_NEW(run->arena, Course, 1);
    course->sweeper = sweeper;
    TRY(run_attach(run, list_state, course, error));
    reduce_prepare(run->fit->device);
    Pacer pacer = pacer_new(run->fit->device, progress);
    while (run->fit->run.draws < run->goal)
        TRY(launch_once(run, course, &pacer, error));
    return KC_OK;
}
