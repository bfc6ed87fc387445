#include "host/cli/report_output.h"

void option_report_form(Cli *cli, ReportJob *job) {
    option_text(cli, "title", "TEXT", &job->options.title, "Of the page");
    option_text(cli, "figure", "NAME", &job->figure, "Write only this picture, as SVG");
}

void option_forecast_report(Cli *cli, ReportJob *job) {
    options_heading(cli, "Report");
    option_text(cli, "report", "FILE.html", &job->path,
                "Draw the forecasts (fans), the training (loss) and a backtest's calibration");
    option_custom(cli, "show", "SERIES,...", read_list, &job->options.variables,
                  "The series to draw (default: six, from the worst or largest to the least)");
    option_report_form(cli, job);
}

kc_status report_check(const ReportJob *job, bool overwrite, kc_error *error) {
    if (!job->path)
        return job->figure || job->options.title || job->options.variables
                   ? FAIL(error, KC_BAD_OPTION, "--show, --title and --figure need --report")
                   : KC_OK;
    if (!job->figure && g_str_has_suffix(job->path, ".svg"))
        return FAIL(error, KC_BAD_OPTION, "an SVG file holds one picture; choose it with --figure");
    return kc_report_check_output(job->path, overwrite, error);
}

kc_status report_deliver(const ReportJob *job, kc_report *report, bool overwrite, kc_error *error) {
    const kc_status status = kc_report_write(report, job->figure, job->path, overwrite, error);
    kc_report_free(report);
    return status;
}
