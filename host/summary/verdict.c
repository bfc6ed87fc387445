// The verdict. With thousands of chains a harmless flaw is many standard errors, and with few a
// real one may be noise: so a check fails only on a flaw that is both beyond chance, allowing for
// the number of variables, and large enough to matter. Sizes are in normal scores, where a
// posterior has unit variance whatever its shape. docs/diagnostics.md states each rule.
#include "host/summary/verdict.h"

#include <inttypes.h>
#include <string.h>

#include "host/summary/significance.h"

#define FALSE_ALARMS 0.002 // The chance that one check fails a converged run.
#define TOLERABLE_BIAS 0.02
#define TOLERABLE_MEMORY 0.05 // Covariance between the start and the end of a chain.
#define ORDINARY_TIME 10.0    // Draws for each effective one.
#define FROZEN_MOTION 0.01
#define LOW_EBFMI 0.3
#define TOLERABLE_DIVERGENCES 0.002
#define DRAWS_MISSED 40 // For each divergence, as measured on the baseball funnel.

enum { LEAST_DRAWS = 6, LEAST_ESS = 400 };

typedef struct {
    const Reduction *reduction;
    kc_summary *summary;
    Arena *arena;
    GPtrArray *warnings;
    int64_t tested;             // Judged columns whose draws vary.
    bool has_parameters;        // Something besides lp is judged.
    const char *fault, *remedy; // Of the first check that failed.
} Case;

static void add_warning(Case *c, char *text) {
    g_ptr_array_add(c->warnings, arena_adopt(c->arena, text, g_free));
}
#define WARN(c, ...) add_warning(c, g_strdup_printf(__VA_ARGS__))

// Fails the run. A warning gives the evidence.
static void reject(Case *c, const char *fault, const char *remedy) {
    if (!c->fault) {
        c->fault = fault;
        c->remedy = remedy;
    }
}

static const char *name_of(const Case *c, int64_t column) { return c->summary->rows[column].name; }

static bool is_tested(const Case *c, int64_t column) {
    const Marginal *marginal = &c->reduction->marginals[column];
    return c->reduction->is_judged[column] && marginal->least < marginal->greatest;
}

// Whether a normal deviate is beyond chance, where each tested column has this many tries.
static bool is_significant(const Case *c, double deviate, double tries) {
    return normal_upper_tail(deviate) * tries * (double)c->tested < FALSE_ALARMS;
}

// The size of a flaw in one series of scores, if it is beyond chance; otherwise 0.
typedef double Measure(const Case *c, const Mixing *scores);

typedef struct {
    double size;
    int64_t column;
    bool is_folded; // It is in the spread of the draws rather than their location.
} Flaw;

static Flaw worst_flaw(const Case *c, Measure *measure) {
    Flaw worst = {0};
    for (int64_t column = 0; column < c->reduction->count; column++)
        for (int kind = SERIES_BULK; kind <= SERIES_FOLDED && is_tested(c, column); kind++) {
            const double size = measure(c, &c->reduction->mixing[column][kind]);
            if (size > worst.size)
                worst = (Flaw){size, column, kind == SERIES_FOLDED};
        }
    return worst;
}

static const char *aspect_of(Flaw flaw) { return flaw.is_folded ? "spread" : "level"; }

static void check_values(Case *c) {
    const Reduction *reduction = c->reduction;
    int64_t broken = -1;
    for (int64_t column = reduction->count; column-- > 0;) {
        const int64_t nans = reduction->marginals[column].nan_count;
        c->tested += is_tested(c, column);
        c->has_parameters |=
            reduction->is_judged[column] && strcmp(name_of(c, column), "lp__") != 0;
        // An element that is always NaN was never assigned, which is the model's own business.
        if (reduction->is_judged[column] && nans > 0 && nans < reduction->shape.length)
            broken = column;
    }
    if (broken >= 0) {
        WARN(c, "%s is not a number in %" PRId64 " of its draws.", name_of(c, broken),
             reduction->marginals[broken].nan_count);
        reject(c, "some draws are not numbers", "Check the model and its data");
    }
    if (c->tested == 0 && c->has_parameters && reduction->shape.draws >= LEAST_DRAWS)
        reject(c, "the chains never moved", "Check the model and its starting values");
}

