// One chain's round as a state machine: a gradient comes in, and the next position goes out.
#ifndef KILOCHAIN_KERNELS_NUTS_CHAIN_H
#define KILOCHAIN_KERNELS_NUTS_CHAIN_H

#include "kernels/nuts/tree.h"

// While a chain has a step size of its own. No posterior that the metric fits takes a longer step,
// and one could fling the chain onto a distant slope that takes hundreds of iterations to descend.
#define OWN_ACCEPTANCE 0.8
#define LONGEST_OWN_STEP 4
#define SHORTEST_OWN_STEP 1e-100

#define SMOOTH_CLIMB 4 // Steps. A climb that ends sooner may have overshot.

// What the model and the leapfrog step found at a chain's position.
typedef struct {
    Leaf leaf;
    double weight;
    int rejection;
} Evaluation;

// The energy is finite only if the density and its gradient are.
DEVICE bool is_valid(const Evaluation *found) { return fabs(found->leaf.energy) < INFINITY; }

DEVICE bool is_awake(int phase) { return phase != CHAIN_RESTING && phase != CHAIN_FAILED; }
DEVICE bool is_busy(const Walker *w) { return is_awake(w->chain.phase); }

DEVICE double *point_row(const Walker *w) {
    return w->args->points + (int64_t)w->number * DIMENSION;
}

// Chains of one superchain draw the same points, and those of the next their mirror images. So even
// two chains start on both sides of a symmetry, such as that of a sign or of a mixture's labels.
DEVICE void draw_start(Walker *w) {
    const NutsArgs *args = w->args;
    const int superchain = (args->first_chain + w->number) / args->superchain_size;
    const double reach = superchain % 2 ? -args->init_radius : args->init_radius;
    real *position = position_of(w);
    FOR_ELEMENTS (i) {
        Random stream = random_stream(args->seed, RANDOM_START, superchain / 2, w->chain.starts);
        stream.counter.word[0] = i;
        ELEMENT(position, i) = reach * (2 * random_uniform(&stream) - 1);
    }
    w->chain.starts++;
    w->chain.tally.attempts++;
}

// Carries out the host's order, if there is one.
DEVICE void begin_round(Walker *w) {
    if (w->chain.phase != CHAIN_TO_START && w->chain.phase != CHAIN_TO_CONTINUE)
        return;
    real *position = position_of(w);
    clear_vector(momentum_of(w));
    clear_vector(stored(w, VECTOR_GRADIENT_SQUARES));
    clear_vector(position);
    if (w->chain.phase == CHAIN_TO_START)
        draw_start(w);
    else
        FOR_ELEMENTS (i)
            ELEMENT(position, i) = point_row(w)[i];
    w->tree.step = w->tree.probe_direction = 0;
    w->chain.phase = CHAIN_ARRIVING;
}

DEVICE int late_iterations(const Walker *w) { return (w->args->iterations + 1) / 2; }

DEVICE void end_round(Walker *w) {
    write_row(point_row(w), stored(w, sample_point(w)));
    real logs = splat(0);
    FOR_ELEMENTS (i)
        lane_of(logs, 0) += log(ELEMENT(stored(w, VECTOR_GRADIENT_SQUARES), i) + 1e-30);
    w->chain.tally.log_volume = -0.5 * crew_sum(logs);
    w->chain.tally.last_lp = w->tree.sample.lp;
    w->chain.phase = CHAIN_RESTING;
}

// A density that ceases to be finite while the trajectory is still smooth has a wall there.
DEVICE void count_rejection(Tally *tally, const Evaluation *found, bool was_smooth) {
    const bool is_wall = was_smooth && !(fabs(found->leaf.lp) < INFINITY);
    const int cause = found->rejection == 0 && is_wall ? CAUSE_NOT_FINITE : found->rejection;
    if (cause == 0)
        return;
    tally->rejections++;
    if (tally->cause_lead == 0)
        tally->cause = cause;
    tally->cause_lead += tally->cause == cause ? 1 : -1;
}

DEVICE void record_point(const Walker *w, int draw) {
    const Record *record = &w->args->record;
    if (w->chain.row < 0)
        return;
    const int64_t row = (int64_t)w->chain.row * record->draws + draw;
    write_row(record->positions + row * DIMENSION, stored(w, sample_point(w)));
    if (record->gradients)
        write_row(record->gradients + row * DIMENSION, stored(w, sample_point(w) + 1));
}

DEVICE void record_statistics(const Walker *w, int draw, TreeOutcome outcome) {
    const Record *record = &w->args->record;
    if (!record->statistics || crew_rank() != 0)
        return;
    const int64_t column = (int64_t)record->rows * record->draws;
    double *values = record->statistics + (int64_t)w->chain.row * record->draws + draw;
    values[column * STATISTIC_LP] = w->tree.sample.lp;
    values[column * STATISTIC_ACCEPTANCE_RATE] = w->tree.acceptance / w->tree.leaves;
    values[column * STATISTIC_STEP_SIZE] = w->chain.step_size;
    values[column * STATISTIC_TREE_DEPTH] = w->tree.depth;
    values[column * STATISTIC_N_STEPS] = w->tree.leaves;
    values[column * STATISTIC_DIVERGING] = outcome == TREE_DIVERGED;
    values[column * STATISTIC_ENERGY] = w->tree.sample.energy;
}

DEVICE void tally_mass(Walker *w) {
    const double share = 1.0 / late_iterations(w);
    const real *gradient = stored(w, sample_point(w) + 1);
    real *squares = stored(w, VECTOR_GRADIENT_SQUARES);
    FOR_PACKS (j)
        squares[j] += share * gradient[j] * gradient[j];
    w->chain.tally.mean_lp += share * w->tree.sample.lp;
}

