// The default prior is uniform on each standard deviation (Gelman, 2006), between limits that
// follow the data's scale. In the precision that is a gamma density of shape -1/2. The customary
// tiny positive shape is flat in the log instead, and piles mass on variances that are all but
// zero.
#include "host/dlm/priors.h"

#include <math.h>

#include "host/dlm/guide.h"
#include "host/gibbs/run.h"

static const double UNIFORM_SD_SHAPE = -0.5;

// In units of the data's scale. The floor matters only where the model fits the data exactly.
static const double FLOOR = 1e-12, CEILING = 1e6;

// For a series whose scale is 1.
typedef struct {
    double floor, start, ceiling;
} Reach;

// Noise that is summed k times over T values counts about T^(2k) times over.
static void find_reaches(const DlmProblem *problem, Reach *reaches) {
    reaches[0] = (Reach){FLOOR, 0.1, CEILING};
    for (int i = 0; i < problem->system->count; i++) {
        if (problem->variance_of[i] == 0)
            continue;
        const State *state = &problem->system->states[i];
        const Estimate x = dlm_design_moments(problem, i);
        const double square = x.mean * x.mean + x.variance;
        const double unit = state->design && square > 0 ? 1 / square : 1;
        reaches[problem->variance_of[i]] =
            (Reach){unit * FLOOR * pow(problem->length, -2 * state->order),
                    unit * pow(0.1, state->order), unit * CEILING};
    }
}

// With fewer values than this asks for, the posterior's mean would depend on the ceiling.
static kc_status check_informative(const DlmProblem *problem, const SeriesFacts *facts,
                                   kc_error *error) {
    const int needed = problem->system->modelled + problem->variances + 3;
    if (facts->observed < needed)
        return FAIL(error, KC_BAD_INPUT,
                    "%s has %d %s not missing, and this model needs %d under the default priors, "
                    "which are vague; give --obs-prior and --state-prior",
                    facts->name, facts->observed,
                    facts->observed == 1 ? "value that is" : "values that are", needed);
    if (facts->scale == 0)
        return FAIL(error, KC_BAD_INPUT,
                    "%s is constant, so the default priors have no scale to follow; give "
                    "--obs-prior and --state-prior",
                    facts->name);
    return KC_OK;
}

kc_status dlm_choose_priors(const DlmProblem *problem, const kc_dlm_options *options, Arena *arena,
                            DlmPriors *chosen, kc_error *error) {
    const kc_gamma of_y = options->observation_prior, of_states = options->state_prior;
    if (of_y.shape != 0)
        TRY(check_gamma_prior("1 / V", of_y, error));
    if (of_states.shape != 0)
        TRY(check_gamma_prior("1 / W", of_states, error));
    const int64_t count = problem->variances, series = problem->series->count;
    *chosen = (DlmPriors){arena_allocate(arena, series * count, sizeof(VariancePrior)),
                          arena_allocate(arena, series * GUIDE_SIZE(count), sizeof(double)),
                          of_y.shape != 0 ? of_y.rate / of_y.shape : 1};
    Reach reaches[MAX_STATES + 1] = {{0}};
    find_reaches(problem, reaches);
    for (int64_t s = 0; s < series; s++) {
        const SeriesFacts *facts = &problem->facts[s];
        double *guide = chosen->guides + s * GUIDE_SIZE(count);
        for (int v = 0; v < count; v++) {
            const kc_gamma given = v == 0 ? of_y : of_states;
            VariancePrior prior = {given.shape, given.rate, LOG_VARIANCE_LIMIT};
            if (given.shape == 0) {
                TRY(check_informative(problem, facts, error));
                prior =
                    (VariancePrior){UNIFORM_SD_SHAPE, reaches[v].floor * facts->scale,
                                    fmin(log(reaches[v].ceiling * facts->scale), prior.log_limit)};
            }
            chosen->priors[s * count + v] = prior;
            // As if the data were two errors of a plausible size, and clear of the limits.
            const double start = (prior.rate + reaches[v].start * facts->scale) / (prior.shape + 1);
            guide[AT_CENTRE * count + v] =
                exp(CLAMP(log(start), 3 - LOG_VARIANCE_LIMIT, prior.log_limit - 3) / 3);
        }
        guide_start(guide, (int)count);
    }
    return KC_OK;
}
