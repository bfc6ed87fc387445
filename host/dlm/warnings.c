#include "host/dlm/warnings.h"

#include <math.h>

static const double FAR = 5;           // Standard deviations.
static const double NEGLIGIBLE = 1e-6; // Of the data's scale.

// The mean and variance that the start alone gives y at time 1. A vague start's is infinite.
static Estimate predict_from_start(const DlmProblem *problem) {
    const System *system = problem->system;
    double weights[MAX_STATES] = {0}; // F' G
    for (int i = 0; i < system->modelled; i++)
        for (int j = 0; j < system->modelled; j++)
            weights[j] += problem->design[i] * system->transition[i][j];
    Estimate y = {0, 0};
    for (int i = 0; i < system->modelled; i++) {
        if (weights[i] != 0 && !system->states[i].has_start)
            return (Estimate){0, INFINITY};
        y.mean += weights[i] * system->m0[i];
        for (int j = 0; j < system->modelled; j++)
            y.variance += weights[i] * system->c0[i][j] * weights[j];
    }
    return y;
}

// A gamma of small shape is nearly flat in the log variance, down to its rate. So it is not as
// vague as it looks: a rate above the data's scale rules the data out, and one far below draws the
// mass to variances that are all but zero.
static bool is_off_scale(kc_gamma prior, double scale) {
    return prior.shape > 0 && prior.shape < 1 && scale > 0 &&
           (prior.rate > scale || prior.rate < NEGLIGIBLE * scale);
}

static bool warn_of_series(kc_fit *fit, const DlmProblem *problem, const kc_dlm_options *options,
                           Estimate expected, int series) {
    const SeriesFacts *facts = &problem->facts[series];
    const double first = problem->series->values[(int64_t)series * problem->length];
    if (facts->observed <= problem->system->modelled)
        fit_warn(fit,
                 "%s has no more values than the model has states, so its variances rest on the "
                 "priors.",
                 facts->name);
    else if (fabs(first - expected.mean) > FAR * sqrt(expected.variance + facts->scale))
        fit_warn(fit,
                 "%s starts at %g, far from the %g with sd %.3g that --initial or m0 and C0 imply, "
                 "which inflates its variances. The default start follows the data.",
                 facts->name, first, expected.mean, sqrt(expected.variance));
    else if (is_off_scale(options->observation_prior, facts->scale) ||
             is_off_scale(options->state_prior, facts->scale))
        fit_warn(fit,
                 "%s changes by about %.3g at a time, and in such units the given priors are not "
                 "vague. Rescale it to change by about 1, or take the default priors.",
                 facts->name, sqrt(facts->scale));
    else
        return false;
    return true;
}

void dlm_warn(kc_fit *fit, const DlmProblem *problem, const kc_dlm_options *options) {
    const Estimate expected = predict_from_start(problem);
    for (int s = 0; s < problem->series->count; s++)
        if (warn_of_series(fit, problem, options, expected, s))
            return;
}
