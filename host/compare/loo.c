// Runs kernels/reduce/loo.c over a fit's log likelihoods, and totals its terms.
#include "kernels/reduce/loo.h"

#include <inttypes.h>

#include "host/base/memory.h"
#include "host/compare/estimate.h"
#include "host/compare/warnings.h"
#include "host/summary/judged.h"
#include "host/summary/reduce.h"

#define LOO "kernels/reduce/loo.c"

typedef struct {
    kc_loo loo;
    Arena *arena; // Owns it all.
} OwnedLoo;

static kc_status find_likelihood(const kc_fit *fit, const char *name, const Variable **found,
                                 kc_error *error) {
    *found = fit_variable(fit, name ? name : "log_lik");
    if (*found && (*found)->columns > 0)
        return KC_OK;
    if (name)
        return FAIL(error, KC_BAD_INPUT, "the fit has no draws of %s", name);
    g_autoptr(GString) names = g_string_new(NULL);
    int count = 0;
    for (guint i = 0; i < fit->variables->len; i++) {
        const Variable *variable = fit->variables->pdata[i];
        if (variable_is_log_likelihood(variable)) {
            *found = variable;
            g_string_append_printf(names, "%s%s", count++ ? ", " : "", variable->info.name);
        }
    }
    if (count == 0)
        return FAIL(error, KC_BAD_INPUT,
                    "the fit has no log_lik; give the model a generated quantity of that name, "
                    "with the log likelihood of each observation");
    if (count > 1)
        return FAIL(error, KC_BAD_INPUT,
                    "the fit has several log likelihoods (%s); choose one with --log-lik",
                    names->str);
    return KC_OK;
}

static kc_status reduce_terms(const kc_fit *fit, const Variable *variable,
                              const kc_progress *progress, LooTerms *terms, kc_error *error) {
    Device *device = fit->device;
    const int64_t length = fit_length(fit), count = variable->columns;
    device_prepare(device, LOO);
    g_autoptr(Arena) scratch = arena_new();
    LooArgs args = {.shape = split_shape(&fit->run), .room = round_up(length, 8)};
    args.work_size =
        MAX(series_work_size(&args.shape), round_up(LEAST_GRID + (int64_t)sqrt((double)length), 8));
    const size_t bytes = sizeof(double) * (2 * args.room + args.work_size);
    const int64_t batch = columns_per_batch(device_traits(device), length, bytes, count);
    args.twiddles = split_twiddles(device, scratch, &args.shape);
    args.scratch = device_allocate(device, scratch, batch, bytes);
    args.terms = DEVICE_NEW(device, scratch, LooTerms, batch);

    for (int64_t done = 0; done < count;) {
        g_autoptr(Arena) arena = arena_new();
        const int64_t end = MIN(done + fit_window_columns(fit), count);
        TRY(fit_window(fit, variable->first_column + done, end - done, arena, &args.columns,
                       error));
        while (done < end) {
            TRY(progress_report(progress, "cross-validation", (double)done / (double)count, error));
            const int64_t columns = MIN(batch, end - done);
            device_launch(device, device_kernel(device, LOO, "reduce_loo"),
                          reduce_grid(columns, length), &args);
            TRY(device_download(device, terms + done, args.terms, columns * sizeof *terms, error));
            args.columns += columns * length;
            done += columns;
        }
    }
    return KC_OK;
}

static kc_status check_terms(const kc_fit *fit, const Variable *variable, const LooTerms *terms,
                             Arena *arena, kc_error *error) {
    for (int64_t i = 0; i < variable->columns; i++) {
        const double fault = terms[i].fault;
        if (terms[i].fault_count > 0)
            return FAIL(
                error, KC_BAD_INPUT, "%s is not finite in %" PRId64 " of %" PRId64 " draws: %s",
                variable_element_name(variable, i, arena), terms[i].fault_count, fit_length(fit),
                isnan(fault) ? "it is NaN, as an element is that the model never assigns"
                : fault < 0  ? "it is -inf, so its probability has underflowed or the "
                               "posterior was not conditioned on it"
                             : "it is +inf, so its density is unbounded");
    }
    return KC_OK;
}

static kc_loo_point point_of(const LooTerms *terms) {
    return (kc_loo_point){.elpd_loo = terms->elpd_loo,
                          .p_loo = terms->lpd - terms->elpd_loo,
                          .mcse_elpd_loo = terms->mcse,
                          .pareto_k = terms->pareto_k,
                          .ess = terms->ess,
                          .r_eff = terms->r_eff,
                          .elpd_waic = terms->lpd - terms->variance,
                          .p_waic = terms->variance};
}

