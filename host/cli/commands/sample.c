// kilochain sample
#include "host/cli/results.h"
#include "host/cli/shared_options.h"
#include "host/cli/stan_inputs.h"

typedef struct {
    StanInputs inputs;
    kc_sample_options options;
    Results results;
} Job;

// To the library, 0 would mean that none was given.
static kc_status read_acceptance(Cli *cli, const char *text, void *value, kc_error *error) {
    TRY(read_number(cli, text, value, error));
    const double target = *(double *)value;
    if (target <= 0 || target >= 1)
        return FAIL(error, KC_BAD_OPTION, "%s is not between 0 and 1", text);
    return KC_OK;
}

static void option_nuts(Cli *cli, kc_sample_options *options) {
    options_heading(cli, "NUTS");
    option_custom(cli, "adapt-delta", "X", read_acceptance, &options->adapt_delta,
                  "The acceptance target. Nearer 1 means smaller steps and fewer divergences "
                  "(default: chosen in warm-up)");
    option_number(cli, "target-ess", &options->target_ess,
                  "Go on drawing until the verdict holds with an effective sample size of X");
    option_count(cli, "max-depth", 1, &options->max_depth,
                 arena_printf(cli->arena, "A draw takes fewer than 2^N steps (default: %d)",
                              options->max_depth));
    option_number(cli, "init", &options->init_radius,
                  arena_printf(cli->arena,
                               "Chains start within X of zero, on the unconstrained scale "
                               "(default: %g)",
                               options->init_radius));
}

static kc_status sample(Cli *cli, void *context, kc_fit **fit, kc_error *error) {
    Job *job = context;
    TRY(stan_inputs_read(cli, &job->inputs, error));
    stan_inputs_label(&job->inputs, &job->options.chains.storage);
    job->results.observed = job->inputs.data;
    return kc_sample(job->inputs.model, job->inputs.data, &job->options, fit, error);
}

static kc_status run(Cli *cli, kc_error *error) {
    Job job = {.options = kc_sample_defaults()};
    option_model(cli, &job.inputs);
    option_data(cli, &job.inputs);
    option_labels(cli, &job.inputs);
    option_chains(cli, &job.options.chains);
    option_nuts(cli, &job.options);
    option_run_results(cli, &job.results, &job.options.chains.storage);
    TRY(options_parse(cli, error));
    return results_produce(cli, &job.results, sample, &job, error);
}

const Command SAMPLE_COMMAND = {
    .name = "sample",
    .purpose = "Draw from the posterior of a Stan program with NUTS, and summarise the draws",
    .details = "A variable named log_lik, log_lik_* or *_log_lik is scored as a log predictive "
               "density. A variable named x_rep is shown beside the table's column x.\n\n"
               "Example:\n"
               "  kilochain sample model.stan --data data.json --output fit.zarr",
    .run = run,
};
