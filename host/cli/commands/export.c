// kilochain export
#include "host/cli/progress.h"
#include "host/cli/shared_options.h"
#include "host/cli/text.h"

enum { MANY_FILES = 256, UNSTATED = -1 };

static kc_status run(Cli *cli, kc_error *error) {
    const char *path = NULL, *output = NULL;
    int format = UNSTATED;
    kc_device_options device = {0};
    kc_export_options options = {.progress = progress_bar()};
    option_operand(cli, "FIT", &path,
                   "A fit that was stored with --output, or a folder of Stan CSV");
    option_text(cli, "output", "PATH", &output, "The folder or the file to write");
    option_choice(cli, "format", "stan|tidy", &format,
                  "A folder of Stan CSV, or one table (default: tidy if the name ends in .csv)");
    option_custom(cli, "variables", "NAME,...", read_variables, &options.variables,
                  "Write only these variables, beside the sampler's statistics");
    option_count(cli, "chains", 1, &options.chains,
                 "Join the chains end to end into this many, a divisor of their number");
    option_flag(cli, "overwrite", &options.overwrite, "Replace an export that is already there");
    option_device(cli, &device);
    TRY(options_parse(cli, error));
    if (!output)
        return FAIL(error, KC_BAD_OPTION, "--output is missing");
    if (g_str_has_suffix(output, ".gz"))
        return FAIL(error, KC_BAD_OPTION, "--output: an export is not compressed; leave out .gz");
    options.format = format != UNSTATED                 ? (kc_export_format)format
                     : g_str_has_suffix(output, ".csv") ? KC_TIDY_CSV
                                                        : KC_STAN_CSV;

    kc_fit *fit = NULL;
    TRY(kc_fit_read(path, device, &fit, error));
    arena_adopt(cli->arena, fit, (GDestroyNotify)kc_fit_free);
    TRY(kc_fit_export(fit, output, &options, error));
    progress_clear();
    if (kc_fit_run(fit)->is_partial)
        print_warning("%s is partial, since its run was stopped before the end. The export holds "
                      "the draws so far, and other tools will take it for a whole run.",
                      path);
    const int chains = kc_fit_run(fit)->chains;
    if (options.format == KC_STAN_CSV && options.chains == 0 && chains > MANY_FILES)
        print_warning("Stan's tools are slow to open %s files. --chains joins the chains into "
                      "fewer, and an --output that ends in .csv is one table.",
                      format_count(cli->arena, chains));
    return KC_OK;
}

const Command EXPORT_COMMAND = {
    .name = "export",
    .purpose = "Write a stored fit as CSV, for Stan's tools or for R",
    .details =
        "Stan CSV has a file for each chain, which CmdStanPy, CmdStanR and stansummary read. "
        "The tidy table has the columns .chain, .iteration and .draw, for R's posterior.\n\n"
        "Examples:\n"
        "  kilochain export fit.zarr --output draws\n"
        "  kilochain export fit.zarr --output draws.csv --variables beta,sigma",
    .run = run,
};
