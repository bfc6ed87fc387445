// The names of Stan CSV's columns, and the variables that they make up.
#ifndef KILOCHAIN_STORE_CSV_COLUMNS_H
#define KILOCHAIN_STORE_CSV_COLUMNS_H

#include "host/fit/fit.h"

// NUTS's statistics, in CmdStan's order.
typedef struct {
    const char *column, *name;
    bool is_integer;
} StanStatistic;

enum { STAN_STATISTIC_COUNT = 7, FIXED_PARAM_STATISTIC_COUNT = 2 };
extern const StanStatistic STAN_STATISTICS[STAN_STATISTIC_COUNT];

typedef struct {
    kc_variable info;
    int64_t count;
    int64_t *column_of; // [count], for its elements with the last index fastest.
} CsvVariable;

// Appends the variables that these columns make up, whatever their order. A complex number is a
// last dimension of 2, and part 2 of the tuple `t` is the variable `t__2`.
kc_status columns_group(const char *path, const GPtrArray *names, Arena *arena,
                        GPtrArray *variables, kc_error *error);

#endif
