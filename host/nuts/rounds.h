// What the stages of warm-up share: its state, and rounds that end with a new metric.
#ifndef KILOCHAIN_NUTS_ROUNDS_H
#define KILOCHAIN_NUTS_ROUNDS_H

#include <math.h>

#include "host/base/rounding.h"
#include "host/nuts/metric.h"
#include "host/nuts/sampler.h"

// Where a chain stands after its latest round.
typedef struct {
    bool takes_part; // In the next round.
    bool is_behind;  // So far below the best that its surroundings can hold no real mass.
    double lp, log_mass;
    double record_lp; // Its best so far as a stray...
    int stalls;       // ...and the rounds since that last rose.
} Standing;

// A metric, with what its estimation carries from round to round.
typedef struct {
    Metric metric;
    PoolMixing mixing; // In its latest round.
    int rounds;        // Since its chains started.
    int candidates;    // The most directions that it has been worth trying.
} Learner;

enum { TARGET_LEVELS = 5 };

// What chains have seen at one acceptance target.
typedef struct {
    double draws, rough, divergences;
} Evidence;

typedef struct {
    double step_size, target;
    int level;      // Of the target, among those that it may be raised through.
    bool may_raise; // The user set no target, and raising has helped so far.
    double harmless_rough_rate;
    Evidence evidence[TARGET_LEVELS];
    double forgetting; // The iterations that the stage takes at least...
    int first, rounds; // ...the one that it began at, and its rounds so far.
} Tuner;

// What the next round is for.
typedef enum { STAGE_START, STAGE_METRIC, STAGE_OWN_STEPS, STAGE_SHARED_STEP, STAGE_WARM } Stage;

typedef struct {
    Sampler *sampler;
    kc_run *run;
    Stage stage;
    int length; // Of the metric's next round.
    Tuner tuner;
    int earlier; // Iterations before the step size was tuned afresh.
    int dimension;
    int limit;            // The iterations asked for, or the most that an automatic warm-up takes.
    int done;             // Iterations that all chains have made.
    int stray_iterations; // And those that only strays have.
    Learner crowd, strays;
    Standing *standings; // [chain]
    Record record;       // On the device.
    Pool pool;           // Its copy, from the latest round.
    int capacity;        // Of both, in draws.
    double tree_leaves;  // The mean in the latest round.
    double *scratch;     // [chain]
} Warmup;

kc_status warmup_open(Warmup *warmup, Sampler *sampler, kc_run *run, kc_error *error);

// Runs the chains that have orders, recording as `record` says.
kc_status run_round(Warmup *warmup, const Metric *metric, int iterations, int max_depth,
                    kc_error *error);

// Gives the chains that take part new starting points, and the learner a first metric from them.
kc_status start_chains(Warmup *warmup, Learner *learner, kc_error *error);

// Runs the chains that take part, each with its own step size, and updates their standings.
kc_status explore(Warmup *warmup, Learner *learner, int iterations, kc_error *error);

// Estimates the metric from the latest round, without the chains that no longer take part. Leaves
// the pool whitened.
void learn_metric(Warmup *warmup, Learner *learner);

// Lets the chains that are behind catch up, and restarts those that cannot. Sets *has_moved if
// there were any, and time to do so.
kc_status gather_strays(Warmup *warmup, bool *has_moved, kc_error *error);

// The step size that all chains share, and the acceptance target unless the run has one: a first
// guess, and then a round at a time until the stage is STAGE_WARM.
kc_status guess_step_size(Warmup *warmup, kc_error *error);
kc_status tune_step_size(Warmup *warmup, kc_error *error);

static inline bool is_automatic(const Warmup *warmup) {
    return warmup->run->warmup == KC_AUTOMATIC;
}

static inline bool has_time_for_strays(const Warmup *warmup) {
    return warmup->stray_iterations < warmup->limit;
}

// A gap in log density that chance does not explain: a normal's has a variance of half its
// dimension.
static inline double typical_margin(const Warmup *warmup) {
    return 15 + 5 * sqrt(warmup->dimension / 2.0);
}

// Iterations in which these chains make this many draws together, but at least `least`.
static inline int iterations_for(int draws, int chains, int least) {
    return MAX((int)divide_up(draws, chains), least);
}

// A leapfrog step's arithmetic, with the sampler's own work counted as what would take as long.
static inline double leapfrog_operations(const Density *density) {
    return density->operations + 30.0 * density->dimension + 500;
}

#endif
