#include "host/dlm/problem.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_TIMES = 10000000 };

// Keeps variances, and a vague start's, well within the kernels' limits.
static const double LARGEST = 1e50;

static kc_status study_series(const double *y, int length, SeriesFacts *facts, kc_error *error) {
    double latest = NAN, squares = 0;
    for (int t = 0; t < length; t++) {
        if (isnan(y[t]))
            continue;
        if (fabs(y[t]) > LARGEST)
            return FAIL(error, KC_BAD_INPUT, "%s is %g at time %d, which is too large", facts->name,
                        y[t], t + 1);
        if (facts->observed++ == 0)
            facts->first = y[t];
        else
            squares += (y[t] - latest) * (y[t] - latest);
        latest = y[t];
    }
    if (facts->observed == 0)
        return FAIL(error, KC_BAD_INPUT, "%s has no values: all are missing", facts->name);
    facts->scale = squares > 1 / (LARGEST * LARGEST) ? squares / (facts->observed - 1) : 0;
    return KC_OK;
}

static bool is_any_observed(const kc_columns *series, int64_t t) {
    for (int64_t s = 0; s < series->count; s++)
        if (!isnan(series->values[s * series->rows + t]))
            return true;
    return false;
}

// Sets a state's element of F at every time. It may be missing where every series is.
static kc_status fill_design(DlmProblem *problem, int i, int times, kc_error *error) {
    const System *system = problem->system;
    const State *state = &system->states[i];
    const char *name = i < system->first_given ? system->parts.part[state->part].name : "F";
    if (state->design_stride > 0 && state->design_times < times)
        return FAIL(error, KC_BAD_INPUT,
                    "%s has %" PRId64 " rows, but %d are needed for the data and the horizon", name,
                    state->design_times, times);
    for (int64_t t = 0; t < times; t++) {
        const double value =
            state->design ? state->design[t * state->design_stride] : state->weight;
        if (isnan(value) && t < problem->length && !is_any_observed(problem->series, t))
            continue;
        if (!(fabs(value) <= LARGEST))
            return FAIL(error, KC_BAD_INPUT, "%s is %s at time %" PRId64 ", where it is needed",
                        name, isnan(value) ? "missing" : "too large", t + 1);
        problem->design[t * system->count + i] = value;
    }
    return KC_OK;
}

static kc_status make_design(DlmProblem *problem, Arena *arena, kc_error *error) {
    const System *system = problem->system;
    for (int i = 0; i < system->count; i++)
        problem->design_varies |= system->states[i].design_stride > 0;
    const int times = problem->design_varies ? problem->length + problem->horizon : 1;
    problem->design = arena_try_allocate(arena, times, system->count * sizeof(double));
    if (!problem->design)
        return FAIL(error, KC_FAILED, "out of memory for F at %d times", times);
    for (int i = 0; i < system->count; i++)
        TRY(fill_design(problem, i, times, error));
    return KC_OK;
}

static void number_variances(DlmProblem *problem) {
    const System *system = problem->system;
    int of_part[MAX_STATES] = {0};
    problem->variances = 1;
    for (int part = 0; part < system->parts.count; part++)
        if (!system->parts.part[part].is_static)
            of_part[part] = problem->variances++;
    for (int i = 0; i < system->count; i++)
        problem->variance_of[i] = system->states[i].is_noisy ? of_part[system->states[i].part] : 0;
}

kc_status dlm_pose(const kc_dlm_model *model, const kc_columns *series, int horizon, Arena *arena,
                   DlmProblem *problem, kc_error *error) {
    if (series->count < 1 || series->rows < 1 || series->rows > MAX_TIMES)
        return FAIL(error, KC_BAD_INPUT, "there must be a series of 1 to %d times", MAX_TIMES);
    if (!series->values ||
        (model->regressors && model->regressors->rows > 0 && !model->regressors->values))
        return FAIL(error, KC_BAD_OPTION, "the values of the series or the regressors are NULL");
    if (horizon < 0 || horizon > MAX_TIMES)
        return FAIL(error, KC_BAD_OPTION, "the horizon must be from 0 to %d", MAX_TIMES);
    if (!(model->initial_variance >= 0 && model->initial_variance <= LARGEST * LARGEST &&
          fabs(model->initial_mean) <= LARGEST))
        return FAIL(error, KC_BAD_OPTION, "the states cannot start with mean %g and variance %g",
                    model->initial_mean, model->initial_variance);
    *problem = (DlmProblem){.series = series,
                            .system = ARENA_NEW(arena, System, 1),
                            .length = (int)series->rows,
                            .horizon = horizon,
                            .facts = ARENA_NEW(arena, SeriesFacts, series->count)};
    TRY(system_assemble(model, problem->system, error));
    for (int s = 0; s < series->count; s++) {
        SeriesFacts *facts = &problem->facts[s];
        facts->name = series->names ? series->names[s] : arena_printf(arena, "series %d", s + 1);
        TRY(study_series(series->values + s * series->rows, problem->length, facts, error));
    }
    number_variances(problem);
    return make_design(problem, arena, error);
}

Estimate dlm_design_moments(const DlmProblem *problem, int state) {
    const int64_t times = problem->design_varies ? problem->length : 1;
    const int64_t stride = problem->system->count;
    const double *design = problem->design + state;
    double shift = 0, variance = 0;
    for (int64_t t = 0; t < times; t++)
        shift += (design[t * stride] - design[0]) / (double)times;
    for (int64_t t = 0; t < times; t++)
        variance += pow(design[t * stride] - design[0] - shift, 2) / (double)times;
    return (Estimate){design[0] + shift, variance};
}

double dlm_filter_seconds(const DlmProblem *problem) {
    const double states = problem->system->count;
    return 1e-9 * problem->length * (5 + states * states);
}
