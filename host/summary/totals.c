// The sampler's health and the predictive densities.
#include "kernels/reduce/totals.h"

#include <math.h>

#include "host/summary/reduce.h"

// Leaves *values as it is if the fit has no such statistic.
static kc_status find_statistic(const kc_fit *fit, const char *name, Arena *arena,
                                const double **values, kc_error *error) {
    const Variable *statistic = fit_statistic(fit, name);
    return statistic ? fit_window(fit, statistic->first_column, 1, arena, values, error) : KC_OK;
}

static Grid totals_grid(int64_t length) {
    return reduce_grid(divide_up(length, TOTALS_CHUNK), MIN(length, TOTALS_CHUNK));
}

kc_status reduce_sampler(const kc_fit *fit, kc_summary *summary, kc_error *error) {
    g_autoptr(Arena) scratch = arena_new();
    Device *device = fit->device;
    const Grid grid = totals_grid(fit_length(fit));
    SamplerArgs args = {
        .length = fit_length(fit),
        .draws = fit->run.draws,
        .max_depth = fit->run.max_depth,
        .totals = DEVICE_NEW(device, scratch, SamplerTotals, grid.blocks),
    };
    TRY(find_statistic(fit, "diverging", scratch, &args.diverging, error));
    TRY(find_statistic(fit, "energy", scratch, &args.energy, error));
    if (fit->run.max_depth > 0)
        TRY(find_statistic(fit, "tree_depth", scratch, &args.tree_depth, error));
    device_launch(device, device_kernel(device, TOTALS, "reduce_sampler_totals"), grid, &args);
    SamplerTotals *totals = ARENA_NEW(scratch, SamplerTotals, grid.blocks);
    TRY(device_download(device, totals, args.totals, grid.blocks * sizeof *totals, error));

    double steps = 0, sum = 0, squares = 0;
    for (int64_t i = 0; i < grid.blocks; i++) {
        summary->divergences += (int64_t)totals[i].divergences;
        summary->max_depth_hits += (int64_t)totals[i].max_depth_hits;
        steps += totals[i].energy_steps;
        sum += totals[i].energy_sum;
        squares += totals[i].energy_squares;
    }
    // Betancourt (2016), but over the variance of all chains together: a short chain's own
    // variance is too small just when its energy moves slowly, which would hide the fault.
    const double length = (double)args.length;
    const double variance = (squares - sum * sum / length) / (length - 1);
    summary->ebfmi = args.energy ? steps / (length - fit->run.chains) / variance : NAN;
    return KC_OK;
}

static kc_status reduce_likelihood(const kc_fit *fit, const Variable *variable, Arena *arena,
                                   kc_predictive *predictive, kc_error *error) {
    g_autoptr(Arena) scratch = arena_new();
    Device *device = fit->device;
    const int64_t count = variable->columns, length = fit_length(fit);
    double *sums = DEVICE_NEW(device, scratch, double, length);
    double *means = DEVICE_NEW(device, scratch, double, count + 1); // The joint density is last.
    TRY(device_finish(device, error));

    Kernel *log_mean = device_kernel(device, TOTALS, "reduce_log_mean_exp");
    device_zero(device, sums, length * sizeof(double));
    for (int64_t done = 0, width; done < count; done += width) {
        g_autoptr(Arena) window = arena_new();
        const double *columns = NULL;
        width = MIN(fit_window_columns(fit), count - done);
        TRY(fit_window(fit, variable->first_column + done, width, window, &columns, error));
        device_launch(device, log_mean, reduce_grid(width, length),
                      &(LikelihoodArgs){columns, width, length, means + done});
        device_launch(device, device_kernel(device, TOTALS, "reduce_row_sums"),
                      (Grid){divide_up(length, ROW_SUMS_CHUNK), ROW_SUMS_CHUNK},
                      &(LikelihoodArgs){columns, width, length, sums});
        TRY(device_finish(device, error));
    }
    device_launch(device, log_mean, reduce_grid(1, length),
                  &(LikelihoodArgs){sums, 1, length, means + count});
    double *densities = ARENA_NEW(arena, double, count + 1);
    TRY(device_download(device, densities, means, (count + 1) * sizeof(double), error));

    *predictive = (kc_predictive){.name = arena_printf(arena, "%s", variable->info.name),
                                  .joint = densities[count],
                                  .count = count,
                                  .pointwise = densities};
    for (int64_t i = 0; i < count; i++)
        predictive->pointwise_sum += densities[i];
    return KC_OK;
}

kc_status reduce_likelihoods(const kc_fit *fit, Arena *arena, kc_summary *summary,
                             kc_error *error) {
    kc_predictive *predictives = ARENA_NEW(arena, kc_predictive, fit->variables->len);
    summary->predictives = predictives;
    for (guint i = 0; i < fit->variables->len; i++)
        if (variable_is_log_likelihood(fit->variables->pdata[i]))
            TRY(reduce_likelihood(fit, fit->variables->pdata[i], arena,
                                  &predictives[summary->predictive_count++], error));
    return KC_OK;
}
