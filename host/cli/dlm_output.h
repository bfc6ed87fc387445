// A dynamic linear model's states over time, as tables and as JSON.
#ifndef KILOCHAIN_CLI_DLM_OUTPUT_H
#define KILOCHAIN_CLI_DLM_OUTPUT_H

#include "host/cli/results.h"

typedef struct {
    kc_columns series;
    kc_dlm_parts parts;
} DlmNames;

// The annex of a fit: the states' bands, and the names of the series and the parts.
Annex dlm_annex(const DlmNames *names);

void dlm_print_kalman(Arena *arena, const DlmNames *names, const kc_kalman *kalman);
void dlm_print_kalman_json(const DlmNames *names, const kc_kalman *kalman);

#endif
