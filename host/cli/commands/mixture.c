// kilochain mixture: clusters and a density estimate for one column of a table.
#include <math.h>

#include "host/cli/mixture_output.h"
#include "host/cli/shared_options.h"

typedef struct {
    const char *path, *column;
    kc_mixture_options options;
    double alpha, grid_points; // As given, or NaN.
    Results results;
} Job;

// Declared first, so that the other options change it.
static kc_status read_preset(Cli *cli G_GNUC_UNUSED, const char *text, void *value,
                             kc_error *error) {
    kc_mixture_options *options = value;
    if (!g_str_equal(text, "galaxy"))
        return FAIL(error, KC_BAD_OPTION, "'%s' is not galaxy, the only preset", text);
    const kc_chain_options chains = options->chains;
    *options = kc_mixture_galaxy();
    options->chains = chains;
    return KC_OK;
}

static void option_gamma(Cli *cli, const char *name, kc_gamma *prior, const char *help) {
    option_tuple(cli, name, "SHAPE,RATE", (double *[]){&prior->shape, &prior->rate}, help);
}

static void declare_model(Cli *cli, Job *job) {
    kc_mixture_options *options = &job->options;
    options_heading(cli, "Model");
    option_custom(cli, "preset", "galaxy", read_preset, options,
                  "Start from the priors, truncation and grid of The BUGS Book's example 11.8.1");
    option_count(cli, "truncation", 2, &options->truncation,
                 "The most components (default: 20, or more for a large alpha or much data)");
    option_number(cli, "alpha", &job->alpha, "A fixed concentration (default: 1)");
    option_gamma(cli, "alpha-prior", &options->alpha_prior,
                 "Sample the concentration instead, under this gamma prior");
    option_tuple(cli, "amu-prior", "MEAN,PRECISION",
                 (double *[]){&options->amu.mean, &options->amu.precision},
                 "Normal (default: the data's median, and twice their sd)");
    option_gamma(cli, "bmu-prior", &options->bmu, "Gamma (default: 0.5,50)");
    option_gamma(cli, "bprec-prior", &options->bprec,
                 "Gamma (default: 1, and 2 over the data's variance)");
    option_number(cli, "tau-shape", &options->tau_shape, "The shape of each tau (default: 2)");
    option_number(cli, "resolution", &options->resolution,
                  "The step to which values were rounded (default: their least gap, if any are "
                  "tied)");
    option_tuple(cli, "grid", "FROM,TO,POINTS",
                 (double *[]){&options->grid.from, &options->grid.to, &job->grid_points},
                 "Where to evaluate dens (default: 101 points a little beyond the data's range)");
}

static kc_status take_alpha(Job *job, kc_error *error) {
    if (isnan(job->alpha))
        return KC_OK;
    if (job->options.alpha_prior.shape != 0)
        return FAIL(error, KC_BAD_OPTION, "give --alpha or --alpha-prior, not both");
    job->options.alpha = job->alpha;
    return KC_OK;
}

static kc_status take_grid(Job *job, kc_error *error) {
    const double points = job->grid_points;
    if (isnan(points))
        return KC_OK;
    if (points != floor(points) || points < 2 || points > G_MAXINT)
        return FAIL(error, KC_BAD_OPTION, "--grid: %g is not a number of points, 2 or more",
                    points);
    job->options.grid.points = (int)points;
    return KC_OK;
}

static kc_status make_fit(Cli *cli, void *context, kc_fit **fit, kc_error *error) {
    Job *job = context;
    const char *const wanted[] = {job->column, NULL};
    kc_columns *columns = NULL;
    TRY(kc_columns_read(job->path, job->column ? wanted : NULL, false, &columns, error));
    arena_adopt(cli->arena, columns, (GDestroyNotify)kc_columns_free);
    if (columns->count > 1)
        return FAIL(error, KC_BAD_OPTION, "%s has %d columns of numbers; choose one with --column",
                    job->path, columns->count);
    job->options.name = columns->names[0];
    const kc_status status = kc_mixture(columns->values, columns->rows, &job->options, fit, error);
    if (*fit && mixture_annex(cli->arena, *fit, &job->results, error) != KC_OK) {
        g_clear_pointer(fit, kc_fit_free);
        return error->status;
    }
    return status;
}

static kc_status run(Cli *cli, kc_error *error) {
    Job job = {.options = kc_mixture_defaults(), .alpha = NAN, .grid_points = NAN};
    option_operand(cli, "FILE", &job.path, "A table, such as CSV");
    option_text(cli, "column", "NAME", &job.column,
                "The data, by name or by number from 1 (default: the only column of numbers)");
    declare_model(cli, &job);
    option_chains(cli, &job.options.chains);
    option_count(cli, "sweeps", 1, &job.options.sweeps,
                 "Sweeps in an iteration (default: enough to make draws nearly independent)");
    option_count(cli, "pair-moves", 0, &job.options.pair_moves,
                 "Attempts to split or merge components in a sweep (default: to suit the data)");
    option_run_results(cli, &job.results, &job.options.chains.storage);
    TRY(options_parse(cli, error));
    TRY(take_alpha(&job, error));
    TRY(take_grid(&job, error));
    return results_produce(cli, &job.results, make_fit, &job, error);
}

const Command MIXTURE_COMMAND = {
    .name = "mixture",
    .purpose = "Fit a Dirichlet-process mixture of normals to a column of a table",
    .details = "The model, in which normals take a precision and gammas a shape and a rate:\n\n"
               "  y[i] ~ normal(mu[z[i]], tau[z[i]])   z[i] ~ categorical(pi)\n"
               "  mu[j] ~ normal(amu, bmu tau[j])      pi ~ stick_breaking(alpha)\n"
               "  tau[j] ~ gamma(tau_shape, bprec)\n\n"
               "K counts the occupied components, and dens is the mixture's density on a grid. "
               "Labels switch, so pi, mu, tau and occupied mean something only draw by draw.",
    .run = run,
};
