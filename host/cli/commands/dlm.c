// kilochain dlm: a dynamic linear model for each of some columns of a table.
#include <math.h>
#include <string.h>

#include "host/cli/dlm_output.h"
#include "host/cli/shared_options.h"
#include "host/cli/text.h"

typedef struct {
    const char *path, *matrices_path;
    GStrv columns, regressor_names, statics;
    bool takes_all_columns;
    kc_dlm_model model;
    kc_dlm_options options;
    Numbers variances;
    Results results;
    DlmNames names;
} Job;

// A gamma distribution by its mean and variance, as R's dlmGibbsDIG takes it.
static kc_status read_prior(Cli *cli, const char *text, void *value, kc_error *error) {
    Numbers pair = {0};
    TRY(read_numbers(cli, text, &pair, error));
    if (pair.count != 2)
        return FAIL(error, KC_BAD_OPTION, "'%s' is not a positive mean and variance", text);
    return kc_gamma_from_moments(pair.values[0], pair.values[1], value, error);
}

static void declare_model(Cli *cli, Job *job) {
    kc_dlm_model *model = &job->model;
    options_heading(cli, "Model");
    option_count(cli, "trend", 0, &model->trend,
                 "The order of a polynomial trend: 1 for a level, 2 for a level and a slope "
                 "(default: 1, or 0 with --matrices)");
    option_number(cli, "season", &model->period, "The period of a seasonal part, such as 12");
    option_count(cli, "harmonics", 1, &model->harmonics,
                 "Make the season of this many sinusoids (default: an effect for each time)");
    option_custom(cli, "regressors", "NAME,...", read_list, &job->regressor_names,
                  "Columns whose coefficients drift. To forecast, end the file with a row of them "
                  "for each time ahead");
    option_text(cli, "matrices", "MODEL.json", &job->matrices_path,
                "Further states, with any F, G, m0 and C0");
    option_custom(cli, "static", "PART,...", read_list, &job->statics,
                  "Parts with no noise: level, slope, season, a regressor, state1 and so on");
    option_tuple(
        cli, "initial", "MEAN,VAR", (double *[]){&model->initial_mean, &model->initial_variance},
        "Each state's start; R's dlm takes 0,1e7 (default: as vague, on the data's scale)");
    option_custom(cli, "obs-prior", "MEAN,VAR", read_prior, &job->options.observation_prior,
                  "The gamma prior of the precision 1/V (default: its sd is uniform, between "
                  "limits that follow the data's scale)");
    option_custom(cli, "state-prior", "MEAN,VAR", read_prior, &job->options.state_prior,
                  "The same for each 1/W[i]");
    option_custom(cli, "variances", "V,W1,...", read_numbers, &job->variances,
                  "Do not sample: run the Kalman filter and smoother at these variances");
    option_count(cli, "horizon", 0, &job->options.horizon, "Forecast this many times ahead");
    option_flag(cli, "states", &job->options.keeps_states, "Keep the states and show their bands");
}

static kc_status check_usage(Job *job, kc_error *error) {
    if (job->columns && job->takes_all_columns)
        return FAIL(error, KC_BAD_OPTION, "give --column or --all-columns, not both");
    if (job->variances.count > 0 && job->options.chains.storage.output)
        return FAIL(error, KC_BAD_OPTION, "--variances makes no draws for --output; use --json");
    if (job->variances.count > 0 &&
        job->options.observation_prior.shape + job->options.state_prior.shape > 0)
        return FAIL(error, KC_BAD_OPTION, "give --variances or their priors, not both");
    if (job->model.initial_variance <= 0)
        return FAIL(error, KC_BAD_OPTION, "--initial: the variance must be positive");
    if (isnan(job->model.initial_variance))
        job->model.initial_variance = 0;
    job->model.statics = (const char *const *)job->statics;
    return KC_OK;
}

static kc_status read_columns(Cli *cli, const char *path, GStrv wanted, const kc_columns **columns,
                              kc_error *error) {
    kc_columns *read = NULL;
    TRY(kc_columns_read(path, (const char *const *)wanted, true, &read, error));
    *columns = arena_adopt(cli->arena, read, (GDestroyNotify)kc_columns_free);
    return KC_OK;
}

static bool has_column(const kc_columns *columns, const char *name) {
    for (int i = 0; columns && i < columns->count; i++)
        if (g_str_equal(columns->names[i], name))
            return true;
    return false;
}