static kc_total sum_member(const kc_loo *loo, size_t offset) {
    g_autofree double *terms = g_new(double, loo->count);
    for (int64_t i = 0; i < loo->count; i++)
        terms[i] = G_STRUCT_MEMBER(double, &loo->points[i], offset);
    return estimate_sum(terms, loo->count);
}

static kc_total as_deviance(kc_total elpd) { return (kc_total){-2 * elpd.value, 2 * elpd.se}; }

static void total(kc_loo *loo) {
    loo->elpd_loo = sum_member(loo, offsetof(kc_loo_point, elpd_loo));
    loo->p_loo = sum_member(loo, offsetof(kc_loo_point, p_loo));
    loo->elpd_waic = sum_member(loo, offsetof(kc_loo_point, elpd_waic));
    loo->p_waic = sum_member(loo, offsetof(kc_loo_point, p_waic));
    loo->looic = as_deviance(loo->elpd_loo);
    loo->waic = as_deviance(loo->elpd_waic);

    loo->k_threshold = fmin(1 - 1 / log10((double)loo->draws), HIGHEST_RELIABLE_K);
    double variance = 0;
    for (const kc_loo_point *point = loo->points; point < loo->points + loo->count; point++) {
        loo->high_k_count += point->pareto_k > loo->k_threshold;
        loo->extreme_k_count += point->pareto_k > 1;
        variance += point->mcse_elpd_loo * point->mcse_elpd_loo;
    }
    loo->mcse_elpd_loo = loo->high_k_count > 0 ? NAN : sqrt(variance);
}

static const char *const *copy_labels(const kc_fit *fit, const kc_variable *info, Arena *arena) {
    if (info->rank == 0 || info->dims[0] != fit->labels->len)
        return NULL;
    const char **labels = ARENA_NEW(arena, const char *, fit->labels->len + 1);
    for (guint i = 0; i < fit->labels->len; i++)
        labels[i] = arena_printf(arena, "%s", (char *)fit->labels->pdata[i]);
    return labels;
}

static kc_status estimate(const kc_fit *fit, const kc_loo_options *options, Arena *arena,
                          kc_loo *loo, kc_error *error) {
    const Variable *variable = NULL;
    TRY(find_likelihood(fit, options->variable, &variable, error));
    if (fit_length(fit) < 2 || fit_length(fit) > INT32_MAX)
        return FAIL(error, KC_BAD_INPUT,
                    "cross-validation takes from 2 to %d draws, and the fit has %" PRId64,
                    INT32_MAX, fit_length(fit));
    const size_t term_bytes = sizeof(LooTerms) + sizeof(kc_loo_point) + NAME_BYTES;
    TRY(require_memory((double)variable->columns * (double)term_bytes, "cross-validation", error));
    g_autofree LooTerms *terms = g_new(LooTerms, variable->columns);
    TRY(reduce_terms(fit, variable, &options->progress, terms, error));
    TRY(check_terms(fit, variable, terms, arena, error));

    kc_loo_point *points = ARENA_NEW(arena, kc_loo_point, variable->columns);
    for (int64_t i = 0; i < variable->columns; i++)
        points[i] = point_of(&terms[i]);
    *loo = (kc_loo){variable->info, fit_length(fit), variable->columns, .points = points};
    loo->variable.name = arena_printf(arena, "%s", variable->info.name);
    loo->labels = copy_labels(fit, &variable->info, arena);
    total(loo);

    GPtrArray *warnings = arena_list(arena);
    for (guint i = 0; i < fit->warnings->len; i++)
        g_ptr_array_add(warnings, arena_printf(arena, "%s", (char *)fit->warnings->pdata[i]));
    loo_warn(loo, variable, arena, warnings);
    const char *verdict = NULL;
    TRY(find_failed_verdict(fit, &options->progress, arena, &verdict, error));
    if (verdict)
        g_ptr_array_add(warnings, arena_printf(arena, "These estimates are in doubt. %s", verdict));
    loo->warning_count = (int)warnings->len;
    loo->warnings = (const char *const *)warnings->pdata;
    return KC_OK;
}

kc_status kc_fit_loo(const kc_fit *fit, const kc_loo_options *options, kc_loo **loo,
                     kc_error *error) {
    REQUIRE(error, fit, loo);
    const kc_loo_options defaults = {0};
    g_autoptr(Arena) arena = arena_new();
    OwnedLoo *owned = ARENA_NEW(arena, OwnedLoo, 1);
    *loo = NULL;
    TRY(estimate(fit, options ? options : &defaults, arena, &owned->loo, error));
    owned->arena = g_steal_pointer(&arena);
    *loo = &owned->loo;
    return KC_OK;
}

void kc_loo_free(kc_loo *loo) {
    if (loo)
        arena_free(((OwnedLoo *)loo)->arena);
}
