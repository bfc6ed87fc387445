// What the two formats of export share.
#ifndef KILOCHAIN_STORE_CSV_EXPORT_H
#define KILOCHAIN_STORE_CSV_EXPORT_H

#include "host/fit/fit.h"
#include "kilochain/csv.h"

typedef struct {
    const kc_fit *fit;
    const kc_export_options *options;
    Arena *arena;
    bool is_nuts;         // The fit has all of NUTS's statistics,
    GPtrArray *variables; // and then they lead this list of what is written.
    int chains;           // As written.
    int64_t draws;
} Export;

// Appends the names of the columns, each followed by a comma: a.1.2 for Stan, and a[1,2] for R.
void export_append_names(const Export *export, GString *header);

kc_status export_stan_csv(const Export *export, const char *path, kc_error *error);

#endif
