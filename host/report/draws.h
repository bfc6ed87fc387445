// An element's draws on the host, and samples of them that are large enough for a picture.
#ifndef KILOCHAIN_REPORT_DRAWS_H
#define KILOCHAIN_REPORT_DRAWS_H

#include "host/report/subject.h"

typedef struct {
    int chains, draws;
    int64_t length;
    const double *values; // [chain][draw]
} Draws;

kc_status draws_read(const kc_fit *fit, const Variable *variable, int64_t element, Arena *arena,
                     Draws *draws, kc_error *error);

// The place of the i-th of `count` items that are taken from `length`, or i if that is all of them.
// They are evenly spread, but not in step with the chains.
int64_t spread_place(int64_t i, int64_t count, int64_t length);

// Ascending, with no NaN.
typedef struct {
    int64_t count;
    double *values;
} Sorted;

// Of at most `most` of the values.
Sorted sorted_sample(Arena *arena, const double *values, int64_t length, int64_t most);

// NaN if there are no values.
double sorted_quantile(Sorted sorted, double level);
Interval sorted_interval(Sorted sorted);

// Where a value ranks, from 0 to 1: the shares that are below it, and that are not above it.
Extent sorted_rank(Sorted sorted, double value);

// An axis over all but far outliers. It is logarithmic if the values are positive and their first
// and last percentiles are far apart in ratio, as those of a poorly known scale are.
Axis sorted_axis(Sorted sorted, bool may_be_log);

// One axis that serves for both.
Axis axis_join(Axis a, Axis b);

#endif
