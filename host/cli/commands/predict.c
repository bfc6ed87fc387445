// kilochain predict
#include "host/cli/progress.h"
#include "host/cli/results.h"
#include "host/cli/shared_options.h"
#include "host/cli/stan_inputs.h"

typedef struct {
    StanInputs inputs;
    const char *fit_path;
    kc_device_options device;
    kc_predict_options options;
    Results results;
} Job;

static kc_status predict(Cli *cli, void *context, kc_fit **predictions, kc_error *error) {
    Job *job = context;
    TRY(stan_inputs_read(cli, &job->inputs, error));
    kc_fit *fit = NULL;
    TRY(kc_fit_read(job->fit_path, job->device, &fit, error));
    arena_adopt(cli->arena, fit, (GDestroyNotify)kc_fit_free);
    stan_inputs_label(&job->inputs, &job->options.storage);
    job->results.observed = job->inputs.data;
    return kc_predict(job->inputs.model, job->inputs.data, fit, &job->options, predictions, error);
}

static kc_status run(Cli *cli, kc_error *error) {
    Job job = {.options = {.seed = kc_chain_defaults().seed, .progress = progress_bar()}};
    option_model(cli, &job.inputs);
    option_operand(
        cli, "FIT", &job.fit_path,
        "Draws of its parameters: a fit from sample --output, or CmdStan's CSV as a file, a "
        "folder or a quoted pattern");
    option_data(cli, &job.inputs);
    option_labels(cli, &job.inputs);
    option_seed(cli, &job.options.seed);
    option_device(cli, &job.device);
    option_results(cli, &job.results, &job.options.storage);
    TRY(options_parse(cli, error));
    return results_produce(cli, &job.results, predict, &job, error);
}

const Command PREDICT_COMMAND = {
    .name = "predict",
    .purpose = "Run a Stan program's generated quantities on a stored fit, with other data",
    .details = "The program and the data may differ from those that were sampled, as long as the "
               "parameters keep their names and sizes.\n\n"
               "Example:\n"
               "  kilochain predict model.stan fit.zarr --data new.json",
    .run = run,
};
