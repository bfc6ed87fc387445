#include "host/summary/interim.h"

#include <math.h>

// Each look costs a summary, so aim past the target, but do not stake much on a rough estimate.
static const double MARGIN = 1.1, LEAST_GROWTH = 1.2, MOST_GROWTH = 16;
// Joining the draws takes room for them twice, and for their unconstrained values.
static const double MOST_MEMORY = 0.2;

kc_status summarise_judged(kc_fit *fit, const kc_progress *progress, kc_summary **summary,
                           kc_error *error) {
    g_autoptr(GPtrArray) judged = g_ptr_array_new();
    for (guint i = 0; i < fit->variables->len; i++) {
        Variable *variable = fit->variables->pdata[i];
        if (variable->info.is_judged || variable->info.role == KC_STATISTIC)
            g_ptr_array_add(judged, variable);
    }
    kc_fit part = *fit;
    part.variables = judged;
    TRY(kc_fit_summarise(&part, &(kc_summary_options){.progress = *progress}, summary, error));
    fit->run.seconds = (*summary)->run.seconds;
    return KC_OK;
}

bool has_room_for(const kc_fit *fit, double draws) {
    const double bytes = sizeof(double) * (double)fit->columns * fit->run.chains * draws;
    return bytes <= MOST_MEMORY * (double)device_traits(fit->device)->info.memory_bytes &&
           draws * fit->run.thin <= INT32_MAX / 2.0;
}

// Why more draws would not help, or NULL.
static const char *obstacle(const EssTarget *target, const kc_fit *fit, const kc_summary *summary,
                            double growth) {
    const kc_run *run = &fit->run;
    if (!summary->converged && !summary->needs_more_draws)
        return "more draws would not mend what the verdict found";
    if (run->draws >= 4 * target->last_draws && summary->least_ess < 1.5 * target->last_ess)
        return "the ESS does not grow with the draws";
    if (!has_room_for(fit, growth * run->draws))
        return "more draws would not fit in memory; use --thin";
    return NULL;
}

kc_status target_next_draws(EssTarget *target, kc_fit *fit, const kc_progress *progress, int *draws,
                            kc_error *error) {
    g_autoptr(kc_summary) summary = NULL;
    TRY(summarise_judged(fit, progress, &summary, error));
    *draws = fit->run.draws;
    if (!summary->converged || summary->least_ess < target->ess) {
        // Chains that are yet to mix give an ESS that says little about how long they need.
        const double wanted =
            fmax(MARGIN * target->ess / summary->least_ess, summary->converged ? LEAST_GROWTH : 4);
        const double growth = fmin(wanted, MOST_GROWTH);
        const char *reason = obstacle(target, fit, summary, growth);
        if (reason)
            fit_warn(fit, "Sampling stopped short of a sound ESS of %.0f: %s.", target->ess,
                     reason);
        else
            *draws = (int)ceil(growth * *draws);
    }
    target->last_ess = summary->least_ess;
    target->last_draws = fit->run.draws;
    return KC_OK;
}
