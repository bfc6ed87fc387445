// kilochain mixture: clusters and a density estimate for one column of a table.
#include <math.h>
#include <stdio.h>

#include "host/cli/results.h"
#include "host/cli/shared_options.h"
#include "host/cli/table.h"
#include "host/cli/text.h"

enum { BAR_WIDTH = 40 };

typedef struct {
    const char *path, *column;
    kc_mixture_options options;
    double alpha, grid_points; // As given, or NaN.
    Results results;
    double *chance_of; // [most_clusters + 1], the posterior of K.
    int most_clusters;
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

static kc_status tabulate_clusters(Arena *arena, Job *job, const kc_fit *fit, kc_error *error) {
    const int64_t length = (int64_t)kc_fit_run(fit)->chains * kc_fit_run(fit)->draws;
    double *clusters = ARENA_NEW(arena, double, length);
    TRY(kc_fit_draws(fit, "K", clusters, error));
    for (int64_t i = 0; i < length; i++)
        job->most_clusters = MAX(job->most_clusters, (int)clusters[i]);
    job->chance_of = ARENA_NEW(arena, double, job->most_clusters + 1);
    for (int64_t i = 0; i < length; i++)
        job->chance_of[(int)clusters[i]]++;
    for (int k = 1; k <= job->most_clusters; k++)
        job->chance_of[k] /= (double)length;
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
    TRY(kc_mixture(columns->values, columns->rows, &job->options, fit, error));
    const kc_status status = tabulate_clusters(cli->arena, job, *fit, error);
    if (status != KC_OK)
        kc_fit_free(*fit);
    return status;
}

static void print_clusters(Arena *arena, const void *context,
                           const kc_summary *summary G_GNUC_UNUSED) {
    const Job *job = context;
    double likeliest = 0;
    for (int k = 1; k <= job->most_clusters; k++)
        likeliest = fmax(likeliest, job->chance_of[k]);
    Table *table = table_new(arena, "");
    table_right(table, "K");
    table_right(table, "probability");
    table_end_row(table);
    for (int k = 1; k <= job->most_clusters; k++) {
        if (job->chance_of[k] < 0.0005)
            continue;
        g_autofree char *bar = g_strnfill(lround(BAR_WIDTH * job->chance_of[k] / likeliest), '#');
        table_right(table, format_count(arena, k));
        table_number(table, format_rounded(arena, job->chance_of[k], 3));
        table_text(table, arena_printf(arena, "%s", bar));
        table_end_row(table);
    }
    table_print(table);
    if (!job->results.variables && !job->results.shows_all)
        puts("\nSee the density with --variables dens, and the components too with --all.");
    putchar('\n');
}

static void put_clusters(const void *context, json_object *object) {
    const Job *job = context;
    json_object *posterior = json_put_array(object, "clusters");
    for (int k = 1; k <= job->most_clusters; k++) {
        json_object *entry = json_append_object(posterior);
        json_put_integer(entry, "K", k);
        json_put_number(entry, "probability", job->chance_of[k]);
    }
}

static kc_status run(Cli *cli, kc_error *error) {
    static const char *const HEADLINE[] = {"alpha", "K", "amu", "bmu", "bprec", NULL};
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
    option_results(cli, &job.results);
    TRY(options_parse(cli, error));
    TRY(take_alpha(&job, error));
    TRY(take_grid(&job, error));

    job.results.headline = job.options.alpha_prior.shape != 0 ? HEADLINE : HEADLINE + 1;
    job.results.annex = (Annex){print_clusters, put_clusters, &job};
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
