#include "host/cli/forecast_options.h"

#include <math.h>

#include "host/cli/progress.h"
#include "host/cli/shared_options.h"
#include "host/cli/text.h"

static const char PRESETS[] = "default|tutorial|seasonal-naive";
static const char DISTRIBUTIONS[] = "auto|student-t|normal|negative-binomial";

const char *preset_name(kc_preset preset) { return choice_name(PRESETS, preset); }

// Only seasonal naive, which has none, is left with the automatic one.
const char *distribution_name(kc_distribution distribution) {
    return distribution == KC_DISTRIBUTION_AUTO ? NULL : choice_name(DISTRIBUTIONS, distribution);
}

void option_series(Cli *cli, ForecastJob *job) {
    kc_series_options *reading = &job->reading;
    option_operand(
        cli, "DATA", &job->path,
        "A table, GluonTS's JSON Lines or folder, or a Monash .tsf file; may be gzipped");
    options_heading(cli, "Series");
    option_text(cli, "freq", "FREQ", &reading->frequency,
                "As in pandas: 15min, h, D, B, W, M, Q, Y (default: from the file)");
    option_text(cli, "start", "TIME", &reading->start,
                "The time of the first value, for a file without times");
    option_choice(cli, "layout", "auto|columns|rows|long", (int *)&reading->layout,
                  "A table has a column a series, a row a series, or a row a value");
    option_text(cli, "id-column", "NAME", &reading->id_column, "The column that names the series");
    option_text(cli, "time-column", "NAME", &reading->time_column, "The column of times");
    option_text(cli, "value-column", "NAME", &reading->value_column, "The one column of values");
}

static kc_status read_hidden(Cli *cli, const char *text, void *value, kc_error *error) {
    kc_train_options *train = value;
    Numbers sizes;
    TRY(read_numbers(cli, text, &sizes, error));
    if (sizes.count > KC_MAX_HIDDEN)
        return FAIL(error, KC_BAD_OPTION, "there may be up to %d sizes", KC_MAX_HIDDEN);
    for (int i = 0; i < sizes.count; i++) {
        if (sizes.values[i] != round(CLAMP(sizes.values[i], 1, G_MAXINT)))
            return FAIL(error, KC_BAD_OPTION, "sizes must be whole numbers from 1");
        train->hidden[train->hidden_count++] = (int)sizes.values[i];
    }
    return KC_OK;
}

// To the library a rate of zero means the preset's.
static kc_status read_rate(Cli *cli, const char *text, void *value, kc_error *error) {
    TRY(read_number(cli, text, value, error));
    return *(double *)value > 0 ? KC_OK : FAIL(error, KC_BAD_OPTION, "it must be above zero");
}

void option_network(Cli *cli, ForecastJob *job) {
    kc_train_options *train = &job->train;
    options_heading(cli, "Model");
    option_count(cli, "horizon", 1, &train->horizon,
                 "Steps to forecast (needed unless the file states it)");
    option_choice(cli, "preset", PRESETS, (int *)&train->preset,
                  "Our network, that of GluonTS's feed-forward tutorial, or the baseline");
    option_choice(cli, "distribution", DISTRIBUTIONS, (int *)&train->distribution,
                  "Of a forecast (default: auto, which is Student-t but for small counts)");
    option_count(cli, "season", 1, &train->season,
                 "Steps in a seasonal cycle (default: from the frequency)");
    option_count(cli, "context", 1, &train->context,
                 "Steps of history to look at (default: 8 seasons, or 15 days; tutorial: 336)");
    option_custom(cli, "hidden", "N,...", read_hidden, train,
                  "Hidden sizes (default: 256,256; tutorial: 96,48)");
    option_flag(cli, "batch-norm", &train->batch_norm, "Normalise each batch after each ReLU");
    option_count(cli, "batch-size", 1, &train->batch_size,
                 "Windows a step (default: 128; tutorial: 32)");
    option_count(cli, "steps", 1, &train->steps,
                 "Steps of Adam (default: at most 6000; tutorial: 500)");
    option_custom(cli, "learning-rate", "X", read_rate, &train->learning_rate,
                  "Of Adam (default: 0.002; tutorial: 0.001)");
    train->progress = progress_bar();
}

void option_forecasts(Cli *cli, ForecastJob *job) {
    options_heading(cli, "Forecasts");
    option_numbers(cli, "quantiles", &job->quantiles, "Their levels (default: 0.1,0.2,...,0.9)");
    option_count(cli, "paths", 1, &job->paths, "Add so many sample paths to the CSV");
}

void option_forecast_run(Cli *cli, ForecastJob *job) {
    options_heading(cli, "Running");
    job->train.seed = kc_chain_defaults().seed;
    option_seed(cli, &job->train.seed);
    option_device(cli, &job->train.device);
    option_flag(cli, "overwrite", &job->overwrite, "Replace output files that are already there");
}

kc_status forecast_parse(Cli *cli, ForecastJob *job, kc_error *error) {
    TRY(options_parse(cli, error));
    if (job->output && g_strcmp0(job->output, job->report.path) == 0)
        return FAIL(error, KC_BAD_OPTION, "--output and --report need a file each");
    TRY(report_check(&job->report, job->overwrite, error));
    return job->output ? kc_forecast_check_output(job->output, job->overwrite, error) : KC_OK;
}

kc_forecast_options predict_options(const ForecastJob *job) {
    return (kc_forecast_options){job->quantiles.count, job->quantiles.values, job->paths,
                                 job->train.seed, job->train.device};
}

kc_status read_series(Cli *cli, const char *path, const kc_series_options *options,
                      const kc_series **series, kc_error *error) {
    kc_series *read = NULL;
    TRY(kc_series_read(path, options, &read, error));
    *series = arena_adopt(cli->arena, read, (GDestroyNotify)kc_series_free);
    return KC_OK;
}

kc_status read_training_series(Cli *cli, const ForecastJob *job, const kc_series **series,
                               kc_error *error) {
    TRY(read_series(cli, job->path, &job->reading, series, error));
    const char *warning = kc_train_warning(*series, &job->train);
    if (warning)
        print_warning("%s: %s", job->path, warning);
    return KC_OK;
}
