// Checks that the chains have forgotten their starts, agree with each other, and are long enough.
#include <stdlib.h>

#include "host/summary/case.h"
#include "host/summary/significance.h"

#define TOLERABLE_MEMORY 0.05 // Covariance between the start and the end of a chain.
#define ORDINARY_TIME 10.0    // Draws for each effective one.
#define GROSS_DRIFT 0.5
#define FROZEN_MOTION 0.01

enum { LEAST_ESS = 400 };

static const char *aspect_of(Flaw flaw) { return flaw.is_folded ? "spread" : "level"; }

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
           case_is_significant(c, student_deviate(screen->distance, chains - 2), 2 * chains);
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
    case_warn(c, "%d of %d chains %s apart from the rest: in chain %d, %s %s.", count, chains,
              count == 1 ? "stands" : "stand", outliers[0] + 1,
              case_name(c, is_stuck ? worst->motion_column : worst->distance_column),
              is_stuck ? "hardly moves" : "stays far from where the others are");
    if (is_stuck)
        case_reject(c, count == 1 ? "a chain is stuck" : "some chains are stuck",
                    "Lengthen --warmup; if that does not help, reparameterise the model");
    else
        case_reject(c, "some chains sit in a region of their own",
                    "Lengthen --warmup; if they stay there, the posterior has several modes");
}

// Chains are independent, so their first quarters against their last make a paired t test.
static double drift(const Case *c, const Mixing *scores) {
    const double chains = (double)c->reduction->shape.chains;
    const double variance = scores->first_variance + scores->last_variance - 2 * scores->covariance;
    const double t = scores->drift / sqrt(variance / chains);
    return case_is_significant(c, student_deviate(t, chains - 1), 4) ? fabs(scores->drift) : 0;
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
    return case_is_significant(c, deviate, 2) ? sqrt(scores->superchain_variance - expected) : 0;
}

static void check_warmup(Case *c) {
    const Flaw moved = case_worst_flaw(c, drift),
               remembered = case_worst_flaw(c, superchain_excess);
    if (moved.size > GROSS_DRIFT) // That explains whatever else has failed, so it comes first.
        c->fault = NULL;
    if (remembered.size > TOLERABLE_BIAS) {
        case_warn(c,
                  "The %s of %s depends on where a chain started, by %.2g sd (nested R-hat %.4f).",
                  aspect_of(remembered), case_name(c, remembered.column), remembered.size,
                  c->summary->rows[remembered.column].nested_rhat);
        case_reject(c, "the chains remember where they started",
                    "Lengthen --warmup; if that does not help, the posterior has several modes");
    }
    if (moved.size > TOLERABLE_BIAS) {
        case_warn(c, "The %s of %s drifts by %.2g sd from the first draws to the last.",
                  aspect_of(moved), case_name(c, moved.column), moved.size);
        case_reject(c, "the chains were still drifting after warm-up", "Lengthen --warmup");
    }
}

// Chains in separate modes end where they began, however well each mixes within its own.
static double memory(const Case *c, const Mixing *scores) {
    const double degrees = (double)c->reduction->shape.chains - 2;
    const double r = scores->covariance / sqrt(scores->first_variance * scores->last_variance);
    const double t = r * sqrt(degrees / fmax(1 - r * r, 1e-16));
    return degrees > 0 && case_is_significant(c, student_deviate(t, degrees), 2)
               ? scores->covariance
               : 0;
}

// R-hat, where the sequences' means differ by more than the least acceptable ESS, or an ordinary
// autocorrelation, could explain. A fixed limit would fail every run of short chains.
static double excess_rhat(const Case *c, const Mixing *scores) {
    const double sequences = (double)c->reduction->shape.sequences;
    const double allowed =
        fmax(sequences / LEAST_ESS, ORDINARY_TIME / (double)c->reduction->shape.rows);
    const double ratio = (scores->rhat * scores->rhat - 1) / allowed;
    return ratio > 1 &&
                   case_is_significant(c, variance_ratio_deviate(ratio, sequences - 1, INFINITY), 2)
               ? scores->rhat
               : 0;
}

static void check_agreement(Case *c) {
    Flaw flaw = case_worst_flaw(c, excess_rhat);
    if (flaw.size == 0) {
        flaw = case_worst_flaw(c, memory);
        if (flaw.size <= TOLERABLE_MEMORY)
            return;
    }
    const Mixing *scores = &c->reduction->mixing[flaw.column][flaw.is_folded];
    case_warn(c, "The chains disagree about the %s of %s (R-hat %.3f).", aspect_of(flaw),
              case_name(c, flaw.column), scores->rhat);
    case_reject_as_short(
        c, "the chains have not mixed",
        "Take more --draws in each chain; if they still disagree, the posterior has several "
        "modes or needs reparameterising");
}

void check_chains(Case *c) {
    check_each_chain(c);
    check_warmup(c);
    check_agreement(c);
    if (c->reduction->shape.chains == 1 && c->tested > 0)
        case_warn(c, "One chain cannot show whether it missed a mode; run at least 4 --chains.");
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

void check_precision(Case *c) {
    double least = INFINITY;
    int64_t worst = 0;
    for (int64_t column = 0; column < c->reduction->count; column++)
        if (case_tests(c, column) && least_ess(c, column) < least) {
            least = least_ess(c, column);
            worst = column;
        }
    if (least < LEAST_ESS) {
        case_warn(c, "%s has an effective sample size of %.0f, and %d are needed.",
                  case_name(c, worst), floor(least), LEAST_ESS);
        case_reject_as_short(c, "there are too few effective draws",
                             arena_printf(c->arena, "Take at least %.0f times as many --draws",
                                          ceil(1.25 * LEAST_ESS / least)));
    }
    c->least_ess = least;
}
