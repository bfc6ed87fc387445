// Runs the Kalman filter and smoother (kernels/dlm/smooth.c) at given variances.
#include <math.h>

#include "host/dlm/launch.h"

G_STATIC_ASSERT(sizeof(Estimate) == sizeof(kc_estimate));

typedef struct {
    kc_kalman kalman;
    Arena *arena;
} OwnedKalman;

static kc_status check_variances(const DlmProblem *problem, const kc_kalman_options *options,
                                 double *total, kc_error *error) {
    if (options->variance_count != problem->variances)
        return FAIL(error, KC_BAD_OPTION,
                    "the model takes %d variances (V, then one for each part that is not static), "
                    "not %d",
                    problem->variances, options->variance_count);
    for (int v = 0; v < problem->variances; v++) {
        if (!(options->variances[v] >= 0 && options->variances[v] < 1e120))
            return FAIL(error, KC_BAD_OPTION, "%g cannot be a variance", options->variances[v]);
        *total += options->variances[v];
    }
    return KC_OK;
}

static kc_status check_results(const DlmProblem *problem, const kc_kalman *kalman,
                               kc_error *error) {
    for (int s = 0; s < problem->series->count; s++)
        for (int t = 0; t < kalman->times; t++) {
            const kc_estimate y = kalman->predicted[s * kalman->times + t];
            const bool is_certain = y.variance < 1e-280;
            if (is_certain || !isfinite(y.mean + y.variance))
                return FAIL(error, KC_BAD_INPUT, "the model gives %s %s at time %d",
                            problem->facts[s].name,
                            is_certain ? "no variance at all" : "an infinite variance", t + 1);
        }
    return KC_OK;
}

static kc_status run_smoother(const DlmProblem *problem, const kc_kalman_options *options,
                              Arena *kept, kc_kalman *kalman, kc_error *error) {
    double total = 0;
    TRY(check_variances(problem, options, &total, error));
    const size_t series = problem->series->count, times = problem->length + problem->horizon;
    g_autoptr(Device) device = NULL;
    TRY(device_open(options->device, 20 * dlm_filter_seconds(problem) * (double)series, &device,
                    error));
    g_autoptr(Arena) arena = arena_new();
    DlmLauncher launcher = {device, "kernels/dlm/smooth.c", .tiles = (int64_t)series};
    const size_t rows = series * times, cells = rows * problem->system->parts.count;
    DlmSmoothArgs args = {
        .variances =
            device_clone(device, arena, options->variances, problem->variances, sizeof(double)),
        .log_likelihoods = DEVICE_NEW(device, arena, double, series),
        .predicted = DEVICE_NEW(device, arena, Estimate, rows + 2 * cells),
    };
    TRY(dlm_upload(problem, total, &launcher, arena, &args.model, error));
    args.filtered = args.predicted + rows;
    args.smoothed = args.filtered + cells;
    TRY(dlm_compile(problem, &launcher, error));
    dlm_launch(&launcher, dlm_kernel(&launcher, "dlm_smooth"), &args.model);

    double *log_likelihoods = ARENA_NEW(kept, double, series);
    kc_estimate *all = arena_try_allocate(kept, rows + 2 * cells, sizeof *all);
    if (!all)
        return FAIL(error, KC_FAILED, "out of memory for the smoother's results");
    TRY(device_download(device, log_likelihoods, args.log_likelihoods, series * sizeof(double),
                        error));
    TRY(device_download(device, all, args.predicted, (rows + 2 * cells) * sizeof *all, error));
    *kalman = (kc_kalman){(int64_t)times, log_likelihoods, all, all + rows, all + rows + cells};
    return check_results(problem, kalman, error);
}

kc_status kc_dlm_smooth(const kc_dlm_model *model, const kc_columns *series,
                        const kc_kalman_options *options, kc_kalman **kalman, kc_error *error) {
    REQUIRE(error, model, series, options, kalman);
    if (!options->variances)
        return FAIL(error, KC_BAD_OPTION, "the filter needs its variances");
    g_autoptr(Arena) arena = arena_new();
    DlmProblem problem;
    TRY(dlm_pose(model, series, options->horizon, arena, &problem, error));
    OwnedKalman *owned = ARENA_NEW(arena, OwnedKalman, 1);
    TRY(run_smoother(&problem, options, arena, &owned->kalman, error));
    owned->arena = g_steal_pointer(&arena);
    *kalman = &owned->kalman;
    return KC_OK;
}

void kc_kalman_free(kc_kalman *kalman) {
    if (kalman)
        arena_free(((OwnedKalman *)kalman)->arena);
}
