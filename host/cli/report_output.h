// What the commands that write a report share.
#ifndef KILOCHAIN_CLI_REPORT_OUTPUT_H
#define KILOCHAIN_CLI_REPORT_OUTPUT_H

#include "host/cli/options.h"

// Start from zeros.
typedef struct {
    const char *path, *figure;
    kc_report_options options;
} ReportJob;

// --title and --figure.
void option_report_form(Cli *cli, ReportJob *job);

// For a forecast command: --report, --show and those, under their own heading.
void option_forecast_report(Cli *cli, ReportJob *job);

// Checks the options and the path, before any long work. A job with no path passes if it is empty.
kc_status report_check(const ReportJob *job, bool overwrite, kc_error *error);

// Writes the report, and frees it.
kc_status report_deliver(const ReportJob *job, kc_report *report, bool overwrite, kc_error *error);

#endif
