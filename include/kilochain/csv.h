// Fits as CSV, for and from Stan's and R's tools.
#ifndef KILOCHAIN_CSV_H
#define KILOCHAIN_CSV_H

#include "kilochain/fit.h"

typedef enum {
    KC_STAN_CSV = 0, // A folder of files as CmdStan writes them, one for each chain.
    KC_TIDY_CSV,     // One table, with the columns .chain, .iteration and .draw.
} kc_export_format;

typedef struct {
    kc_export_format format;
    const char *const *variables; // The model's variables to write, up to a NULL; or NULL for all.
    int chains;     // Joins the chains end to end into this many, a divisor; 0 keeps them apart.
    bool overwrite; // Replaces a file, or a folder that holds nothing but an earlier export.
    kc_progress progress;
} kc_export_options;

// Every number reads back exactly, and the output appears only once it is whole.
KC_API kc_status kc_fit_export(const kc_fit *fit, const char *path,
                               const kc_export_options *options, kc_error *error);

// Reads the chains of one run of CmdStan. A path is a file, a folder of them, or a pattern such as
// "output_*.csv". kc_fit_read does the same for a single path that is not a Zarr folder.
KC_API kc_status kc_fit_read_stan_csv(const char *const *paths, int count, kc_device_options device,
                                      kc_fit **fit, kc_error *error);

// CmdStan's column for a statistic, such as divergent__ for diverging; NULL if it has none.
KC_API const char *kc_stan_statistic_column(const char *name);

#endif