// False if the step size met a limit.
DEVICE bool rescale_step(Walker *w, double factor) {
    const double wanted = w->chain.step_size * factor;
    w->chain.step_size = wanted > LONGEST_OWN_STEP    ? LONGEST_OWN_STEP
                         : wanted < SHORTEST_OWN_STEP ? SHORTEST_OWN_STEP
                                                      : wanted;
    return w->chain.step_size == wanted;
}

DEVICE void end_iteration(Walker *w, TreeOutcome outcome) {
    Tally *tally = &w->chain.tally;
    const Record *record = &w->args->record;
    const double acceptance = w->tree.acceptance / w->tree.leaves;
    tally->acceptance += acceptance;
    tally->rough += w->tree.is_rough;
    tally->divergences += outcome == TREE_DIVERGED;
    if (++tally->iterations % record->thin == 0) {
        record_point(w, tally->iterations / record->thin - 1);
        record_statistics(w, tally->iterations / record->thin - 1, outcome);
    }
    if (record->gradients && w->args->iterations - tally->iterations < late_iterations(w))
        tally_mass(w);
    // From 3/7 to 3/2: quick enough to follow a falling chain, without dual averaging's wild
    // swings.
    if (w->chain.tunes_step)
        rescale_step(w, 3 / (2 + (1 - acceptance) / (1 - OWN_ACCEPTANCE)));
}

// Takes the round's first point if it is valid. If not, draws another, and returns false.
DEVICE bool arrive(Walker *w, const Evaluation *found) {
    Chain *chain = &w->chain;
    if (!is_valid(found)) {
        count_rejection(&chain->tally, found, true);
        clear_vector(momentum_of(w));
        if (chain->tally.attempts < NUTS_START_ATTEMPTS)
            draw_start(w);
        else
            chain->phase = CHAIN_FAILED;
        return false;
    }
    store_point(w, sample_point(w));
    w->tree.sample = found->leaf;
    chain->tally.first_lp = found->leaf.lp;
    chain->phase = chain->tunes_step ? CHAIN_PROBING : CHAIN_MOVING;
    if (w->args->iterations == 0)
        record_point(w, 0);
    return true;
}

// Whether the density is higher by this much, and by at least half of what the gradients promised.
// A wild step may land higher by luck, but somewhere that takes long to leave.
DEVICE bool has_risen(const Walker *w, const Evaluation *found, double least) {
    const double start = w->tree.start_energy;
    return is_valid(found) && found->leaf.lp > w->tree.sample.lp + least &&
           found->leaf.energy - start < found->leaf.lp + start;
}

// Whether the density has risen by more than any momentum of the typical set could pay for.
DEVICE bool rises_steeply(const Walker *w, const Evaluation *found) {
    return w->chain.tunes_step && has_risen(w, found, 10 + 4 * sqrt((double)DIMENSION));
}

// Doubles or halves the step size until it is the largest at which one step is likely accepted. Far
// out, where rounding swamps the energy, halving also ends at a step that gains much.
DEVICE void probe(Walker *w, const Evaluation *found) {
    const int before = w->tree.probe_direction;
    const bool is_short = found->weight > OWN_ACCEPTANCE || (before < 0 && rises_steeply(w, found));
    const int direction = is_short ? 1 : -1;
    const bool is_free = (is_short && before < 0) || rescale_step(w, is_short ? 2 : 0.5);
    w->tree.probe_direction = direction;
    if (direction == -before || !is_free)
        w->chain.phase = CHAIN_MOVING;
}

// Follows the trajectory to its highest point, and stops there. NUTS would keep half of the height
// as momentum and overshoot; this is gradient ascent with momentum, restarted when it stops paying
// (O'Donoghue and Candes, 2015).
DEVICE TreeOutcome climb(Walker *w, const Evaluation *found) {
    Tree *tree = &w->tree;
    tree->leaves++;
    if (has_risen(w, found, 0)) {
        store_point(w, sample_point(w));
        tree->sample = found->leaf;
        w->chain.phase = CHAIN_CLIMBING;
        if (tree->leaves >> w->args->max_depth == 0)
            return TREE_GROWING;
    }
    w->chain.phase = CHAIN_MOVING;
    // These only steer the step size: up after a smooth climb, and otherwise a little down.
    tree->acceptance = tree->leaves * (tree->leaves >= SMOOTH_CLIMB ? 1 : OWN_ACCEPTANCE - 0.1);
    return TREE_ENDED;
}

// Takes in what was found at a busy chain's position, and moves the position on.
DEVICE void advance_chain(Walker *w, const Evaluation *found) {
    Chain *chain = &w->chain;
    TreeOutcome outcome = TREE_ENDED;
    chain->tally.gradients++;
    if (chain->phase == CHAIN_MOVING || chain->phase == CHAIN_CLIMBING) {
        const bool is_far = chain->phase == CHAIN_CLIMBING || rises_steeply(w, found);
        const bool was_smooth = !w->tree.is_rough;
        outcome = is_far ? climb(w, found) : grow_tree(w, found->leaf, found->weight);
        if (outcome == TREE_DIVERGED)
            count_rejection(&chain->tally, found, was_smooth);
        if (outcome != TREE_GROWING)
            end_iteration(w, outcome);
    } else if (chain->phase == CHAIN_PROBING) {
        probe(w, found);
    } else if (!arrive(w, found)) {
        return;
    }

    if (outcome != TREE_GROWING) {
        if (chain->tally.iterations == w->args->iterations && chain->phase == CHAIN_MOVING) {
            end_round(w);
            return;
        }
        begin_tree(w);
    }
    begin_leapfrog(w);
}

#endif
