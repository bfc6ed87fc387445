// Putting a new output's folder in place, with no risk to what is there.
#ifndef KILOCHAIN_STORE_STAGING_H
#define KILOCHAIN_STORE_STAGING_H

#include "host/base/error.h"

// Fails unless what is at the path may be replaced.
typedef kc_status ReplacementCheck(const char *path, bool overwrite, kc_error *error);

// The folder that an output is written to, locked against other writers. It begins as PATH.partial.
typedef struct {
    char *path, *partial;
    const char *place; // Whichever of those it is now.
    int folder;        // A descriptor, or -1.
    bool overwrite;
    bool is_resumed; // From PATH.partial.
    ReplacementCheck *check;
    bool holds_fit; // Whole or partial. If not, it is discarded.
} Staging;

// With `resume`, opens the folder of the latest run to this path, if there is one.
kc_status staging_open(const char *path, bool overwrite, bool resume, Staging *staging,
                       kc_error *error);

// An empty one, for an output that is not a fit.
kc_status staging_open_other(const char *path, bool overwrite, ReplacementCheck *check,
                             Staging *staging, kc_error *error);

// Removes what an earlier run left in the folder.
void staging_empty(Staging *staging);

// Whether an earlier fit stands at the path.
bool staging_would_replace(const Staging *staging);

// Notes in the folder which fit the run was told to replace, if any, so that it need not be told
// again when it is resumed. If it returns false it has set errno.
bool staging_keep_permit(const Staging *staging);

// Moves the folder to its path.
kc_status staging_commit(Staging *staging, kc_error *error);

void staging_clear(Staging *staging);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Staging, staging_clear)

#endif
