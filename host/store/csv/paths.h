// Which files a user means by a path to Stan CSV.
#ifndef KILOCHAIN_STORE_CSV_PATHS_H
#define KILOCHAIN_STORE_CSV_PATHS_H

#include "host/base/arena.h"
#include "host/base/error.h"

// Whether the path is to be read as Stan CSV: it is a file, a pattern, or a folder that holds CSV
// files and is not Zarr.
bool names_stan_csv(const char *path);

// Appends the file itself, or the files of a folder or a pattern in the order of their numbers.
kc_status list_stan_csv(const char *path, Arena *arena, GPtrArray *files, kc_error *error);

#endif
