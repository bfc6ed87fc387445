// A comparison of fits as text or as JSON, with its warnings on standard error.
#ifndef KILOCHAIN_CLI_COMPARE_OUTPUT_H
#define KILOCHAIN_CLI_COMPARE_OUTPUT_H

#include "host/cli/command.h"

typedef struct {
    int count;
    const char *const *names; // [count]
    const kc_loo **loos;      // [count]
    kc_rank *ranks;           // [count]
    kc_criterion criterion;
    bool is_pointwise;
    double load_seconds, reduce_seconds;
} Comparison;

void comparison_print_text(Arena *arena, const Comparison *comparison);
void comparison_print_json(Arena *arena, const Comparison *comparison);

#endif
