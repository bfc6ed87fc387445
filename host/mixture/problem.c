#include "host/mixture/problem.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "host/base/order.h"
#include "host/gibbs/run.h"

enum {
    MAX_POINTS = 100000000,
    MAX_TRUNCATION = 1000,
    MAX_PAIR_MOVES = 100000,
    MAX_GRID_POINTS = 100000,
    GRID_POINTS = 101,
};

// Squares of values, and precisions, must stay well within a double's range.
static const double LARGEST = 1e100;

kc_mixture_options kc_mixture_defaults(void) {
    return (kc_mixture_options){
        .chains = kc_chain_defaults(),
        .sweeps = KC_AUTOMATIC,
        .pair_moves = KC_AUTOMATIC,
        .truncation = KC_AUTOMATIC,
        .alpha = 1,
        .amu = {NAN, NAN},
        .bmu = {0.5, 50},
        .bprec = {1, NAN},
        .tau_shape = 2,
        .resolution = NAN,
        .grid = {NAN, NAN, KC_AUTOMATIC},
    };
}

kc_mixture_options kc_mixture_galaxy(void) {
    kc_mixture_options options = kc_mixture_defaults();
    options.truncation = 20;
    options.amu = (kc_normal){0, 0.001};
    options.bprec = (kc_gamma){2, 1};
    options.grid = (kc_grid){8, 35, 271};
    return options;
}

// --- The data.

static kc_status take_points(const double *values, int64_t count, Arena *arena,
                             MixtureProblem *problem, kc_error *error) {
    if (count > MAX_POINTS)
        return FAIL(error, KC_BAD_INPUT, "a mixture takes at most %d values", MAX_POINTS);
    problem->points = ARENA_NEW(arena, double, MAX(count, 1));
    for (int64_t i = 0; i < count; i++) {
        if (fabs(values[i]) > LARGEST)
            return FAIL(error, KC_BAD_INPUT, "value %" PRId64 " is %g, which is too large", i + 1,
                        values[i]);
        if (isnan(values[i]))
            problem->missing++;
        else
            problem->points[problem->count++] = values[i];
    }
    if (problem->count == 0)
        return FAIL(error, KC_BAD_INPUT, "there are no values, or all are missing");
    qsort(problem->points, problem->count, sizeof(double), compare_doubles);
    return KC_OK;
}

// The centre is the median, which an outlier cannot drag away from the digits that matter.
static double measure_points(MixtureProblem *problem) {
    const double *points = problem->points;
    double mean = 0, variance = 0;
    problem->centre = points[problem->count / 2];
    for (int i = 0; i < problem->count; i++)
        mean += (points[i] - problem->centre) / problem->count;
    for (int i = 0; i < problem->count; i++)
        variance += pow(points[i] - problem->centre - mean, 2) / problem->count;
    return sqrt(variance);
}

// Where values are tied, the resolution is the least gap between distinct ones; else it is 0.
// Values that differ only in their last bits, as 0.1 + 0.2 and 0.3 do, are tied.
static void infer_resolution(MixtureProblem *problem) {
    const double *points = problem->points;
    double least = INFINITY;
    for (int i = 1, tied = 1; i < problem->count; i++) {
        const double gap = points[i] - points[i - 1];
        if (gap <= 1e-15 * fabs(points[i])) {
            tied++;
            problem->most_tied = MAX(problem->most_tied, tied);
        } else {
            tied = 1;
            least = fmin(least, gap);
        }
    }
    problem->options.resolution = problem->most_tied > 0 ? least : 0;
}

// --- The options.

static double given_or(double value, double otherwise) { return isnan(value) ? otherwise : value; }

static kc_status follow_data(MixtureProblem *problem, kc_error *error) {
    kc_mixture_options *options = &problem->options;
    const double sd = measure_points(problem);
    const bool has_scale = sd > 1 / LARGEST;
    if (!has_scale && isnan(options->amu.precision + options->bprec.rate))
        return FAIL(error, KC_BAD_INPUT,
                    "%s, so the default priors have no scale to follow; give --amu-prior and "
                    "--bprec-prior",
                    problem->count == 1 ? "there is only one value" : "all values are the same");
    problem->scale = has_scale ? sd : 1 / sqrt(options->bprec.rate);
    options->amu.mean = given_or(options->amu.mean, problem->centre);
    options->amu.precision = given_or(options->amu.precision, 1 / (4 * sd * sd));
    options->bprec.rate = given_or(options->bprec.rate, 2 / (sd * sd));

    if (isnan(options->resolution)) {
        infer_resolution(problem);
        if (isinf(options->resolution))
            return FAIL(error, KC_BAD_INPUT,
                        "all values are the same, so a cluster could be infinitely narrow; give "
                        "--resolution, the step to which they were rounded");
    } else {
        TRY(check_positive("the resolution", options->resolution, error));
    }

    const double least = problem->points[0], most = problem->points[problem->count - 1];
    const double margin = has_scale ? 0.1 * (most - least) : 5 * problem->scale;
    options->grid.from = given_or(options->grid.from, least - margin);
    options->grid.to = given_or(options->grid.to, most + margin);
    return KC_OK;
}

