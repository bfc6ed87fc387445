// Checks on NUTS's own statistics. The limits are calibrated on funnels, where estimates are known
// to be biased, beside posteriors with steep walls, where they are not.
#include <inttypes.h>
#include <math.h>

#include "host/summary/case.h"
#include "host/summary/judged.h"

#define LOW_EBFMI 0.3
#define TOLERABLE_DIVERGENCES 0.01
#define USUAL_TARGET 0.8
#define OPEN_TAIL 0.25 // Acceptance in the outer 1%.
#define SLOW_ESS_SHARE 0.2
#define DRAWS_MISSED 40 // For each divergence, as measured on the baseball funnel.

// Non-centred baseball seldom has more, and its beta form seldom less.
#define SUSPECT_ERROR_RATIO 5.8

static const char *ask_for_shorter_steps(Case *c) {
    c->summary->wants_shorter_steps = true;
    const double target = c->summary->run.adapt_delta;
    if (target >= 0.99)
        return "Reparameterise the model, for instance in non-centred form";
    return arena_printf(c->arena, "Try --adapt-delta %s, or reparameterise the model",
                        target < 0.95 ? "0.95" : "0.99");
}

// The bias that divergences point to, where they gather in a tail that is hard to enter and it
// would show beside the Monte Carlo error. Trajectories that overshoot into a wall diverge
// harmlessly.
static double divergent_bias(const Case *c, const Mixing *scores) {
    const double sum = fabs(scores->divergent_sum);
    const double bias = DRAWS_MISSED * sum / (double)c->reduction->shape.kept;
    if (scores->tail_acceptance[TAIL_FAR] > OPEN_TAIL || !(bias > 3 / sqrt(scores->ess)))
        return 0;
    return case_is_significant(c, sum / sqrt((double)c->summary->divergences), 2) ? bias : 0;
}

static void check_divergences(Case *c) {
    const int64_t count = c->summary->divergences, length = c->reduction->shape.length;
    if (count == 0)
        return;
    const double rate = (double)count / (double)length;
    const Flaw flaw = case_worst_flaw(c, divergent_bias);
    // With a low E-BFMI, any divergence marks the neck of a funnel.
    const bool is_harmful =
        flaw.size > TOLERABLE_BIAS || rate > TOLERABLE_DIVERGENCES || c->summary->ebfmi < LOW_EBFMI;
    const char *reading = is_harmful ? "" : ", with no sign that this biases the rest";
    if (flaw.size > TOLERABLE_BIAS) {
        const bool is_high = c->reduction->mixing[flaw.column][SERIES_BULK].divergent_sum > 0;
        reading = arena_printf(c->arena, ", mostly where %s is %s", case_name(c, flaw.column),
                               is_high ? "high" : "low");
    }
    case_warn(c, "%" PRId64 " of %" PRId64 " draws (%.2g%%) diverged%s.", count, length, 100 * rate,
              reading);
    if (is_harmful && 2 * c->summary->run.rejections > count)
        case_reject(c,
                    "the model rejects many points, so part of the posterior may be out of reach",
                    "Declare constraints that keep the parameters valid");
    else if (is_harmful)
        case_reject(c, "divergences show that part of the posterior is out of reach",
                    ask_for_shorter_steps(c));
}

// Long before a step size diverges in the neck of a funnel, it is rejected there: chains seldom get
// in, and the tail comes out too thin with no divergence to show for it. A steep wall also lowers
// the acceptance, but less, and chains leave it at once.
static void check_tails(Case *c) {
    static const struct {
        int tail, percent;
        double acceptance, ess_share; // It takes both being lower.
    } stalls[] = {
        {TAIL_WIDE, 5, 0.3, INFINITY},
        {TAIL_WIDE, 5, 0.45, SLOW_ESS_SHARE},
        {TAIL_FAR, 1, 0.12, INFINITY},
    };
    const double target = c->summary->run.adapt_delta;
    const double leniency = target > 0 ? fmin(target / USUAL_TARGET, 1) : 1;
    for (size_t i = 0; i < G_N_ELEMENTS(stalls); i++) {
        double least = leniency * stalls[i].acceptance;
        int64_t worst = -1;
        for (int64_t column = 0; column < c->reduction->count; column++) {
            const Mixing *mixing = c->reduction->mixing[column];
            const double rate = mixing[SERIES_BULK].tail_acceptance[stalls[i].tail];
            const double ess = fmin(mixing[SERIES_LOW].ess, mixing[SERIES_HIGH].ess);
            if (rate < least && ess < stalls[i].ess_share * (double)c->reduction->shape.kept) {
                least = rate;
                worst = column;
            }
        }
        if (worst >= 0) {
            case_warn(c, "In a %d%% tail of %s the sampler's acceptance falls to %.2f.",
                      stalls[i].percent, case_name(c, worst), least);
            case_reject(c,
                        "the sampler stalls in a tail of the posterior, so estimates may be biased",
                        ask_for_shorter_steps(c));
            return;
        }
    }
}

// A run that has not happened to go deep into a mild funnel passes the checks above, with a tail
// that is too thin. Even so its energy error is many times as large there as elsewhere.
// Returns the column in whose tail that is most so, or -1.
static int64_t suspected_neck(const Case *c) {
    double least = pow(c->summary->run.adapt_delta, SUSPECT_ERROR_RATIO);
    int64_t neck = -1;
    for (int64_t column = 0; column < c->reduction->count; column++) {
        const double rate = c->reduction->mixing[column][SERIES_BULK].tail_acceptance[TAIL_FAR];
        if (rate < least) {
            least = rate;
            neck = column;
        }
    }
    return neck;
}

void check_funnel_length(Case *c) {
    const int64_t neck = suspected_neck(c);
    if (neck < 0 || c->fault)
        return;
    const double iterations = (double)c->reduction->shape.kept * c->summary->run.thin;
    if (c->least_ess < fmin(FUNNEL_ESS, SLOW_ESS_SHARE * iterations))
        case_warn(c,
                  "%s shows faint signs of a funnel, whose tail fills slowly: with an effective "
                  "sample size under %d, its spread may come out several percent low. Take more "
                  "--draws, or reparameterise the model.",
                  case_name(c, neck), FUNNEL_ESS);
}

void check_sampler(Case *c) {
    c->summary->wants_shorter_steps = suspected_neck(c) >= 0;
    check_divergences(c);
    check_tails(c);
    // These slow the sampler, which the effective sample size then shows.
    const kc_summary *summary = c->summary;
    if (summary->max_depth_hits > 0)
        case_warn(c,
                  "%" PRId64 " of %" PRId64
                  " draws reached the greatest tree depth, %d, which slows "
                  "mixing; raise --max-depth or reparameterise the model.",
                  summary->max_depth_hits, c->reduction->shape.length, summary->run.max_depth);
    if (summary->ebfmi < LOW_EBFMI)
        case_warn(c,
                  "E-BFMI is %.2f, below %.1f: the sampler is slow to reach the tails; a "
                  "reparameterisation may help.",
                  summary->ebfmi, LOW_EBFMI);
}
