// A fit: the draws of every chain, held on the device that made them or, if too many, on the disk.
#ifndef KILOCHAIN_FIT_H
#define KILOCHAIN_FIT_H

#include "kilochain/core.h"
#include "kilochain/data.h"

typedef struct kc_fit kc_fit;

// Leaves a count to the sampler, which suits it to the device and the model.
#define KC_AUTOMATIC (-1)

// What becomes of a run's draws. All zeros keeps every variable, in memory only.
typedef struct {
    // A folder that receives the draws as they come, and checkpoints. They may then exceed the
    // memory. Until the run ends, the fit there is partial.
    const char *output;
    bool overwrite; // Replaces an earlier fit, once the new one is whole.
    // Continues the run in `output`, or begins it if there is none. What is automatic is taken from
    // that run, `draws` may ask for more, and all else must be as it was.
    bool resume;
    // A call that is interrupted, or cannot write, still returns the draws so far: *fit is then a
    // fit to free, or NULL if there are none.
    bool returns_partial;
    const char *const *keep;   // The names of the variables to keep, up to a NULL; or NULL for all.
    const char *const *labels; // As kc_fit_set_labels takes them, in time for the output.
    int64_t label_count;
} kc_storage_options;

// What every sampler takes. Start from kc_chain_defaults().
typedef struct {
    int chains;
    int warmup; // Iterations a chain, before any is kept.
    int draws;  // Iterations a chain after warm-up, of which every thin-th is kept.
    int thin;   // If automatic, 1.
    uint64_t seed;
    kc_device_options device;
    kc_progress progress;
    kc_storage_options storage;
    uint64_t fresh_seed; // From kc_chain_defaults(). While `seed` equals it, the seed is automatic.
} kc_chain_options;

// Automatic counts, and so no thinning, and a fresh random seed.
KC_API kc_chain_options kc_chain_defaults(void);

typedef enum {
    KC_STATISTIC, // Of the sampler, under ArviZ's names: lp, diverging, energy and so on.
    KC_PARAMETER,
    KC_TRANSFORMED, // A deterministic function of the parameters.
    KC_GENERATED,
} kc_role;

typedef struct {
    const char *name;
    kc_role role;
    int rank;
    int64_t dims[KC_MAX_RANK];
    bool is_integer;
    bool is_judged; // The verdict rests on it. False where labels switch, for example.
} kc_variable;

typedef struct {
    double compile, warmup, sampling, diagnostics, total;
} kc_seconds;

typedef struct {
    kc_device_kind device;
    char device_name[128];
    int chains;
    int superchain_size; // This many consecutive chains share a starting point.
    int warmup;
    int draws; // Kept in each chain.
    int thin;
    uint64_t seed;
    int64_t gradients;  // Evaluated in all chains, warm-up included; 0 for a Gibbs sampler.
    int restarts;       // Chains that warm-up moved out of a region with no real mass.
    double adapt_delta; // The acceptance target that NUTS ended with, or 0.
    int max_depth;      // The limit on NUTS's trees, or 0.
    kc_seconds seconds;
    bool is_partial;    // The run was stopped before its end.
    int64_t rejections; // Trajectories after warm-up that ended at a point the model rejects.
} kc_run;

KC_API const kc_run *kc_fit_run(const kc_fit *fit);
KC_API int kc_fit_variable_count(const kc_fit *fit);
KC_API const kc_variable *kc_fit_variable(const kc_fit *fit, int index);

// Copies a variable's draws to values[chain][draw][dims...], the last index fastest. Where the
// model has a variable with a statistic's name, `energy` say, the statistic is `energy__`.
KC_API kc_status kc_fit_draws(const kc_fit *fit, const char *name, double *values, kc_error *error);

// Names the rows of every variable whose first dimension has this many.
KC_API void kc_fit_set_labels(kc_fit *fit, const char *const *labels, int64_t count);
KC_API const char *const *kc_fit_labels(const kc_fit *fit, int64_t *count);

// The group in which ArviZ expects a variable, such as "posterior"; NULL if there is no such index.
KC_API const char *kc_fit_variable_group(const kc_fit *fit, int index);

// The observations that a fit remembers: a Gibbs sampler's y, or the x of each x_rep. NULL after
// the last.
KC_API const kc_array *kc_fit_observed(const kc_fit *fit, int index);

// Says what the data of a mixture is called, or each series of a dynamic linear model, for reports.
KC_API void kc_fit_name_observed(kc_fit *fit, const char *const *names, int count);

// Fails unless kc_fit_write could use the path: call it before a long run.
KC_API kc_status kc_fit_check_output(const char *path, bool overwrite, kc_error *error);

// Writes and reads a Zarr v3 folder in ArviZ's layout. The folder appears only once it is whole,
// and `overwrite` replaces nothing but an earlier fit. It has no checkpoint to resume from. A fit
// that is large for the memory is read as it is needed, so its folder must outlast it.
KC_API kc_status kc_fit_write(const kc_fit *fit, const char *path, bool overwrite, kc_error *error);
KC_API kc_status kc_fit_read(const char *path, kc_device_options device, kc_fit **fit,
                             kc_error *error);

KC_API void kc_fit_free(kc_fit *fit);

#endif
