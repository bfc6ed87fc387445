// The clock for timings and deadlines.
#ifndef KILOCHAIN_BASE_CLOCK_H
#define KILOCHAIN_BASE_CLOCK_H

#include <glib.h>

// Seconds since an arbitrary moment; never goes back.
static inline double clock_seconds(void) { return 1e-6 * (double)g_get_monotonic_time(); }

#endif
