// One transition of the No-U-Turn sampler (Hoffman and Gelman, 2014), a leaf at a time.
//
// It is Stan's: multinomial sampling that favours the new half at each doubling, and the
// generalised U-turn test (Betancourt, 2017), also across each pair of merged subtrees.
//
// Number the leaves in the order made, the starting point being 0. The finished subtrees then form
// a stack of spans, one for each binary 1 in the count of leaves, and leaf n completes as many
// merges as n has trailing ones. Span 0 is the trajectory before the current doubling.
#ifndef KILOCHAIN_KERNELS_NUTS_TREE_H
#define KILOCHAIN_KERNELS_NUTS_TREE_H

#include "kernels/nuts/args.h"
#include "kernels/nuts/vectors.h"
#include "kernels/random/normals.h"

#define DIVERGENT_ENERGY_ERROR 1000

// A stable integration never errs by this much. Such errors are the forerunners of divergences, and
// so much more common that a short warm-up sees them.
#define ROUGH_ENERGY_ERROR 20

// Weights are exp(-energy error), capped so that their sums stay finite. Only a chain that is still
// falling towards the typical set meets the cap.
#define MAX_LOG_WEIGHT 600

// A chain during a launch.
typedef struct {
    const NutsArgs *args;
    int number; // Among the chains that are here.
    Chain chain;
    Tree tree;
    real *hot, *cold; // Its vector 0, among the tile's hot vectors and among all of them.
} Walker;

typedef enum { TREE_GROWING, TREE_ENDED, TREE_DIVERGED } TreeOutcome;

DEVICE real *position_of(const Walker *w) { return vector_in(w->hot, VECTOR_POSITION, 0); }
DEVICE real *momentum_of(const Walker *w) { return vector_in(w->hot, VECTOR_MOMENTUM, 0); }
DEVICE real *gradient_of(const Walker *w) { return vector_in(w->hot, VECTOR_MODEL_POSITION, 0); }
DEVICE real *stored(const Walker *w, int number) { return vector_in(w->cold, number, 0); }

DEVICE real *span(const Walker *w, int number, int part) {
    return stored(w, VECTOR_SPANS + SPAN_VECTORS * number + part);
}

// A stored point is two vectors: this one, its position, and the next, its gradient.
DEVICE int sample_point(const Walker *w) { return VECTOR_SAMPLES + 2 * w->tree.sample_slot; }
DEVICE int candidate_point(const Walker *w) { return VECTOR_SAMPLES + 2 - 2 * w->tree.sample_slot; }

DEVICE void store_point(const Walker *w, int point) {
    const real *position = position_of(w), *gradient = gradient_of(w);
    real *to_position = stored(w, point), *to_gradient = stored(w, point + 1);
    FOR_PACKS (j) {
        to_position[j] = position[j];
        to_gradient[j] = gradient[j];
    }
}

DEVICE Random transition_stream(const Walker *w) {
    return random_stream(w->args->seed, RANDOM_TRANSITION, w->args->first_chain + w->number,
                         w->chain.transitions);
}

// The stream's next 32 bits, which are plenty for a choice between leaves.
DEVICE uint32_t next_word(Walker *w) {
    Tree *tree = &w->tree;
    if (tree->words_used % 4 == 0) {
        Random stream = transition_stream(w);
        stream.counter.word[0] = tree->words_used / 4;
        tree->words[0] = random_bits(&stream);
        tree->words[1] = random_bits(&stream);
    }
    const uint32_t word = (uint32_t)tree->words[0];
    tree->words[0] = tree->words[0] >> 32 | tree->words[1] << 32;
    tree->words[1] >>= 32;
    tree->words_used++;
    return word;
}

// Leaves the word's lowest bit free for another use.
DEVICE double uniform_of_word(uint32_t word) { return (word | 1) * 0x1p-32; }

// The leapfrog step up to its gradient...
DEVICE void begin_leapfrog(const Walker *w) {
    real *position = position_of(w), *momentum = momentum_of(w);
    const real *gradient = gradient_of(w);
    const double step = w->tree.step;
    FOR_PACKS (j) {
        const real kicked = momentum[j] + 0.5 * step * gradient[j];
        momentum[j] = kicked;
        position[j] += step * kicked;
    }
}

// ...and from there on. Returns the kinetic energy.
DEVICE double end_leapfrog(const Walker *w) {
    real *momentum = momentum_of(w), squares = splat(0);
    const real *gradient = gradient_of(w);
    const double step = w->tree.step;
    FOR_PACKS (j) {
        const real kicked = momentum[j] + 0.5 * step * gradient[j];
        momentum[j] = kicked;
        squares += kicked * kicked;
    }
    return 0.5 * crew_sum(squares);
}

// Makes the sample, with a new momentum, the only leaf.
DEVICE void begin_tree(Walker *w) {
    Tree *tree = &w->tree;
    real *momentum = momentum_of(w);
    w->chain.transitions++;
    crew_sync();
    fill_share_of_normals(transition_stream(w), (double *)momentum, SLOT(1), DIMENSION, crew_rank(),
                          CREW);
    crew_sync();
    copy_vector(position_of(w), stored(w, sample_point(w)));
    copy_vector(gradient_of(w), stored(w, sample_point(w) + 1));
    store_point(w, VECTOR_FAR_END);
    copy_vector(span(w, 0, SPAN_FIRST), momentum);

    tree->step = w->chain.step_size; // The momentum is symmetric, so forwards will do at first.
    tree->start_energy = tree->sample.energy = 0.5 * squared_length(momentum) - tree->sample.lp;
    tree->weight = tree->spans = 1;
    tree->subtree_weight = tree->next_choice = tree->acceptance = 0;
    tree->words_used = tree->leaves = tree->depth = tree->is_rough = 0;
}

