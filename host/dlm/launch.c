#include "host/dlm/launch.h"

#include <math.h>
#include <string.h>

#include "host/chains/task.h"

static const double VAGUENESS = 1e7;      // A vague start's variance, in units of the data's scale.
static const double SCRATCH_SHARE = 0.02; // Of the device's memory, if it can be helped.

// A regressor's coefficient is on the data's scale over the regressor's. The level has to make up
// for the coefficient times the regressor's mean. Sets each state's variance for a scale of 1.
static void vague_variances(const DlmProblem *problem, double *variances) {
    const System *system = problem->system;
    double of_level = 1;
    for (int i = system->modelled - 1; i >= 0; i--) {
        const Estimate x = dlm_design_moments(problem, i);
        const double spread = x.variance > 0 ? x.variance : x.mean * x.mean;
        variances[i] = VAGUENESS * (system->states[i].is_level ? of_level : 1);
        if (system->states[i].design && spread > 0) {
            variances[i] /= spread;
            of_level += x.mean * x.mean / spread;
        }
    }
}

// Factors the given C0 as U D U', from its last column back.
static kc_status factor_given(const System *system, double *factor, kc_error *error) {
    const double(*c0)[MAX_STATES] = system->c0;
    for (int j = system->modelled - 1; j >= 0; j--)
        for (int i = j; i >= 0; i--) {
            double rest = c0[i][j];
            for (int k = j + 1; k < system->modelled; k++)
                rest -= factor[FACTOR_AT(i, k)] * factor[FACTOR_AT(k, k)] * factor[FACTOR_AT(j, k)];
            const double pivot = factor[FACTOR_AT(j, j)], size = sqrt(fabs(c0[i][i] * c0[j][j]));
            if (i == j ? rest < -1e-8 * size : pivot == 0 && fabs(rest) > 1e-6 * size)
                return FAIL(error, KC_BAD_INPUT, "C0 is not positive semidefinite");
            if (i == j)
                factor[FACTOR_AT(j, j)] = rest > 1e-14 * size ? rest : 0;
            else if (pivot > 0)
                factor[FACTOR_AT(i, j)] = rest / pivot;
        }
    return KC_OK;
}

// Fills beliefs[series][belief], which start as zeros.
static kc_status initial_beliefs(const DlmProblem *problem, double spare_scale, double *beliefs,
                                 kc_error *error) {
    const System *system = problem->system;
    double vague[MAX_STATES] = {0};
    vague_variances(problem, vague);
    for (int64_t s = 0; s < problem->series->count; s++) {
        const SeriesFacts *facts = &problem->facts[s];
        double *mean = beliefs + s * BELIEF_SIZE(system->count), *factor = mean + system->count;
        // Without a level, other parts have to reach the data from zero.
        const double scale = (facts->scale > 0 ? facts->scale : spare_scale) +
                             (system->states[0].is_level ? 0 : facts->first * facts->first);
        TRY(factor_given(system, factor, error));
        for (int i = 0; i < system->modelled; i++) {
            const State *state = &system->states[i];
            mean[i] = state->is_level && !state->has_start ? facts->first : system->m0[i];
            if (!state->has_start)
                factor[FACTOR_AT(i, i)] = vague[i] * scale;
        }
    }
    return KC_OK;
}

static void upload_matrices(const DlmProblem *problem, Device *device, Arena *arena,
                            DlmArgs *args) {
    const System *system = problem->system;
    const size_t states = system->count, row = states * sizeof(double);
    double *transition = arena_allocate(arena, states, row);
    double *parts = arena_allocate(arena, system->parts.count, row);
    for (size_t i = 0; i < states; i++) {
        memcpy(transition + i * states, system->transition[i], row);
        parts[system->states[i].part * states + i] = system->states[i].is_shown;
    }
    const size_t times = problem->design_varies ? problem->length + problem->horizon : 1;
    args->design = device_clone(device, arena, problem->design, times, row);
    args->design_stride = problem->design_varies ? system->count : 0;
    args->transition = device_clone(device, arena, transition, states, row);
    args->variance_of = device_clone(device, arena, problem->variance_of, states, sizeof(int32_t));
    args->parts = device_clone(device, arena, parts, system->parts.count, row);
}

kc_status dlm_upload(const DlmProblem *problem, double spare_scale, DlmLauncher *launcher,
                     Arena *arena, DlmArgs *args, kc_error *error) {
    Device *device = launcher->device;
    const int64_t states = problem->system->count, belief = BELIEF_SIZE(states);
    const size_t series = problem->series->count;
    double *initial = arena_allocate(arena, series * belief, sizeof(double));
    TRY(initial_beliefs(problem, spare_scale, initial, error));
    *args = (DlmArgs){
        .length = problem->length,
        .horizon = problem->horizon,
        .y = device_clone(device, arena, problem->series->values, series * problem->length,
                          sizeof(double)),
        .initial = device_clone(device, arena, initial, series * belief, sizeof(double)),
        .variances = problem->variances,
        .part_count = problem->system->parts.count,
        .scratch_slots = SCRATCH_SLOTS(states, problem->length + problem->horizon),
    };
    upload_matrices(problem, device, arena, args);

    const kc_device_info *info = &device_traits(device)->info;
    const size_t tile_bytes = args->scratch_slots * info->lanes * sizeof(double);
    const int64_t fitting = (int64_t)(info->memory_bytes / tile_bytes);
    // A GPU's multiprocessor is busy only with several tiles.
    const int64_t busy = device_traits(device)->max_team > 1 ? 8 * info->processors : 0;
    const int64_t least = MAX(info->processors, MIN(busy, fitting / 8));
    const int64_t wanted = MAX((int64_t)(SCRATCH_SHARE * (double)fitting), least);
    launcher->tiles_at_once = CLAMP(MIN(wanted, fitting / 2), 1, launcher->tiles);
    args->scratch = device_allocate(device, arena, launcher->tiles_at_once, tile_bytes);
    return device_finish(device, error);
}

kc_status dlm_compile(const DlmProblem *problem, DlmLauncher *launcher, kc_error *error) {
    const int states = problem->system->count;
    const TileShape shape = {device_traits(launcher->device)->info.lanes, 1};
    if (states == PREBUILT_STATES)
        return KC_OK;
    g_autofree char *source =
        g_strdup_printf("#define STATES %d\n#include \"%s\"\n", states, launcher->path);
    return compile_watched(launcher->device, source, shape, launcher->progress, &launcher->program,
                           error);
}

Kernel *dlm_kernel(const DlmLauncher *launcher, const char *name) {
    return launcher->program ? program_kernel(launcher->program, name)
                             : device_kernel(launcher->device, launcher->path, name);
}

void dlm_launch(const DlmLauncher *launcher, Kernel *kernel, DlmArgs *args) {
    const int lanes = device_traits(launcher->device)->info.lanes;
    for (int64_t first = 0; first < launcher->tiles; first += launcher->tiles_at_once) {
        args->first_tile = launcher->first_tile + first;
        const Grid grid = {MIN(launcher->tiles_at_once, launcher->tiles - first), lanes};
        device_launch(launcher->device, kernel, grid, args);
    }
}
