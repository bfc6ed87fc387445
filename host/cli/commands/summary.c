// kilochain summary
#include "host/cli/results.h"
#include "host/cli/shared_options.h"

typedef struct {
    const char *path;
    kc_device_options device;
} Job;

static kc_status read_fit(Cli *cli G_GNUC_UNUSED, void *context, kc_fit **fit, kc_error *error) {
    const Job *job = context;
    return kc_fit_read(job->path, job->device, fit, error);
}

static kc_status run(Cli *cli, kc_error *error) {
    Job job = {0};
    Results results = {0};
    option_operand(cli, "FIT.zarr", &job.path, "A fit that was stored with --output");
    option_device(cli, &job.device);
    option_summary(cli, &results);
    TRY(options_parse(cli, error));
    return results_produce(cli, &results, read_fit, &job, error);
}

const Command SUMMARY_COMMAND = {
    .name = "summary",
    .purpose = "Summarise a stored fit, and judge whether it converged",
    .details = "Example:\n"
               "  kilochain summary fit.zarr --variables beta,sigma --quantiles 0.025,0.975",
    .run = run,
};
