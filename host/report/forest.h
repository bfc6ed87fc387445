// One panel of intervals: a forest plot, or predictions against observations. Both draw the
// summary's own quantiles.
#ifndef KILOCHAIN_REPORT_FOREST_H
#define KILOCHAIN_REPORT_FOREST_H

#include "host/report/subject.h"

enum { MOST_ROWS = 30 };  // Of a panel, unless they have labels.
#define MOST_SQUEEZE 25.0 // The ratio of sizes that one linear axis can show.

typedef struct {
    Figure *figure;
    const Subjects *subjects;
    const char *heading, *note;
    const GPtrArray *elements; // Of the first fit that has them.
    const kc_array *observed;  // Or NULL.
    const Subject *lead;       // That fit; NULL for a panel of scalars.
    // The fits in which the variable has other labels or observations, and a panel of its own.
    bool is_apart[KC_REPORT_MAX_FITS];
} Forest;

// Adds its panel to its figure; of many predictions, a panel for each fit.
void draw_forest(Forest forest);

#endif