static kc_status check_priors(const kc_mixture_options *options, kc_error *error) {
    if (options->alpha_prior.shape != 0 || options->alpha_prior.rate != 0)
        TRY(check_gamma_prior("alpha", options->alpha_prior, error));
    TRY(check_positive("alpha", options->alpha, error));
    TRY(check_gamma_prior("bmu", options->bmu, error));
    TRY(check_gamma_prior("bprec", options->bprec, error));
    TRY(check_positive("the shape of tau", options->tau_shape, error));
    TRY(check_positive("the precision of amu", options->amu.precision, error));
    if (fabs(options->amu.mean) > LARGEST)
        return FAIL(error, KC_BAD_OPTION, "the mean of amu is too large");
    if (!(options->grid.from < options->grid.to) || isinf(options->grid.to - options->grid.from))
        return FAIL(error, KC_BAD_OPTION, "the grid must run upwards, not from %g to %g",
                    options->grid.from, options->grid.to);
    return KC_OK;
}

static kc_status settle_count(const char *name, int *count, double automatic, int least, int most,
                              kc_error *error) {
    if (*count == KC_AUTOMATIC)
        *count = (int)CLAMP(ceil(automatic), least, most);
    if (*count < least || *count > most)
        return FAIL(error, KC_BAD_OPTION, "%s must be from %d to %d, not %d", name, least, most,
                    *count);
    return KC_OK;
}

// The prior, even with a large alpha, expects a hundredth of a point in the last six components.
static double enough_components(const kc_mixture_options *options, int points) {
    const kc_gamma prior = options->alpha_prior;
    const double alpha =
        prior.shape > 0 ? (prior.shape + 2 * sqrt(prior.shape)) / prior.rate : options->alpha;
    return CLAMP(6 + log(100.0 * points) / log1p(1 / alpha), 20, 200);
}

// The more points, the more a sweep costs and the less its Gibbs draws move K: so more of the work
// goes to pair moves, and fewer sweeps separate the draws.
static kc_status settle_counts(MixtureProblem *problem, kc_error *error) {
    kc_mixture_options *options = &problem->options;
    const double size = cbrt(problem->count);
    problem->sketch_bins = (int)ceil(3 * size);
    // Longer runs share more work, but their bounds are looser.
    const int root = 1 << (g_bit_storage((gulong)sqrt(problem->count)) - 1);
    problem->run_points = root < 32 ? 1 : MIN(root / 2, SLICE_POINTS);
    TRY(settle_count("the truncation", &options->truncation,
                     enough_components(options, problem->count), 2, MAX_TRUNCATION, error));
    TRY(settle_count("pair moves", &options->pair_moves, options->truncation * size / 4, 0,
                     MAX_PAIR_MOVES, error));
    TRY(settle_count("sweeps", &options->sweeps, 30 / size, 1, G_MAXINT, error));
    TRY(settle_count("the grid's points", &options->grid.points, GRID_POINTS, 2, MAX_GRID_POINTS,
                     error));
    if (options->truncation < 3) // The last component takes no part in a pair.
        options->pair_moves = 0;
    return KC_OK;
}

static void standardise(MixtureProblem *problem) {
    const kc_mixture_options *options = &problem->options;
    const double scale = problem->scale;
    const kc_gamma alpha = options->alpha_prior;
    for (int i = 0; i < problem->count; i++)
        problem->points[i] = (problem->points[i] - problem->centre) / scale;
    problem->prior = (MixturePrior){
        .alpha = alpha.shape > 0 ? alpha.shape / alpha.rate : options->alpha,
        .alpha_prior = {alpha.shape, alpha.rate},
        .bmu = {options->bmu.shape, options->bmu.rate},
        .bprec = {options->bprec.shape, options->bprec.rate * scale * scale},
        .amu_mean = (options->amu.mean - problem->centre) / scale,
        .amu_precision = options->amu.precision * scale * scale,
        .tau_shape = options->tau_shape,
        .rounding = pow(options->resolution / scale, 2) / 12,
    };
}

kc_status mixture_pose(const double *values, int64_t count, const kc_mixture_options *options,
                       Arena *arena, MixtureProblem *problem, kc_error *error) {
    *problem = (MixtureProblem){.options = *options, .values = values};
    TRY(take_points(values, count, arena, problem, error));
    TRY(follow_data(problem, error));
    TRY(check_priors(&problem->options, error));
    TRY(settle_counts(problem, error));
    standardise(problem);
    return KC_OK;
}
