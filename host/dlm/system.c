#include "host/dlm/system.h"

#include <math.h>

#include "kernels/dlm/args.h"

enum { MAX_TREND = 6 };

kc_status system_check_room(const System *system, double states, kc_error *error) {
    if (system->count + states > MAX_STATES)
        return FAIL(error, KC_BAD_OPTION,
                    "the model has more than the %d states that are allowed; a long season takes "
                    "fewer with --harmonics",
                    MAX_STATES);
    return KC_OK;
}

void system_add_part(System *system, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const size_t room = sizeof system->parts.part[0].name;
    const char *end = NULL; // Of the whole characters that fit.
    g_utf8_validate_len(name, MIN(strlen(name), room - 1), &end);
    g_strlcpy(system->parts.part[system->parts.count++].name, name, end - name + 1);
}

int system_add_state(System *system, State state) {
    state.part = system->parts.count - 1;
    state.order = MAX(state.order, 1);
    state.has_start = system->c0[system->count][system->count] > 0;
    system->states[system->count] = state;
    return system->count++;
}

// Each state grows by the next, as in R's dlmModPoly.
static kc_status add_trend(System *system, int order, kc_error *error) {
    if (order < 0 || order > MAX_TREND)
        return FAIL(error, KC_BAD_OPTION, "the trend's order must be from 0 to %d", MAX_TREND);
    for (int i = 0; i < order; i++) {
        if (i < 2)
            system_add_part(system, "%s", i == 0 ? "level" : "slope");
        else
            system_add_part(system, "trend%d", i + 1);
        const State state = {.is_shown = true,
                             .is_noisy = true,
                             .is_level = i == 0,
                             .order = i + 1,
                             .weight = i == 0};
        system_add_state(system, state);
        system->transition[i][i] = 1;
        if (i > 0)
            system->transition[i - 1][i] = 1;
    }
    return KC_OK;
}

static const State SEASONAL = {.is_shown = true, .is_noisy = true, .weight = 1};

// The latest period - 1 effects, such that a whole period sums to the noise.
static kc_status add_effects(System *system, double period, kc_error *error) {
    if (period != floor(period))
        return FAIL(error, KC_BAD_OPTION, "a period of %g, not being whole, needs --harmonics",
                    period);
    TRY(system_check_room(system, period - 1, error));
    const int first = system->count;
    for (int lag = 0; lag < (int)period - 1; lag++) {
        const int i = system_add_state(system, lag == 0 ? SEASONAL : (State){0});
        system->transition[first][i] = -1;
        if (lag > 0)
            system->transition[i][i - 1] = 1;
    }
    return KC_OK;
}

// Pairs of states that rotate. At half the period one state is enough, which changes sign.
static kc_status add_harmonics(System *system, double period, int harmonics, kc_error *error) {
    if (harmonics < 0 || 2.0 * harmonics > period)
        return FAIL(error, KC_BAD_OPTION, "a period of %g has from 1 to %.0f harmonics", period,
                    floor(period / 2));
    TRY(system_check_room(system, fmin(2.0 * harmonics, ceil(period) - 1), error));
    for (int k = 1; k <= harmonics; k++) {
        const double angle = 2 * G_PI * k / period;
        const int i = system_add_state(system, SEASONAL);
        system->transition[i][i] = cos(angle);
        if (2 * k == period)
            break;
        system_add_state(system, (State){.is_noisy = true});
        system->transition[i][i + 1] = sin(angle);
        system->transition[i + 1][i] = -sin(angle);
        system->transition[i + 1][i + 1] = cos(angle);
    }
    return KC_OK;
}

static kc_status add_season(System *system, double period, int harmonics, kc_error *error) {
    if (period == 0 && harmonics == 0)
        return KC_OK;
    if (!(period >= 2 && isfinite(period)))
        return FAIL(error, KC_BAD_OPTION, "a season needs a period of 2 or more, not %g", period);
    system_add_part(system, "season");
    return harmonics ? add_harmonics(system, period, harmonics, error)
                     : add_effects(system, period, error);
}

static kc_status add_regressors(System *system, const kc_columns *regressors, kc_error *error) {
    TRY(system_check_room(system, regressors->count, error));
    for (int r = 0; r < regressors->count; r++) {
        if (regressors->names)
            system_add_part(system, "%s", regressors->names[r]);
        else
            system_add_part(system, "regressor%d", r + 1);
        const State coefficient = {.is_shown = true,
                                   .is_noisy = true,
                                   .design = regressors->values + r * regressors->rows,
                                   .design_stride = 1,
                                   .design_times = regressors->rows};
        const int i = system_add_state(system, coefficient);
        system->transition[i][i] = 1;
    }
    return KC_OK;
}

static kc_status make_static(kc_dlm_parts *parts, const char *name, kc_error *error) {
    g_autoptr(GString) names = g_string_new(NULL);
    bool is_found = false;
    for (int i = 0; i < parts->count; i++) {
        if (g_str_equal(parts->part[i].name, name))
            is_found = parts->part[i].is_static = true;
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", parts->part[i].name);
    }
    if (!is_found)
        return FAIL(error, KC_BAD_OPTION, "%s cannot be static: the model's parts are %s", name,
                    names->str);
    return KC_OK;
}

// The same for every state, until given matrices bring their own.
static void set_common_start(System *system, double mean, double variance) {
    for (int i = 0; i < MAX_STATES; i++) {
        system->m0[i] = mean;
        system->c0[i][i] = variance;
    }
}

kc_status system_assemble(const kc_dlm_model *model, System *system, kc_error *error) {
    *system = (System){0};
    if (model->initial_variance > 0)
        set_common_start(system, model->initial_mean, model->initial_variance);
    TRY(add_trend(system, model->trend == KC_AUTOMATIC ? !model->matrices : model->trend, error));
    TRY(add_season(system, model->period, model->harmonics, error));
    if (model->regressors)
        TRY(add_regressors(system, model->regressors, error));
    system->first_given = system->count;
    if (model->matrices)
        TRY(system_add_matrices(system, model->matrices, error));
    if (system->count == 0)
        return FAIL(error, KC_BAD_OPTION, "the model has no trend, season, regressor or matrices");
    system->modelled = system->count;
    if (system->count < PREBUILT_STATES) // A state that is always 0 costs less than compiling.
        system_add_state(system, (State){0});
    for (const char *const *name = model->statics; name && *name; name++)
        TRY(make_static(&system->parts, *name, error));
    return KC_OK;
}

kc_status kc_dlm_list_parts(const kc_dlm_model *model, kc_dlm_parts *parts, kc_error *error) {
    REQUIRE(error, model, parts);
    g_autofree System *system = g_new(System, 1);
    TRY(system_assemble(model, system, error));
    *parts = system->parts;
    return KC_OK;
}
