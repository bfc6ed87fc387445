// A summary as text or as JSON, on standard output, with its warnings on standard error.
#ifndef KILOCHAIN_CLI_SUMMARY_OUTPUT_H
#define KILOCHAIN_CLI_SUMMARY_OUTPUT_H

#include "host/cli/results.h"

void summary_print_text(Arena *arena, const kc_summary *summary, const Results *results);
void summary_print_json(Arena *arena, const kc_summary *summary, const Results *results);

// The rows (of kc_summary_row) that the names pick, in the order of the names; NULL if they pick
// none.
GPtrArray *summary_pick_rows(Arena *arena, const kc_summary *summary, const char *const *names);

// A name that picks no row is only a warning, since the run is over by now.
void summary_warn_of_unknown(const kc_summary *summary, const char *const *names);

// Whether the row is this variable or element, or an element of this variable.
bool summary_row_is(const kc_summary_row *row, const char *name);

void summary_print_warnings(const kc_summary *summary);

// A quantile's level in per cent: "2.5" for 0.025.
const char *summary_percent(Arena *arena, double level);

#endif
