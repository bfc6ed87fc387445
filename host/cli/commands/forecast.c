// kilochain forecast train, predict and backtest
#include <inttypes.h>

#include "host/base/clock.h"
#include "host/cli/forecast_output.h"
#include "host/cli/shared_options.h"

static kc_status train(Cli *cli, kc_error *error) {
    ForecastJob job = {0};
    option_series(cli, &job);
    option_network(cli, &job);
    option_forecast_run(cli, &job);
    option_text(cli, "output", "FILE", &job.output, "Where to save the model (needed)");
    option_json(cli, &job.json);
    TRY(forecast_parse(cli, &job, error));
    if (!job.output)
        return FAIL(error, KC_BAD_OPTION, "say where to save the model, with --output");

    const double start = clock_seconds();
    ForecastOutcome outcome = {.job = &job};
    TRY(read_training_series(cli, &job, &outcome.series, error));
    outcome.load_seconds = clock_seconds() - start;
    kc_forecaster *forecaster = NULL;
    TRY(kc_forecaster_train(outcome.series, &job.train, &forecaster, error));
    outcome.forecaster = arena_adopt(cli->arena, forecaster, (GDestroyNotify)kc_forecaster_free);
    TRY(kc_forecaster_save(forecaster, job.output, error));
    outcome.total_seconds = clock_seconds() - start;
    forecast_print(cli->arena, &outcome);
    return KC_OK;
}

static kc_status predict(Cli *cli, kc_error *error) {
    ForecastJob job = {0};
    const char *model = NULL;
    option_operand(cli, "MODEL", &model, "A file from 'kilochain forecast train'");
    option_series(cli, &job);
    option_forecasts(cli, &job);
    option_text(cli, "output", "FILE", &job.output, "Write the CSV here, not to standard output");
    option_forecast_report(cli, &job.report);
    option_forecast_run(cli, &job);
    TRY(forecast_parse(cli, &job, error));

    kc_forecaster *forecaster = NULL;
    TRY(kc_forecaster_load(model, &forecaster, error));
    arena_adopt(cli->arena, forecaster, (GDestroyNotify)kc_forecaster_free);
    const kc_series *series = NULL;
    TRY(read_series(cli, job.path, &job.reading, &series, error));
    const kc_forecast_options options = predict_options(&job);
    kc_forecast *forecast = NULL;
    TRY(kc_forecaster_predict(forecaster, series, &options, &forecast, error));
    arena_adopt(cli->arena, forecast, (GDestroyNotify)kc_forecast_free);
    if (job.paths)
        fprintf(stderr, "Paths drawn with seed %" PRIu64 ".\n", options.seed);
    TRY(kc_forecast_write(forecast, job.output, stdout, error));
    if (!job.report.path)
        return KC_OK;
    kc_report *report = NULL;
    TRY(kc_report_forecast(forecaster, forecast, &job.report.options, &report, error));
    return report_deliver(&job.report, report, job.overwrite, error);
}

typedef struct {
    ForecastJob shared;
    int train_rows, windows;
    const char *test, *series_metrics;
} BacktestJob;

static kc_status parse_backtest(Cli *cli, BacktestJob *job, kc_error *error) {
    ForecastJob *shared = &job->shared;
    option_series(cli, shared);
    options_heading(cli, "Split");
    option_count(cli, "train-rows", 1, &job->train_rows,
                 "Values of each series to train on (default: all but the windows)");
    option_count(cli, "windows", 1, &job->windows,
                 "Consecutive horizons to forecast (default: 1, or all that --test holds)");
    option_text(cli, "test", "FILE", &job->test, "What follows the series of DATA");
    option_network(cli, shared);
    option_forecasts(cli, shared);
    option_text(cli, "output", "FILE", &shared->output, "Write the forecasts as CSV");
    option_text(cli, "series-metrics", "FILE", &job->series_metrics,
                "Write each series' metrics as CSV");
    option_forecast_report(cli, &shared->report);
    option_forecast_run(cli, shared);
    option_json(cli, &shared->json);
    TRY(forecast_parse(cli, shared, error));
    if (!job->series_metrics)
        return KC_OK;
    if (g_strcmp0(job->series_metrics, shared->output) == 0)
        return FAIL(error, KC_BAD_OPTION, "--output and --series-metrics need a file each");
    if (g_strcmp0(job->series_metrics, shared->report.path) == 0)
        return FAIL(error, KC_BAD_OPTION, "--report and --series-metrics need a file each");
    return kc_forecast_check_output(job->series_metrics, shared->overwrite, error);
}

static kc_status backtest(Cli *cli, kc_error *error) {
    BacktestJob job = {0};
    const ForecastJob *shared = &job.shared;
    TRY(parse_backtest(cli, &job, error));

    const double start = clock_seconds();
    ForecastOutcome outcome = {.job = shared};
    kc_backtest_options options = {shared->train, predict_options(shared), job.train_rows,
                                   job.windows, NULL};
    TRY(read_training_series(cli, shared, &outcome.series, error));
    kc_series_options continuing = shared->reading;
    continuing.start = NULL;
    if (job.test)
        TRY(read_series(cli, job.test, &continuing, &options.test, error));
    outcome.load_seconds = clock_seconds() - start;

    kc_backtest *result = NULL;
    TRY(kc_backtest_run(outcome.series, &options, &result, error));
    outcome.backtest = arena_adopt(cli->arena, result, (GDestroyNotify)kc_backtest_free);
    outcome.forecaster = result->forecaster;
    outcome.total_seconds = clock_seconds() - start;
    forecast_print(cli->arena, &outcome);
    if (shared->output)
        TRY(kc_forecast_write(result->forecast, shared->output, NULL, error));
    if (job.series_metrics)
        TRY(kc_backtest_write(result, job.series_metrics, error));
    if (!shared->report.path)
        return KC_OK;
    kc_report *report = NULL;
    TRY(kc_report_backtest(result, &shared->report.options, &report, error));
    return report_deliver(&shared->report, report, shared->overwrite, error);
}

static const Command TRAIN = {
    .name = "train",
    .purpose = "Train one network on all the series, and save it",
    .details = "  kilochain forecast train load.csv --horizon 24 --output load.safetensors",
    .run = train,
};

static const Command PREDICT = {
    .name = "predict",
    .purpose = "Forecast what follows each series, as CSV",
    .details = "The series need not be those that the model was trained on.\n\n"
               "  kilochain forecast predict load.safetensors load.csv --quantiles 0.05,0.5,0.95",
    .run = predict,
};

static const Command BACKTEST = {
    .name = "backtest",
    .purpose = "Train on the start of the series, and score forecasts of the rest",
    .details = "The seasonal naive forecast is scored too. --json has every metric.\n\n"
               "  kilochain forecast backtest load.csv --horizon 24 --windows 7",
    .run = backtest,
};

const Command FORECAST_COMMAND = {
    .name = "forecast",
    .purpose = "Probabilistic forecasts of many time series, by a feed-forward network",
    .subcommands = (const Command *const[]){&TRAIN, &PREDICT, &BACKTEST, NULL},
};
