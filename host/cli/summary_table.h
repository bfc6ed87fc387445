// The table of variables in a printed summary.
#ifndef KILOCHAIN_CLI_SUMMARY_TABLE_H
#define KILOCHAIN_CLI_SUMMARY_TABLE_H

#include "host/cli/results.h"

void summary_print_table(Arena *arena, const kc_summary *summary, const Results *results);

#endif
