#include "host/summary/verdict.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "host/summary/case.h"

enum { LEAST_DRAWS = 6 }; // Fewer leave the halves of a chain with no effective sample size.

static void check_values(Case *c) {
    const Reduction *reduction = c->reduction;
    int64_t broken = -1;
    for (int64_t column = reduction->count; column-- > 0;) {
        const int64_t nans = reduction->marginals[column].nan_count;
        c->tested += case_tests(c, column);
        c->has_parameters |=
            reduction->is_judged[column] && strcmp(case_name(c, column), "lp__") != 0;
        // An element that is always NaN was never assigned, which is the model's own business.
        if (reduction->is_judged[column] && nans > 0 && nans < reduction->shape.length)
            broken = column;
    }
    if (broken >= 0) {
        case_warn(c, "%s is not a number in %" PRId64 " of its draws.", case_name(c, broken),
                  reduction->marginals[broken].nan_count);
        case_reject(c, "some draws are not numbers", "Check the model and its data");
    }
    if (c->tested == 0 && c->has_parameters && reduction->shape.draws >= LEAST_DRAWS)
        case_reject(c, "the chains never moved", "Check the model and its starting values");
}

void judge(const kc_fit *fit, const Reduction *reduction, Arena *arena, kc_summary *summary) {
    Case c = {fit, reduction, summary, arena, .warnings = arena_list(arena)};
    for (guint i = 0; i < fit->warnings->len; i++)
        case_warn(&c, "%s", (const char *)fit->warnings->pdata[i]);
    if (fit->run.is_partial)
        case_reject(&c, "the fit is partial, since its run was stopped before the end",
                    "A run with --output can be continued with --resume");
    if (fit->has_failed_origin)
        case_reject(&c, "these are predictions from a fit that has not converged",
                    "Mend that fit, and predict again");
    check_propriety(&c);
    check_values(&c);
    check_sampler(&c);
    if (reduction->shape.draws < LEAST_DRAWS && (c.has_parameters || c.tested > 0)) {
        case_reject_as_short(&c, "the chains are too short to judge",
                             arena_printf(arena, "Keep at least %d --draws in each", LEAST_DRAWS));
    } else {
        check_chains(&c);
        check_precision(&c);
        check_moments(&c);
        check_funnel_length(&c);
    }

    summary->converged = !c.fault;
    summary->least_ess = c.tested > 0 ? c.least_ess : INFINITY;
    if (c.fault)
        summary->verdict = arena_printf(arena, "Not converged: %s. %s.", c.fault, c.remedy);
    else if (c.tested == 0)
        summary->verdict = "Converged: no parameter was sampled, so there is nothing to check.";
    else
        summary->verdict = arena_printf(
            arena, "Converged: every check passed, with an effective sample size of at least %.0f.",
            floor(c.least_ess));
    summary->warning_count = (int)c.warnings->len;
    summary->warnings = (const char *const *)c.warnings->pdata;
}
