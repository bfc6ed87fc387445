// What the forecast commands share: their options, and reading the series.
#ifndef KILOCHAIN_CLI_FORECAST_OPTIONS_H
#define KILOCHAIN_CLI_FORECAST_OPTIONS_H

#include "host/cli/report_output.h"

// Start from zeros.
typedef struct {
    const char *path;
    kc_series_options reading;
    kc_train_options train; // Its seed and device serve prediction too.
    Numbers quantiles;
    int paths;
    const char *output;
    ReportJob report;
    bool overwrite, json;
} ForecastJob;

// Each declares a group of options under its own heading.
void option_series(Cli *cli, ForecastJob *job);
void option_network(Cli *cli, ForecastJob *job);
void option_forecasts(Cli *cli, ForecastJob *job);
// --seed, the device and --overwrite.
void option_forecast_run(Cli *cli, ForecastJob *job);

// Parses the command line, and checks the output's path before any long work.
kc_status forecast_parse(Cli *cli, ForecastJob *job, kc_error *error);

kc_forecast_options predict_options(const ForecastJob *job);

// The series last as long as the program.
kc_status read_series(Cli *cli, const char *path, const kc_series_options *options,
                      const kc_series **series, kc_error *error);

// Reads the job's series, and warns if nothing tells their season.
kc_status read_training_series(Cli *cli, const ForecastJob *job, const kc_series **series,
                               kc_error *error);

// As the options spell them.
const char *preset_name(kc_preset preset);
const char *distribution_name(kc_distribution distribution);

#endif
