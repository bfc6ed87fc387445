// A fit from the inside: a table of draws, and the variables that name its columns.
#ifndef KILOCHAIN_FIT_FIT_H
#define KILOCHAIN_FIT_FIT_H

#include "host/device/device.h"
#include "host/fit/inputs.h"
#include "kilochain/fit.h"

typedef struct {
    kc_variable info;
    int64_t first_column; // Its elements follow in Stan's order, the first index fastest.
    int64_t columns;
} Variable;

// Some draws of some chains in some columns.
typedef struct {
    int64_t first_column, columns;
    int first_chain, chains;
    int first_draw, draws;
} Slab;

// Where a fit finds the draws that are not in its table.
typedef struct FitSource FitSource;
struct FitSource {
    // Fills to[column][chain][stride], on the fit's device.
    kc_status (*read)(const FitSource *self, Slab slab, double *to, int64_t stride,
                      kc_error *error);
};

struct kc_fit {
    Arena *arena; // Owns everything below.
    Device *device;
    kc_run run;
    GPtrArray *variables; // Of Variable.
    int64_t columns;
    double *values;           // The table, [column][chain][capacity], on the device; or NULL.
    int first_held, capacity; // The table has room for the draws from this one on.
    const FitSource *source;  // Of those before it.
    GPtrArray *labels;        // Of strings; see kc_fit_set_labels.
    GPtrArray *warnings;      // Of strings: what the sampler itself has to tell.
    bool has_failed_origin;   // It is predictions from a fit that has not converged.
    Inputs inputs;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(kc_fit, kc_fit_free)

// A fit with no variables yet. It takes its own reference to the device, and names it in the run.
// One that will never hold draws needs no device.
kc_fit *fit_new(Device *device, const kc_run *run);

// Its elements in one draw.
int64_t variable_size(const kc_variable *info);

// Appends a variable's columns. Add them all, then allocate the table.
const Variable *fit_add_variable(kc_fit *fit, const kc_variable *info);
kc_status fit_allocate(kc_fit *fit, kc_error *error);

// The statistic or the model's variable of this name, or NULL. A model may call a variable
// `energy`.
const Variable *fit_statistic(const kc_fit *fit, const char *name);
const Variable *fit_variable(const kc_fit *fit, const char *name);

// The length of a column: chains times draws.
int64_t fit_length(const kc_fit *fit);

// The budget of its device's memory.
double fit_memory_bytes(const kc_fit *fit);

// The size of this many draws of every chain.
double fit_bytes(const kc_fit *fit, double draws);

// Whether that many leave so much of the memory free that there is no call to keep them on disk.
bool fit_is_small(const kc_fit *fit, double draws);

// The most values that a reader should hold at once.
int64_t fit_window_values(const kc_fit *fit);

// The most columns that a reader should hold in windows at once; at least 1. A fit may be larger
// than the memory, so its draws are read through windows, or as rows with host/store/rows.h.
int64_t fit_window_columns(const kc_fit *fit);

// Sets *window to columns [first, first + count), as [column][chain][draw] on the fit's device. It
// ends with the arena, so give each window of a long loop an arena of its own.
kc_status fit_window(const kc_fit *fit, int64_t first, int64_t count, Arena *arena,
                     const double **window, kc_error *error);

// The same for any slab, as [column][chain][draw] of the slab's own sizes.
kc_status fit_slab(const kc_fit *fit, Slab slab, Arena *arena, const double **values,
                   kc_error *error);

// The same for a slab of all chains, as [column][chain][*stride], which spares a copy.
kc_status fit_runs(const kc_fit *fit, Slab slab, Arena *arena, const double **values,
                   int64_t *stride, kc_error *error);

// The variable's first column in a table from fit_allocate. Only for the code that fills it.
double *fit_values(const kc_fit *fit, const Variable *variable);

// Whether it holds log likelihoods: it is named log_lik, log_lik_* or *_log_lik, and is not empty.
bool variable_is_log_likelihood(const Variable *variable);

// An element's name as Stan writes it, such as L[2,1].
char *variable_element_name(const Variable *variable, int64_t element, Arena *arena);

void fit_warn(kc_fit *fit, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