// Merges the newest leaf into span `number`, which is one leaf. True if the two make a U-turn.
DEVICE bool merge_leaves(const Walker *w, int number) {
    const real *first = span(w, number, SPAN_FIRST), *last = momentum_of(w);
    real *sum = span(w, number, SPAN_SUM), at_first = splat(0), at_last = splat(0);
    FOR_PACKS (j) {
        const real both = first[j] + last[j];
        at_first += both * first[j];
        at_last += both * last[j];
        sum[j] = both;
    }
    return !(crew_sum(at_first) > 0 && crew_sum(at_last) > 0);
}

// Merges the next span, which ends at the newest leaf, into span `number`. True if there is a
// U-turn in the whole, or in either half with the nearest leaf of the other.
DEVICE bool merge_spans(const Walker *w, int number) {
    const real *left_first = span(w, number, SPAN_FIRST), *left_last = span(w, number, SPAN_LAST);
    const real *right_first = span(w, number + 1, SPAN_FIRST), *right_last = momentum_of(w);
    const real *right_sum = span(w, number + 1, SPAN_SUM);
    real *left_sum = span(w, number, SPAN_SUM);
    real a = splat(0), b = a, c = a, d = a, e = a, f = a;
    FOR_PACKS (j) {
        const real whole = left_sum[j] + right_sum[j];
        const real left = left_sum[j] + right_first[j], right = left_last[j] + right_sum[j];
        a += whole * left_first[j];
        b += whole * right_last[j];
        c += left * left_first[j];
        d += left * right_first[j];
        e += right * left_last[j];
        f += right * right_last[j];
        left_sum[j] = whole;
    }
    return !(crew_sum(a) > 0 && crew_sum(b) > 0 && crew_sum(c) > 0 && crew_sum(d) > 0 &&
             crew_sum(e) > 0 && crew_sum(f) > 0);
}

// Keeps one leaf of the subtree, each with a chance in proportion to its weight. A candidate chosen
// at weight W survives until weight V with chance W / V, so one uniform says when to replace it.
DEVICE void offer_leaf(Walker *w, Leaf leaf, double weight) {
    Tree *tree = &w->tree;
    tree->subtree_weight += weight;
    if (tree->subtree_weight < tree->next_choice)
        return;
    store_point(w, candidate_point(w));
    tree->candidate = leaf;
    if (tree->leaves & (tree->leaves + 1)) // Not the subtree's last.
        tree->next_choice = tree->subtree_weight / uniform_of_word(next_word(w));
}

// Joins a finished subtree to the trajectory, and chooses the end from which the next will grow.
DEVICE void end_doubling(Walker *w, bool is_last) {
    Tree *tree = &w->tree;
    const uint32_t word = next_word(w);
    if (uniform_of_word(word) * tree->weight < tree->subtree_weight) {
        tree->sample = tree->candidate;
        tree->sample_slot ^= 1;
    }
    tree->weight += tree->subtree_weight;
    tree->subtree_weight = tree->next_choice = 0;
    tree->depth++;
    if (!is_last && (word & 1)) {
        swap_vectors(position_of(w), stored(w, VECTOR_FAR_END));
        swap_vectors(gradient_of(w), stored(w, VECTOR_FAR_END + 1));
        swap_vectors(momentum_of(w), span(w, 0, SPAN_FIRST));
        tree->step = -tree->step;
    }
}

// Adds the leaf that the latest leapfrog step reached.
DEVICE TreeOutcome grow_tree(Walker *w, Leaf leaf, double weight) {
    Tree *tree = &w->tree;
    const int number = ++tree->leaves;
    const double error = leaf.energy - tree->start_energy;
    if (!(error <= ROUGH_ENERGY_ERROR && error > -INFINITY)) {
        tree->is_rough = true;
        if (!(error <= DIVERGENT_ENERGY_ERROR && error > -INFINITY))
            return TREE_DIVERGED;
    }
    tree->acceptance += weight < 1 ? weight : 1;
    offer_leaf(w, leaf, weight);
    if (number % 2 == 0) {
        copy_vector(span(w, tree->spans++, SPAN_FIRST), momentum_of(w));
        return TREE_GROWING;
    }

    int top = tree->spans - 1;
    bool has_ended = merge_leaves(w, top);
    for (int ones = number >> 1; (ones & 1) && !has_ended; ones >>= 1)
        has_ended = merge_spans(w, --top);
    if (top == 0) { // Otherwise a U-turn lies within the subtree, which is then discarded.
        has_ended = has_ended || tree->depth + 1 >= w->args->max_depth;
        end_doubling(w, has_ended);
    }
    if (has_ended)
        return TREE_ENDED;
    copy_vector(span(w, top, SPAN_LAST), momentum_of(w));
    tree->spans = top + 1;
    return TREE_GROWING;
}

#endif
