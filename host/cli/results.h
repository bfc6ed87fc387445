// What a command does with a fit: have it stored, summarise it and print the summary.
#ifndef KILOCHAIN_CLI_RESULTS_H
#define KILOCHAIN_CLI_RESULTS_H

#include "host/cli/command.h"
#include "host/cli/json.h"

// What one command adds to the summary: text after the table, or members of the JSON object.
typedef struct {
    void (*print)(Arena *arena, const void *job, const kc_summary *summary);
    void (*put)(const void *job, json_object *object);
    const void *job;
} Annex;

// Start from zeros.
typedef struct {
    const kc_storage_options *storage; // Those of the call that makes the fit, or NULL.
    kc_summary_options summary;
    const char *const *variables; // The names to show, up to a NULL; or NULL for the default.
    bool shows_all;
    bool json;
    kc_data *observed; // If it has a column x, the table shows that beside x_rep. May be NULL.
    // The table's default variables, which the fit may lack, up to a NULL; or NULL for all.
    const char *const *headline;
    Annex annex;
} Results;

// --quantiles, --variables, --all and --json, under their own heading.
void option_summary(Cli *cli, Results *results);

// Those, and --keep, --output and --overwrite.
void option_results(Cli *cli, Results *results, kc_storage_options *storage);

// Those, and --resume.
void option_run_results(Cli *cli, Results *results, kc_storage_options *storage);

// It may fail and still give a fit, which is then partial.
typedef kc_status MakeFit(Cli *cli, void *job, kc_fit **fit, kc_error *error);

// Makes the fit, summarises it and prints the summary. `make` may change the results that it was
// given through its job.
kc_status results_produce(Cli *cli, const Results *results, MakeFit *make, void *job,
                          kc_error *error);

#endif
