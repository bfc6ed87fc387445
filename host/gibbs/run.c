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

kc_status gibbs_schedule(kc_fit *fit, int sweeps, Schedule *schedule, kc_error *error) {
    const kc_run *run = &fit->run;
    if ((run->warmup + (double)run->draws * run->thin) * sweeps > G_MAXINT)
        return FAIL(error, KC_BAD_OPTION, "a chain cannot make more than %d sweeps", G_MAXINT);
    TRY(fit_allocate(fit, error));
    *schedule = (Schedule){
        .seed = run->seed,
        .chains = run->chains,
        .superchain_size = run->superchain_size,
        .warmup = run->warmup * sweeps,
        .thin = run->thin * sweeps,
        .draws = run->draws,
        .values = fit->values,
    };
    return KC_OK;
}

int gibbs_tiles(const kc_fit *fit) {
    return (fit->run.chains - 1) / device_traits(fit->device)->info.lanes + 1;
}

void gibbs_launch(const kc_fit *fit, Kernel *kernel, int64_t blocks, const void *args) {
    const Grid grid = {blocks, device_traits(fit->device)->info.lanes};
    device_launch(fit->device, kernel, grid, args);
}

kc_status gibbs_iterate(kc_fit *fit, const Schedule *schedule, const kc_progress *progress,
                        LaunchIterations *launch, void *context, kc_error *error) {
    reduce_prepare(fit->device);
    kc_seconds *seconds = &fit->run.seconds;
    Pacer pacer = pacer_new(fit->device, progress);
    const int end = schedule->warmup + schedule->draws * schedule->thin;
    const double start = clock_seconds();
    TRY(pacer_iterate(&pacer, "warm-up", 0, schedule->warmup, launch, context, error));
    seconds->warmup = clock_seconds() - start;
    TRY(pacer_iterate(&pacer, "sampling", schedule->warmup, end, launch, context, error));
    seconds->sampling = clock_seconds() - start - seconds->warmup;
    return KC_OK;
}
