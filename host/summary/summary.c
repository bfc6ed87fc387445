// The summary of a fit: which columns it lists, and their rows from the reducer's results.
#include <math.h>

#include "host/base/clock.h"
#include "host/base/memory.h"
#include "host/summary/verdict.h"

typedef struct {
    kc_summary summary;
    Arena *arena; // Owns it all.
} OwnedSummary;

static kc_status set_quantiles(kc_summary *summary, const kc_summary_options *options,
                               kc_error *error) {
    static const kc_summary_options defaults = {.quantile_count = 2, .quantiles = {0.05, 0.95}};
    if (options->quantile_count == 0)
        options = &defaults;
    if (options->quantile_count < 0 || options->quantile_count > KC_MAX_QUANTILES)
        return FAIL(error, KC_BAD_OPTION, "a summary takes up to %d quantiles, not %d",
                    KC_MAX_QUANTILES, options->quantile_count);
    summary->quantile_count = options->quantile_count;
    for (int q = 0; q < options->quantile_count; q++) {
        const double level = summary->quantiles[q] = options->quantiles[q];
        if (!(level >= 0 && level <= 1))
            return FAIL(error, KC_BAD_OPTION, "a quantile must lie between 0 and 1, not %g", level);
    }
    return KC_OK;
}

// Names a row for lp and for each element of the model's variables, and lists their columns.
static kc_summary_row *list_rows(const kc_fit *fit, Arena *arena, Reduction *reduction) {
    kc_summary_row *rows = ARENA_NEW(arena, kc_summary_row, fit->columns);
    const guint named = fit->labels->len;
    const char **labels = ARENA_NEW(arena, const char *, named);
    for (guint i = 0; i < named; i++)
        labels[i] = arena_printf(arena, "%s", (const char *)fit->labels->pdata[i]);

    const Variable *lp = fit_statistic(fit, "lp");
    if (lp) {
        rows[0].name = "lp__";
        reduction->column_of[0] = lp->first_column;
        reduction->is_judged[reduction->count++] = true;
    }
    for (guint v = 0; v < fit->variables->len; v++) {
        const Variable *variable = fit->variables->pdata[v];
        const kc_variable *info = &variable->info;
        if (info->role == KC_STATISTIC)
            continue;
        const bool is_labelled = named > 0 && info->rank > 0 && info->dims[0] == named;
        for (int64_t element = 0; element < variable->columns; element++) {
            const int64_t row = reduction->count++;
            rows[row].name = variable_element_name(variable, element, arena);
            rows[row].label = is_labelled ? labels[element % named] : NULL;
            reduction->column_of[row] = variable->first_column + element;
            reduction->is_judged[row] = info->is_judged;
        }
    }
    return rows;
}

static void fill_row(kc_summary_row *row, const Marginal *marginal, const Mixing *mixing,
                     const SplitShape *shape) {
    const Mixing *value = &mixing[SERIES_VALUE];
    const double variance = marginal->m2 * (double)shape->length / (double)(shape->length - 1);
    row->mean = marginal->mean;
    row->median = marginal->median;
    row->sd = sqrt(variance);
    row->mad = 1.4826 * marginal->median_deviation;
    for (int q = 0; q < KC_MAX_QUANTILES; q++)
        row->quantiles[q] = marginal->quantiles[LEVEL_USER + q];

    const double bulk = mixing[SERIES_BULK].rhat, folded = mixing[SERIES_FOLDED].rhat;
    const double low = mixing[SERIES_LOW].ess, high = mixing[SERIES_HIGH].ess;
    row->rhat = isunordered(bulk, folded) ? NAN : fmax(bulk, folded);
    row->nested_rhat =
        sqrt(1 + value->superchain_variance / (value->sibling_variance + value->within_variance));
    row->ess_bulk = mixing[SERIES_BULK].ess;
    row->ess_tail = isunordered(low, high) ? NAN : fmin(low, high);
    row->ess_chain_means = (double)shape->chains * variance / value->chain_variance;
    row->mcse_mean = sqrt(variance / value->ess);
    row->mcse_sd = sqrt((marginal->m4 - marginal->m2 * marginal->m2) /
                        (4 * marginal->m2 * mixing[SERIES_SQUARE].ess));

    row->is_constant = marginal->least == marginal->greatest;
    if (row->is_constant)
        row->sd = row->mad = 0;
}

static kc_status summarise(const kc_fit *fit, const kc_summary_options *options, Arena *arena,
                           kc_summary *summary, kc_error *error) {
    TRY(set_quantiles(summary, options, error));
    if (fit_length(fit) < 1 && fit->run.is_partial)
        return FAIL(error, KC_BAD_INPUT,
                    "the fit is partial: its run stopped before the first draw; continue that with "
                    "--resume");
    if (fit_length(fit) < 1)
        return FAIL(error, KC_BAD_INPUT, "the fit has no draws to summarise");
    if (fit_length(fit) > INT32_MAX)
        return FAIL(error, KC_BAD_INPUT,
                    "a summary takes up to %d draws of each variable; thin the chains", INT32_MAX);

    const size_t column_bytes =
        sizeof(kc_summary_row) + NAME_BYTES + sizeof(Marginal) + sizeof *(Reduction){0}.mixing;
    TRY(require_memory((double)fit->columns * (double)column_bytes +
                           (double)fit->labels->len * NAME_BYTES,
                       "the summary", error));
    g_autoptr(Arena) scratch = arena_new();
    Reduction reduction = {.column_of = ARENA_NEW(scratch, int64_t, fit->columns),
                           .is_judged = ARENA_NEW(scratch, bool, fit->columns)};
    kc_summary_row *rows = list_rows(fit, arena, &reduction);
    TRY(reduce_sampler(fit, summary, error));
    TRY(reduce_columns(fit, summary, &options->progress, scratch, &reduction, error));
    TRY(reduce_likelihoods(fit, arena, summary, error));
    for (int64_t i = 0; i < reduction.count; i++)
        fill_row(&rows[i], &reduction.marginals[i], reduction.mixing[i], &reduction.shape);
    summary->rows = rows;
    summary->row_count = reduction.count;
    judge(fit, &reduction, arena, summary);
    return KC_OK;
}

kc_status kc_fit_summarise(const kc_fit *fit, const kc_summary_options *options,
                           kc_summary **summary, kc_error *error) {
    REQUIRE(error, fit, summary);
    const double start = clock_seconds();
    const kc_summary_options defaults = {0};
    g_autoptr(Arena) arena = arena_new();
    OwnedSummary *owned = ARENA_NEW(arena, OwnedSummary, 1);
    kc_run *run = &owned->summary.run;
    *run = fit->run;
    *summary = NULL;
    TRY(summarise(fit, options ? options : &defaults, arena, &owned->summary, error));

    const double seconds = clock_seconds() - start;
    run->seconds.diagnostics += seconds;
    run->seconds.total += seconds;
    owned->arena = g_steal_pointer(&arena);
    *summary = &owned->summary;
    return KC_OK;
}

void kc_summary_free(kc_summary *summary) {
    if (summary)
        arena_free(((OwnedSummary *)summary)->arena);
}
