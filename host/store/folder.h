// A fit's folder: telling one from any other, and putting a new one in place only once it is whole.
#ifndef KILOCHAIN_STORE_FOLDER_H
#define KILOCHAIN_STORE_FOLDER_H

#include "host/base/error.h"
#include "host/formats/json_c.h"

// Reads the metadata of a group or an array, by its path in the fit.
kc_status folder_read_metadata(const char *folder, const char *node, json_object **metadata,
                               kc_error *error);

// Reads the attributes of the root group. Fails unless they are a fit's.
kc_status folder_read_attributes(const char *folder, json_object **attributes, kc_error *error);

// Fails unless what is at the path may be replaced.
typedef kc_status ReplacementCheck(const char *path, bool overwrite, kc_error *error);

// An empty folder beside the output's path, to be filled and then committed.
typedef struct {
    char *path;
    char *partial; // NULL once it is no longer ours to discard.
    bool overwrite;
    ReplacementCheck *check;
} Staging;

kc_status staging_open(const char *path, bool overwrite, Staging *staging, kc_error *error);
// The same, for a folder that is not a fit.
kc_status staging_open_other(const char *path, bool overwrite, ReplacementCheck *check,
                             Staging *staging, kc_error *error);
kc_status staging_commit(Staging *staging, kc_error *error);

// Discards what was not committed.
void staging_clear(Staging *staging);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Staging, staging_clear)

#endif
