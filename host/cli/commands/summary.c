// kilochain summary
#include "host/cli/mixture_output.h"
#include "host/cli/shared_options.h"

typedef struct {
    const char *path;
    kc_device_options device;
    Results results;
} Job;

static kc_status read_fit(Cli *cli, void *context, kc_fit **fit, kc_error *error) {
    Job *job = context;
    TRY(kc_fit_read(job->path, job->device, fit, error));
    return mixture_annex(cli->arena, *fit, &job->results, error);
}

static kc_status run(Cli *cli, kc_error *error) {
    Job job = {0};
    option_operand(cli, "FIT.zarr", &job.path, "A fit that was stored with --output");
    option_device(cli, &job.device);
    option_summary(cli, &job.results);
    TRY(options_parse(cli, error));
    return results_produce(cli, &job.results, read_fit, &job, error);
}

const Command SUMMARY_COMMAND = {
    .name = "summary",
    .purpose = "Summarise a stored fit, and judge whether it converged",
    .details = "Example:\n"
               "  kilochain summary fit.zarr --variables beta,sigma --quantiles 0.025,0.975",
    .run = run,
};
