// One file of Stan CSV: the settings in its comments, its header, and its draws after warm-up.
#ifndef KILOCHAIN_STORE_CSV_CHAIN_H
#define KILOCHAIN_STORE_CSV_CHAIN_H

#include "host/base/arena.h"
#include "host/base/error.h"
#include "kilochain/fit.h"

typedef struct {
    Arena *arena; // Owns it all.
    const char *path;
    GHashTable *settings; // The first word of each `# key = value` above the header.
    GPtrArray *names;     // Of the columns.
    kc_seconds seconds;

    int64_t draws;
    int64_t promised; // By the settings, or 0. A run that was killed leaves fewer.
    double *values;   // [draw][column]
} CsvChain;

// Reads chain->path. Free the arena even if it fails.
kc_status chain_read(CsvChain *chain, kc_error *error);

bool chain_setting_is(const CsvChain *chain, const char *key, const char *value);

// A setting that is a whole number, or else the fallback.
int chain_count(const CsvChain *chain, const char *key, int fallback);

// Whether its draws come from Hamiltonian transitions. Otherwise its statistics are mere zeros.
bool chain_is_hmc(const CsvChain *chain);

#endif
