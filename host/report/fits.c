// The report on fits: the order of its sections.
#include "host/formats/data.h"
#include "host/report/sections.h"

// The pairs then tell the most, and so come first.
static bool has_failed_nuts(const Subjects *subjects) {
    for (const Subject *at = subjects->at; at < subjects->at + subjects->count; at++)
        if (!at->summary->converged && fit_statistic(at->fit, "diverging"))
            return true;
    return false;
}

static kc_status check_data(const kc_fit *const *fits, int count, kc_data *data, kc_error *error) {
    for (int f = 0; f < count; f++)
        for (int v = 0; v < kc_fit_variable_count(fits[f]); v++) {
            const kc_variable *variable = kc_fit_variable(fits[f], v);
            if (fit_replicated(fits[f], data, variable) != fit_replicated(fits[f], NULL, variable))
                return KC_OK;
        }
    g_autofree char *description = data_describe(data);
    return FAIL(error, KC_BAD_INPUT, "no variable x_rep has numbers x of its own shape in %s",
                description);
}

kc_status kc_report_fits(const kc_fit *const *fits, const char *const *names, int count,
                         const kc_report_options *options, kc_report **report, kc_error *error) {
    REQUIRE(error, fits, report);
    if (count < 1 || count > KC_REPORT_MAX_FITS)
        return FAIL(error, KC_BAD_OPTION, "a report takes from 1 to %d fits, not %d",
                    KC_REPORT_MAX_FITS, count);
    for (int i = 0; i < count; i++)
        if (!fits[i])
            return FAIL(error, KC_BAD_OPTION, "fit %d of the report is NULL", i + 1);
    if (options && !(isfinite(options->first_time + options->time_step) && options->time_step >= 0))
        return FAIL(error, KC_BAD_OPTION, "times need a finite start, and a positive step");
    if (options && options->data)
        TRY(check_data(fits, count, options->data, error));
    g_auto(Page) page = page_open(options, count > 1           ? "Fits side by side"
                                           : names && names[0] ? names[0]
                                                               : "Posterior");
    Subjects subjects;
    TRY(subjects_open(&page, fits, names, count, &subjects, error));
    add_verdicts(&page, &subjects);
    if (has_failed_nuts(&subjects))
        TRY(add_pairs(&page, &subjects, error));
    TRY(add_mixtures(&page, &subjects, error));
    add_states(&page, &subjects);
    add_summaries(&page, &subjects);
    add_intervals(&page, &subjects);
    if (!has_failed_nuts(&subjects))
        TRY(add_pairs(&page, &subjects, error));
    TRY(add_close_ups(&page, &subjects, error));
    *report = page_finish(&page);
    return KC_OK;
}