static const char *shorter_steps(const Case *c) {
    const double target = c->summary->run.adapt_delta;
    if (target >= 0.99)
        return "Reparameterise the model, for instance in non-centred form";
    return arena_printf(c->arena, "Try --adapt-delta %s, or reparameterise the model",
                        target < 0.95 ? "0.95" : "0.99");
}

// The bias that divergences point to, where they gather in one tail and it would show beside the
// Monte Carlo error.
static double divergent_bias(const Case *c, const Mixing *scores) {
    const double sum = fabs(scores->divergent_sum);
    const double bias = DRAWS_MISSED * sum / (double)c->reduction->shape.kept;
    const bool is_gathered = is_significant(c, sum / sqrt((double)c->summary->divergences), 2);
    return is_gathered && bias > 3 / sqrt(scores->ess) ? bias : 0;
}

static void check_divergences(Case *c) {
    const int64_t count = c->summary->divergences, length = c->reduction->shape.length;
    if (count == 0)
        return;
    const double rate = (double)count / (double)length;
    const Flaw flaw = worst_flaw(c, divergent_bias);
    // With a low E-BFMI, any divergence marks the neck of a funnel.
    const bool is_harmful =
        flaw.size > TOLERABLE_BIAS || rate > TOLERABLE_DIVERGENCES || c->summary->ebfmi < LOW_EBFMI;
    const char *reading = is_harmful ? "" : "; so few point to no bias that matters";
    if (flaw.size > TOLERABLE_BIAS) {
        const bool is_high = c->reduction->mixing[flaw.column][SERIES_BULK].divergent_sum > 0;
        reading = arena_printf(c->arena, ", mostly where %s is %s", name_of(c, flaw.column),
                               is_high ? "high" : "low");
    }
    WARN(c, "%" PRId64 " of %" PRId64 " draws (%.2g%%) diverged%s.", count, length, 100 * rate,
         reading);
    if (is_harmful)
        reject(c, "divergences show that part of the posterior is out of reach", shorter_steps(c));
}

// Long before a step size diverges in the neck of a funnel, it is rejected there: chains seldom get
// in, and the tail comes out too thin with no divergence to show for it.
static void check_tails(Case *c) {
    static const struct {
        int percent;
        double least_acceptance;
    } tails[TAILS] = {[TAIL_WIDE] = {5, 0.3}, [TAIL_FAR] = {1, 0.15}};
    for (int tail = 0; tail < TAILS; tail++) {
        double least = tails[tail].least_acceptance;
        int64_t worst = -1;
        for (int64_t column = 0; column < c->reduction->count; column++) {
            const double rate = c->reduction->mixing[column][SERIES_BULK].tail_acceptance[tail];
            if (rate < least) {
                least = rate;
                worst = column;
            }
        }
        if (worst >= 0) {
            WARN(c, "In a %d%% tail of %s the sampler's acceptance falls to %.2f.",
                 tails[tail].percent, name_of(c, worst), least);
            reject(c, "the sampler stalls in a tail of the posterior, so estimates may be biased",
                   shorter_steps(c));
            return;
        }
    }
}

static int compare_screens(const void *a, const void *b, void *all) {
    const ChainScreen *x = (ChainScreen *)all + *(const int *)a;
    const ChainScreen *y = (ChainScreen *)all + *(const int *)b;
    const double first = fmax(x->distance, 1) / x->motion,
                 second = fmax(y->distance, 1) / y->motion;
    return (first < second) - (first > second);
}

// A mean of few squared steps can be small by chance. Steps are taken to count a quarter each,
// since samplers repeat draws and their steps are correlated.
static bool is_frozen(const Case *c, const ChainScreen *screen) {
    const SplitShape *shape = &c->reduction->shape;
    const double degrees = (double)shape->draws / 4;
    const double log_chance = degrees / 2 * (log(screen->motion) + 1 - screen->motion);
    return screen->motion < FROZEN_MOTION &&
           exp(log_chance) * (double)(shape->chains * c->tested) < FALSE_ALARMS;
}

static bool is_distant(const Case *c, const ChainScreen *screen) {
    const double chains = (double)c->reduction->shape.chains;
    return screen->distance > 0 &&
           is_significant(c, student_deviate(screen->distance, chains - 2), 2 * chains);
}

