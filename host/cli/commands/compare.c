// kilochain compare
#include "host/base/clock.h"
#include "host/cli/compare_output.h"
#include "host/cli/progress.h"
#include "host/cli/shared_options.h"

// Only one fit's draws are held at a time.
static kc_status cross_validate(Cli *cli, Comparison *comparison, int index,
                                kc_device_options device, const kc_loo_options *options,
                                kc_error *error) {
    const char *path = comparison->names[index];
    const double began = clock_seconds();
    kc_fit *fit = NULL;
    TRY(kc_fit_read(path, device, &fit, error));
    const double loaded = clock_seconds();
    kc_loo *loo = NULL;
    kc_error cause;
    const kc_status status = kc_fit_loo(fit, options, &loo, &cause);
    comparison->load_seconds += loaded - began;
    comparison->reduce_seconds += clock_seconds() - loaded;
    kc_fit_free(fit);
    if (status != KC_OK)
        return FAIL(error, status, "%s: %s", path, cause.message);
    comparison->loos[index] = arena_adopt(cli->arena, loo, (GDestroyNotify)kc_loo_free);
    return KC_OK;
}

static kc_status run(Cli *cli, kc_error *error) {
    Comparison comparison = {0};
    kc_device_options device = {0};
    kc_loo_options options = {.progress = progress_bar()};
    bool json = false;
    option_operands(cli, "FIT...", &comparison.names,
                    "Fits that were stored with --output. CmdStan's chains make one fit as a "
                    "folder, or as a quoted pattern such as 'output_*.csv'");
    option_text(cli, "log-lik", "NAME", &options.variable,
                "The variable with each observation's log likelihood (default: log_lik)");
    option_choice(cli, "criterion", "loo|waic", (int *)&comparison.criterion,
                  "What to rank by (default: loo)");
    option_flag(cli, "pointwise", &comparison.is_pointwise, "Show each observation's terms too");
    option_json(cli, &json);
    option_device(cli, &device);
    TRY(options_parse(cli, error));

    const int count = comparison.count = (int)g_strv_length((char **)comparison.names);
    comparison.loos = ARENA_NEW(cli->arena, const kc_loo *, count);
    comparison.ranks = ARENA_NEW(cli->arena, kc_rank, count);
    for (int i = 0; i < count; i++)
        TRY(cross_validate(cli, &comparison, i, device, &options, error));
    TRY(kc_loo_compare(comparison.loos, comparison.names, count, comparison.criterion,
                       comparison.ranks, error));
    progress_clear();
    (json ? comparison_print_json : comparison_print_text)(cli->arena, &comparison);
    return KC_OK;
}

const Command COMPARE_COMMAND = {
    .name = "compare",
    .purpose = "Rank fits by how well they predict, with PSIS-LOO or WAIC",
    .details = "Each model needs a generated quantity log_lik, with the log likelihood of each "
               "observation. A single fit gets its own table of estimates and Pareto k.\n\n"
               "Example:\n"
               "  kilochain compare normal.zarr student.zarr",
    .run = run,
};
