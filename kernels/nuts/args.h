// What the host and the NUTS kernels share.
//
// The host runs the sampler in rounds. It gives each chain an order, launches `nuts_advance` until
// every chain is at rest again, and reads the tallies. Between rounds a chain is only its Chain and
// its row of `points`; within one it is also a Tree and some vectors. All of it is plain memory.
#ifndef KILOCHAIN_KERNELS_NUTS_ARGS_H
#define KILOCHAIN_KERNELS_NUTS_ARGS_H

#include "kernels/model/data.h"

enum {
    NUTS_START_ATTEMPTS = 100,
    DIRECTIONS_AT_ONCE = 4, // Of the metric, so that their sums hide each other's latency.
    DENSE_ROWS_AT_ONCE = 8,
};

// The sampler moves in whitened coordinates z, where its metric is the identity, and the model sees
//     x = center + scale * (z + sum_k (stretch[k] - 1) * direction[k] * dot(direction[k], z)).
typedef struct {
    double *center, *scale; // [dimension]
    double *directions;     // [rank][dimension], orthonormal.
    double *stretches;      // [rank]
    int rank;
    // NULL, or all the stretches as one matrix where that is quicker: [dimension][dimension], and
    // then DENSE_ROWS_AT_ONCE readable values for each member of the team.
    double *dense;
} Metric;

typedef enum {
    CHAIN_RESTING,
    CHAIN_TO_START,    // An order: draw a starting point.
    CHAIN_TO_CONTINUE, // An order: go on from the chain's row of `points`.
    CHAIN_ARRIVING,    // Waits for the gradient at its first point of the round.
    CHAIN_PROBING,     // Tries single steps, to find a step size.
    CHAIN_MOVING,
    CHAIN_CLIMBING, // In warm-up, far from the typical set: goes on while the density rises.
    CHAIN_FAILED,   // Found no valid starting point.
} ChainPhase;

// The cause of a rejection that no check of the model's own made. Those are numbered from 1.
enum { CAUSE_NOT_FINITE = -1 };

// What a chain did in one round.
typedef struct {
    int64_t gradients;
    int32_t iterations, attempts;
    int32_t divergences, rejections; // A trajectory that the model ended counts as both.
    int32_t cause, cause_lead;       // Of rejections: Boyer and Moore's vote for the majority.
    int32_t rough;                   // Trajectories that diverged or came near it.
    double acceptance;               // The sum over iterations.
    double first_lp, last_lp;
    // In warm-up, over the round's second half: the mean log density, and the log of the volume
    // that the sizes of the gradient imply. Their sum estimates the log mass around the chain.
    double mean_lp, log_volume;
} Tally;

typedef struct {
    double step_size;
    int32_t phase;
    int32_t tunes_step;           // Probes for a step size of its own, and keeps adjusting it.
    int32_t row;                  // Its place in the Record, or -1.
    uint32_t starts, transitions; // So far in the run. They address the random numbers.
    Tally tally;
} Chain;

typedef struct {
    double lp, energy;
} Leaf;

// A trajectory under way.
typedef struct {
    double step;         // Negative while the trajectory grows backwards.
    double start_energy; // Weights are relative to the starting point's.
    double weight, subtree_weight;
    double next_choice; // The subtree's candidate is replaced when its weight reaches this.
    double acceptance;  // The sum over leaves.
    Leaf sample, candidate;
    uint64_t words[2]; // What is left of the latest block of random bits.
    uint32_t words_used;
    int32_t leaves, depth, spans;
    int32_t is_rough;    // A leaf's energy has erred by more than ROUGH_ENERGY_ERROR.
    int32_t sample_slot; // Which of two pairs of vectors is the sample; the other is the candidate.
    int32_t probe_direction; // 1 if the step size was last doubled, -1 if halved.
} Tree;

// The vectors of a chain. The first four are touched in every step.
enum {
    VECTOR_POSITION, // Of the end that is moving.
    VECTOR_MOMENTUM,
    VECTOR_MODEL_POSITION, // In lanes; once the model has read it, the whitened gradient.
    VECTOR_MODEL_GRADIENT, // In lanes.
    HOT_VECTORS,
    VECTOR_FAR_END = HOT_VECTORS,                 // Position and gradient.
    VECTOR_SAMPLES = VECTOR_FAR_END + 2,          // Two of each.
    VECTOR_GRADIENT_SQUARES = VECTOR_SAMPLES + 4, // For Tally.log_volume.
    VECTOR_SPANS,                                 // SPAN_VECTORS for each level of the tree.
};
enum { SPAN_FIRST, SPAN_LAST, SPAN_SUM, SPAN_VECTORS };

typedef enum {
    STATISTIC_LP,
    STATISTIC_ACCEPTANCE_RATE,
    STATISTIC_STEP_SIZE,
    STATISTIC_TREE_DEPTH,
    STATISTIC_N_STEPS,
    STATISTIC_DIVERGING,
    STATISTIC_ENERGY,
    STATISTIC_COUNT,
} Statistic;

// Where a round's draws go: the last of every `thin` iterations.
typedef struct {
    double *positions;  // [row][draws][dimension], whitened.
    double *gradients;  // The same in warm-up; then NULL.
    double *statistics; // NULL in warm-up; then [Statistic][row][draws].
    int rows, draws, thin;
} Record;

typedef struct {
    double steps;           // Taken in this launch.
    double iterations_left; // In all its chains. Zero only when all are at rest.
} TileReport;

typedef struct {
    ModelData data;
    Metric metric;
    Record record;
    Chain *chains;       // [chain]
    Tree *trees;         // [chain]
    double *points;      // [chain][dimension], whitened.
    double *vectors;     // [tile][tile_slots][lane]
    double *work;        // [tile][work_slots][lane], for the model.
    TileReport *reports; // [tile]
    int64_t tile_slots, work_slots;
    uint64_t seed;
    double init_radius;
    int first_chain, chain_count; // Of the run's, those that are here.
    int superchain_size;
    int iterations; // Of this round. With none, a chain finds a valid point and records that.
    int max_depth;
    int max_steps; // Of this launch.
} NutsArgs;

typedef enum { WHITEN_POSITIONS, UNWHITEN_POSITIONS, UNWHITEN_GRADIENTS } Conversion;

typedef struct {
    Metric metric;
    double *rows;    // [count][dimension], converted in place.
    double *scratch; // [block][2][dimension][lane]
    int64_t count, rows_per_block;
    Conversion conversion;
} ConvertArgs;

#endif