static void check_each_chain(Case *c) {
    ChainScreen *screens = c->reduction->screens;
    const int chains = (int)c->reduction->shape.chains;
    int *outliers = ARENA_NEW(c->arena, int, chains), count = 0;
    for (int chain = 0; chain < chains; chain++)
        if (is_frozen(c, &screens[chain]) || is_distant(c, &screens[chain]))
            outliers[count++] = chain;
    qsort_r(outliers, count, sizeof *outliers, compare_screens, screens);
    c->summary->outlying_chains = outliers;
    c->summary->outlying_chain_count = count;
    if (count == 0)
        return;
    const ChainScreen *worst = &screens[outliers[0]];
    const bool is_stuck = is_frozen(c, worst);
    WARN(c, "%d of %d chains %s apart from the rest: in chain %d, %s %s.", count, chains,
         count == 1 ? "stands" : "stand", outliers[0] + 1,
         name_of(c, is_stuck ? worst->motion_column : worst->distance_column),
         is_stuck ? "hardly moves" : "stays far from where the others are");
    if (is_stuck)
        reject(c, count == 1 ? "a chain is stuck" : "some chains are stuck",
               "Lengthen --warmup; if that does not help, reparameterise the model");
    else
        reject(c, "some chains sit in a region of their own",
               "Lengthen --warmup; if they stay there, the posterior has several modes");
}

// Chains are independent, so their first quarters against their last make a paired t test.
static double drift(const Case *c, const Mixing *scores) {
    const double chains = (double)c->reduction->shape.chains;
    const double variance = scores->first_variance + scores->last_variance - 2 * scores->covariance;
    const double t = scores->drift / sqrt(variance / chains);
    return is_significant(c, student_deviate(t, chains - 1), 4) ? fabs(scores->drift) : 0;
}

// The standard deviation of superchains' means beyond what their chains' spread explains: nested
// R-hat as an analysis of variance.
static double superchain_excess(const Case *c, const Mixing *scores) {
    const SplitShape *shape = &c->reduction->shape;
    const double size = (double)shape->superchain_size, count = (double)shape->chains / size;
    if (size < 2 || count < 2)
        return 0;
    const double expected = scores->sibling_variance / size;
    const double deviate = variance_ratio_deviate(scores->superchain_variance / expected, count - 1,
                                                  count * (size - 1));
    return is_significant(c, deviate, 2) ? sqrt(scores->superchain_variance - expected) : 0;
}

static void check_warmup(Case *c) {
    const Flaw moved = worst_flaw(c, drift), remembered = worst_flaw(c, superchain_excess);
    if (remembered.size > TOLERABLE_BIAS) {
        WARN(c, "The %s of %s depends on where a chain started, by %.2g sd (nested R-hat %.4f).",
             aspect_of(remembered), name_of(c, remembered.column), remembered.size,
             c->summary->rows[remembered.column].nested_rhat);
        reject(c, "the chains remember where they started",
               "Lengthen --warmup; if that does not help, the posterior has several modes");
    }
    if (moved.size > TOLERABLE_BIAS) {
        WARN(c, "The %s of %s drifts by %.2g sd from the first draws to the last.",
             aspect_of(moved), name_of(c, moved.column), moved.size);
        reject(c, "the chains were still drifting after warm-up", "Lengthen --warmup");
    }
}

// Chains in separate modes end where they began, however well each mixes within its own.
static double memory(const Case *c, const Mixing *scores) {
    const double degrees = (double)c->reduction->shape.chains - 2;
    const double r = scores->covariance / sqrt(scores->first_variance * scores->last_variance);
    const double t = r * sqrt(degrees / fmax(1 - r * r, 1e-16));
    return degrees > 0 && is_significant(c, student_deviate(t, degrees), 2) ? scores->covariance
                                                                            : 0;
}

// R-hat, where the sequences' means differ by more than the least acceptable ESS, or an ordinary
// autocorrelation, could explain. A fixed limit would fail every run of short chains.
static double excess_rhat(const Case *c, const Mixing *scores) {
    const double sequences = (double)c->reduction->shape.sequences;
    const double allowed =
        fmax(sequences / LEAST_ESS, ORDINARY_TIME / (double)c->reduction->shape.rows);
    const double ratio = (scores->rhat * scores->rhat - 1) / allowed;
    return ratio > 1 && is_significant(c, variance_ratio_deviate(ratio, sequences - 1, INFINITY), 2)
               ? scores->rhat
               : 0;
}

