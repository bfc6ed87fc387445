// kilochain summary
#include "host/cli/mixture_output.h"
#include "host/cli/shared_options.h"

typedef struct {
    const char *const *paths;
    kc_device_options device;
    Results results;
} Job;

static kc_status read_fit(Cli *cli, void *context, kc_fit **fit, kc_error *error) {
    Job *job = context;
    const int count = (int)g_strv_length((char **)job->paths);
    TRY(count == 1 ? kc_fit_read(job->paths[0], job->device, fit, error)
                   : kc_fit_read_stan_csv(job->paths, count, job->device, fit, error));
    return mixture_annex(cli->arena, *fit, &job->results, error);
}

static kc_status run(Cli *cli, kc_error *error) {
    Job job = {0};
    option_operands(
        cli, "FIT...", &job.paths,
        "A fit that was stored with --output, or CmdStan's CSV files, one for each chain");
    option_device(cli, &job.device);
    option_summary(cli, &job.results);
    TRY(options_parse(cli, error));
    return results_produce(cli, &job.results, read_fit, &job, error);
}

const Command SUMMARY_COMMAND = {
    .name = "summary",
    .purpose = "Summarise a stored fit, and judge whether it converged",
    .details = "Examples:\n"
               "  kilochain summary fit.zarr --variables beta,sigma --quantiles 0.025,0.975\n"
               "  kilochain summary output_*.csv",
    .run = run,
};
