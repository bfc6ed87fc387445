// The order of numbers, for sorting.
#ifndef KILOCHAIN_BASE_ORDER_H
#define KILOCHAIN_BASE_ORDER_H

// For qsort: ascending, of numbers that are not NaN.
static inline int compare_doubles(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

#endif