// The series are the columns that are not regressors, less the rows that only carry the
// regressors' future.
static kc_status take_series(Arena *arena, const kc_columns *columns, Job *job, kc_error *error) {
    const int64_t ahead = job->model.regressors ? job->options.horizon : 0;
    const int64_t rows = MAX(columns->rows - ahead, 0);
    const char **names = ARENA_NEW(arena, const char *, columns->count);
    double *values = ARENA_NEW(arena, double, rows * columns->count + 1);
    int count = 0;
    for (int i = 0; i < columns->count; i++) {
        const double *column = columns->values + i * columns->rows;
        if (has_column(job->model.regressors, columns->names[i]))
            continue;
        for (int64_t t = rows; t < columns->rows; t++)
            if (!isnan(column[t]))
                return FAIL(error, KC_BAD_INPUT,
                            "a forecast needs the regressors' future: %s must end with %d rows "
                            "that give them and leave %s empty",
                            job->path, job->options.horizon, columns->names[i]);
        names[count] = columns->names[i];
        memcpy(values + count++ * rows, column, rows * sizeof(double));
    }
    if (count == 0)
        return FAIL(error, KC_BAD_OPTION, "a column cannot be both a series and a regressor");
    if (count > 1 && !job->columns && !job->takes_all_columns)
        return FAIL(error, KC_BAD_OPTION,
                    "%s has %d columns of numbers; choose with --column, or give --all-columns",
                    job->path, count);
    job->names.series = (kc_columns){count, rows, names, values};
    return KC_OK;
}

static kc_status read_inputs(Cli *cli, Job *job, kc_error *error) {
    if (job->matrices_path) {
        TRY(kc_data_read(job->matrices_path, &job->model.matrices, error));
        arena_adopt(cli->arena, job->model.matrices, (GDestroyNotify)kc_data_free);
    }
    if (job->regressor_names)
        TRY(read_columns(cli, job->path, job->regressor_names, &job->model.regressors, error));
    TRY(kc_dlm_list_parts(&job->model, &job->names.parts, error));
    const kc_columns *columns = NULL;
    TRY(read_columns(cli, job->path, job->columns, &columns, error));
    if (kc_columns_warning(columns))
        print_warning("%s", kc_columns_warning(columns));
    return take_series(cli->arena, columns, job, error);
}

static kc_status make_fit(Cli *cli G_GNUC_UNUSED, void *context, kc_fit **fit, kc_error *error) {
    const Job *job = context;
    return kc_dlm(&job->model, &job->names.series, &job->options, fit, error);
}

static kc_status smooth(Cli *cli, const Job *job, kc_error *error) {
    const kc_kalman_options options = {job->variances.values, job->variances.count,
                                       job->options.horizon, job->options.chains.device};
    kc_kalman *kalman = NULL;
    TRY(kc_dlm_smooth(&job->model, &job->names.series, &options, &kalman, error));
    if (job->results.json)
        dlm_print_kalman_json(&job->names, kalman);
    else
        dlm_print_kalman(cli->arena, &job->names, kalman);
    kc_kalman_free(kalman);
    return KC_OK;
}

// The states have a table of their own.
static kc_status sample(Cli *cli, Job *job, kc_error *error) {
    static const char *const HEADLINE[] = {"V", "W", "forecast", NULL};
    Results results = job->results;
    results.headline = HEADLINE;
    results.annex = dlm_annex(&job->names);
    return results_produce(cli, &results, make_fit, job, error);
}

static kc_status run(Cli *cli, kc_error *error) {
    Job job = {.model = {.trend = KC_AUTOMATIC, .initial_variance = NAN},
               .options = kc_dlm_defaults()};
    option_operand(cli, "FILE", &job.path, "A table, such as CSV, with a row for each time");
    option_custom(cli, "column", "NAME,...", read_list, &job.columns,
                  "The series, by name or by number from 1 (default: the only column of numbers)");
    option_flag(cli, "all-columns", &job.takes_all_columns,
                "Take every column of numbers as a series, but for the regressors");
    declare_model(cli, &job);
    option_chains(cli, &job.options.chains);
    option_count(
        cli, "marginal-moves", 0, &job.options.marginal_moves,
        "Rounds of Metropolis moves on the Kalman likelihood in an iteration (default: 1)");
    option_run_results(cli, &job.results, &job.options.chains.storage);
    TRY(options_parse(cli, error));
    TRY(check_usage(&job, error));
    TRY(read_inputs(cli, &job, error));
    return job.variances.count > 0 ? smooth(cli, &job, error) : sample(cli, &job, error);
}

const Command DLM_COMMAND = {
    .name = "dlm",
    .purpose = "Fit a dynamic linear model to each of some columns of a table",
    .details =
        "The model, in which W is diagonal and a missing y is an empty cell:\n\n"
        "  y[t] = F[t]' x[t] + v   v ~ normal(0, V)\n"
        "  x[t] = G x[t-1] + w     w ~ normal(0, W)   x[0] ~ normal(m0, C0)\n\n"
        "Its parts are the trend's states, the season, the regressors and the states of "
        "--matrices, in that order. Each that is not static has a variance W[i]. Each series "
        "has variances and chains of its own.",
    .run = run,
};