static void check_agreement(Case *c) {
    Flaw flaw = worst_flaw(c, excess_rhat);
    if (flaw.size == 0) {
        flaw = worst_flaw(c, memory);
        if (flaw.size <= TOLERABLE_MEMORY)
            return;
    }
    const Mixing *scores = &c->reduction->mixing[flaw.column][flaw.is_folded];
    WARN(c, "The chains disagree about the %s of %s (R-hat %.3f).", aspect_of(flaw),
         name_of(c, flaw.column), scores->rhat);
    reject(c, "the chains have not mixed",
           "Take more --draws in each chain; if they still disagree, the posterior has several "
           "modes or needs reparameterising");
}

// The least of a column's effective sample sizes that are defined.
static double least_ess(const Case *c, int64_t column) {
    const SplitShape *shape = &c->reduction->shape;
    const Mixing *mixing = c->reduction->mixing[column], *bulk = &mixing[SERIES_BULK];
    const double ess = fmin(bulk->ess, fmin(mixing[SERIES_LOW].ess, mixing[SERIES_HIGH].ess));
    // Chains that are too short to show their autocorrelation overstate it.
    return shape->chains > shape->draws
               ? fmin(ess, (double)shape->chains * bulk->variance / bulk->chain_variance)
               : ess;
}

// Returns the least effective sample size.
static double check_precision(Case *c) {
    double least = INFINITY;
    int64_t worst = 0;
    for (int64_t column = 0; column < c->reduction->count; column++)
        if (is_tested(c, column) && least_ess(c, column) < least) {
            least = least_ess(c, column);
            worst = column;
        }
    if (least < LEAST_ESS) {
        WARN(c, "%s has an effective sample size of %.0f, and %d are needed.", name_of(c, worst),
             floor(least), LEAST_ESS);
        reject(c, "there are too few effective draws",
               arena_printf(c->arena, "Take at least %.0f times as many --draws",
                            ceil(1.25 * LEAST_ESS / least)));
    }
    return least;
}

// What makes sampling slow, or the checks weaker, without making the draws wrong.
static void add_cautions(Case *c) {
    const kc_summary *summary = c->summary;
    if (summary->max_depth_hits > 0)
        WARN(c,
             "%" PRId64 " of %" PRId64 " draws reached the greatest tree depth, %d, which slows "
             "mixing; raise --max-depth or reparameterise the model.",
             summary->max_depth_hits, c->reduction->shape.length, summary->run.max_depth);
    if (summary->ebfmi < LOW_EBFMI)
        WARN(c,
             "E-BFMI is %.2f, below %.1f: the sampler is slow to reach the tails; a "
             "reparameterisation may help.",
             summary->ebfmi, LOW_EBFMI);
    if (summary->run.chains == 1 && c->tested > 0)
        WARN(c, "One chain cannot show whether it missed a mode; run at least 4 --chains.");
}

void judge(const kc_fit *fit, const Reduction *reduction, Arena *arena, kc_summary *summary) {
    Case c = {reduction, summary, arena, .warnings = arena_list(arena)};
    for (guint i = 0; i < fit->warnings->len; i++)
        add_warning(&c, g_strdup(fit->warnings->pdata[i]));
    check_values(&c);
    check_divergences(&c);
    check_tails(&c);
    double ess = INFINITY;
    if (reduction->shape.draws < LEAST_DRAWS && (c.has_parameters || c.tested > 0)) {
        reject(&c, "the chains are too short to judge",
               arena_printf(arena, "Keep at least %d --draws in each", LEAST_DRAWS));
    } else {
        check_each_chain(&c);
        check_warmup(&c);
        check_agreement(&c);
        ess = check_precision(&c);
    }
    add_cautions(&c);

    summary->converged = !c.fault;
    if (c.fault)
        summary->verdict = arena_printf(arena, "Not converged: %s. %s.", c.fault, c.remedy);
    else if (isinf(ess))
        summary->verdict = "Converged: no parameter was sampled, so there is nothing to check.";
    else
        summary->verdict = arena_printf(
            arena, "Converged: every check passed, with an effective sample size of at least %.0f.",
            floor(ess));
    summary->warning_count = (int)c.warnings->len;
    summary->warnings = (const char *const *)c.warnings->pdata;
}
