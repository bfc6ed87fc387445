// Reports: one HTML page of inline SVG pictures, with no scripts and no outside resources.
#ifndef KILOCHAIN_REPORT_H
#define KILOCHAIN_REPORT_H

#include "kilochain/data.h"
#include "kilochain/fit.h"
#include "kilochain/forecast.h"

#define KC_REPORT_MAX_FITS 4

// Start from zeros.
typedef struct {
    const char *title;
    // What to show, up to a NULL: variables or elements of a fit, such as sigma and beta[2], or
    // series of a forecast. Without a list the report chooses, the worst first.
    const char *const *variables;
    kc_data *data; // Observations x to set against each x_rep, instead of those that a fit holds.
    double first_time, time_step; // Of a dynamic linear model; with a step of 0, times are 1, 2...
    kc_progress progress;
} kc_report_options;

typedef struct {
    const char *name; // Such as "pairs".
    const char *svg;  // A whole SVG document.
} kc_figure;

// It does not depend on what it was made from. Text is UTF-8.
typedef struct {
    const char *html;
    int figure_count;
    const kc_figure *figures; // The page's pictures, each by itself.
} kc_report;

// One fit, or several side by side under their names. The names and the options may be NULL.
KC_API kc_status kc_report_fits(const kc_fit *const *fits, const char *const *names, int count,
                                const kc_report_options *options, kc_report **report,
                                kc_error *error);

// Fans and the training loss. A backtest's report adds its scores and calibration.
KC_API kc_status kc_report_forecast(const kc_forecaster *forecaster, const kc_forecast *forecast,
                                    const kc_report_options *options, kc_report **report,
                                    kc_error *error);
KC_API kc_status kc_report_backtest(const kc_backtest *backtest, const kc_report_options *options,
                                    kc_report **report, kc_error *error);

// Fails unless kc_report_write could use the path: call it before long work.
KC_API kc_status kc_report_check_output(const char *path, bool overwrite, kc_error *error);

// Writes the page, or unless `figure` is NULL that picture alone. The file appears only once whole.
KC_API kc_status kc_report_write(const kc_report *report, const char *figure, const char *path,
                                 bool overwrite, kc_error *error);

KC_API void kc_report_free(kc_report *report);

#endif
