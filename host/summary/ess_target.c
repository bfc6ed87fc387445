#include "host/summary/ess_target.h"

#include <math.h>

#include "host/summary/judged.h"

// Each look costs a summary, so aim past the target, but do not stake much on a rough estimate.
static const double MARGIN = 1.1, LEAST_GROWTH = 1.2, MOST_GROWTH = 16;

// Why going on to this many draws would not help, or NULL.
static const char *obstacle(const EssTarget *target, const Run *run, const kc_summary *summary,
                            double goal) {
    if (!summary->converged && !summary->needs_more_draws)
        return "more draws would not mend what the verdict found";
    if (run->goal >= 4 * target->last_draws && summary->least_ess < 1.5 * target->last_ess)
        return "the ESS does not grow with the draws";
    if (!run_can_reach(run, goal))
        return "there is no room for more draws; use --output, --keep or --thin";
    return NULL;
}

kc_status target_pursue(EssTarget *target, Run *run, const kc_progress *progress, kc_error *error) {
    g_autoptr(kc_summary) summary = NULL;
    TRY(summarise_judged(run->fit, progress, &summary, error));
    if (summary->converged && summary->least_ess >= target->ess)
        return KC_OK;
    // Chains that are yet to mix give an ESS that says little about how long they need.
    const double wanted =
        fmax(MARGIN * target->ess / summary->least_ess, summary->converged ? LEAST_GROWTH : 4);
    const double goal = ceil(fmin(wanted, MOST_GROWTH) * run->goal);
    const char *reason = obstacle(target, run, summary, goal);
    if (reason) {
        fit_warn(run->fit, "Sampling stopped short of a sound ESS of %.0f: %s.", target->ess,
                 reason);
        return KC_OK;
    }
    target->last_ess = summary->least_ess;
    target->last_draws = run->goal;
    return run_extend(run, (int)goal, error);
}
