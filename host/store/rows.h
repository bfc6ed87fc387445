// A variable's draws as rows on the host, [chain * draws + draw][dims...] with the last index
// fastest, moved to and from the device through a buffer of bounded size.
#ifndef KILOCHAIN_STORE_ROWS_H
#define KILOCHAIN_STORE_ROWS_H

#include "host/fit/fit.h"

typedef struct RowMover RowMover;

// The rows that are best moved at once: a few megabytes of them, and at least one.
int64_t rows_per_batch(const Variable *variable);

// For a variable with at least one element. The mover ends with the arena. Movers for all of a
// fit's variables together hold no more than a window, and are quickest when rows come in order.
RowMover *row_mover_new(const kc_fit *fit, const Variable *variable, Arena *arena);

kc_status rows_download(const RowMover *mover, int64_t first, int64_t count, double *rows,
                        kc_error *error);

// Only into a table from fit_allocate.
kc_status rows_upload(const RowMover *mover, int64_t first, int64_t count, const double *rows,
                      kc_error *error);

#endif
