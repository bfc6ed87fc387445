#include "host/cli/results.h"

#include <stdlib.h>

#include "host/base/order.h"
#include "host/cli/progress.h"
#include "host/cli/shared_options.h"
#include "host/cli/summary_output.h"

// Checked here as well as in the library, which would see them only after the run.
static kc_status read_quantiles(Cli *cli, const char *text, void *value, kc_error *error) {
    kc_summary_options *summary = value;
    Numbers levels = {0};
    TRY(read_numbers(cli, text, &levels, error));
    if (levels.count > KC_MAX_QUANTILES)
        return FAIL(error, KC_BAD_OPTION, "at most %d levels may be given", KC_MAX_QUANTILES);
    qsort(levels.values, levels.count, sizeof(double), compare_doubles);
    summary->quantile_count = 0;
    for (int i = 0; i < levels.count; i++) {
        const double level = levels.values[i];
        if (level < 0 || level > 1)
            return FAIL(error, KC_BAD_OPTION, "%g is not a level from 0 to 1, such as 0.95", level);
        if (i == 0 || level != levels.values[i - 1])
            summary->quantiles[summary->quantile_count++] = level;
    }
    return KC_OK;
}

void option_summary(Cli *cli, Results *results) {
    options_heading(cli, "Results");
    option_custom(cli, "quantiles", "P,...", read_quantiles, &results->summary,
                  "Levels of the quantiles (default: 0.05,0.95)");
    option_custom(cli, "variables", "NAME,...", read_variables, &results->variables,
                  "Show only these variables or elements, such as sigma,beta[2]. The verdict "
                  "still rests on all");
    option_flag(cli, "all", &results->shows_all,
                "Show every row, where the table would be cut short");
    option_json(cli, &results->json);
    results->summary.progress = progress_bar();
}

void option_results(Cli *cli, Results *results, kc_storage_options *storage) {
    option_summary(cli, results);
    option_custom(cli, "keep", "NAME,...", read_variables, &storage->keep,
                  "Keep the draws of only these variables. The verdict then rests on them alone");
    option_text(cli, "output", "FIT.zarr", &storage->output,
                "Store the draws as they come, as Zarr in ArviZ's layout. They may then exceed the "
                "memory (default: nothing is stored)");
    option_flag(cli, "overwrite", &storage->overwrite, "Replace a fit that is already there");
    storage->returns_partial = true;
    results->storage = storage;
}

void option_run_results(Cli *cli, Results *results, kc_storage_options *storage) {
    option_results(cli, results, storage);
    option_flag(cli, "resume", &storage->resume,
                "Continue the run in --output from its last checkpoint, or to more --draws");
}

static kc_status summarise(Cli *cli, const Results *results, const kc_fit *fit, kc_error *error) {
    kc_summary *summary = NULL;
    TRY(kc_fit_summarise(fit, &results->summary, &summary, error));
    arena_adopt(cli->arena, summary, (GDestroyNotify)kc_summary_free);
    progress_clear();
    summary_warn_of_unknown(summary, (const char *const *)results->variables);
    if (results->json)
        summary_print_json(cli->arena, summary, results);
    else
        summary_print_text(cli->arena, summary, results);
    return KC_OK;
}

kc_status results_produce(Cli *cli, const Results *results, MakeFit *make, void *job,
                          kc_error *error) {
    kc_fit *fit = NULL;
    if (results->storage && !results->storage->output)
        progress_expect_unstored_draws();
    const kc_status status = make(cli, job, &fit, error);
    arena_adopt(cli->arena, fit, (GDestroyNotify)kc_fit_free);
    if (status == KC_OK)
        return summarise(cli, results, fit, error);
    if (!fit || !results->storage || (status == KC_INTERRUPTED && results->storage->output))
        return status;

    // These draws are stored nowhere, but need not be lost as well. A second Ctrl-C ends this.
    Results last_words = *results;
    last_words.summary.progress = progress_bar_after_interrupt();
    summarise(cli, &last_words, fit, &(kc_error){0});
    return status;
}
