// The draws in a fit's folder, and reading them. A chunk is laid out as [draw][column][chain], so
// new draws go on the end and disturb no earlier ones, and a range of columns takes one read for
// each draw.
#ifndef KILOCHAIN_STORE_CHUNKS_H
#define KILOCHAIN_STORE_CHUNKS_H

#include "host/store/record.h"
#include "host/store/zarr.h"

// It lives in its fit's arena, and stays valid if the folder is renamed.
typedef struct {
    FitSource source;
    const kc_fit *fit;
    const char *name;       // Of the folder, for messages.
    int folder;             // A descriptor.
    ZarrArray *arrays;      // [variable]
    StoredVariable *stored; // [variable]
    int draws;              // Of each chain, in the files or on their way there.
    struct Writer *writer;  // While draws are being added; else NULL.
} Chunks;

// Makes a folder for each of the fit's variables.
kc_status chunks_create(const char *path, const kc_fit *fit, int expected_draws, Chunks **chunks,
                        kc_error *error);

// Checks that the files hold fit->run.draws draws, just as they were written.
kc_status chunks_open(const char *path, const kc_fit *fit, const StoredVariable *stored,
                      Chunks **chunks, kc_error *error);

// Whether the fit reads its draws from the folder at this path.
bool chunks_are_at(const kc_fit *fit, const char *path);

#endif
