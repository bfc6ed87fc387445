// A fit's folder: what it holds, and telling one from any other.
#ifndef KILOCHAIN_STORE_FOLDER_H
#define KILOCHAIN_STORE_FOLDER_H

#include "host/base/error.h"
#include "host/formats/json_c.h"

// Reads the metadata of a group or an array, by its path in the fit.
kc_status folder_read_metadata(const char *folder, const char *node, json_object **metadata,
                               kc_error *error);

// Reads the attributes of the root group. Fails unless they are a fit's.
kc_status folder_read_attributes(const char *folder, json_object **attributes, kc_error *error);

// What a root holds besides its groups and metadata.
#define CHECKPOINT_PREFIX "checkpoint."
#define NEXT_METADATA "zarr.json.next"
#define PERMIT "replaces" // The fingerprint of the fit that its run was told to replace.

bool folder_is_fit(const char *path);

// Fails if a user has put something of their own in a fit's folder.
kc_status folder_check_nothing_added(const char *path, kc_error *error);

// One of its files, or NULL.
char *folder_read_text(const char *folder, const char *name);

// Tells a fit from any other, since its root holds the time of writing and the checksums of its
// draws. NULL if there is none.
char *folder_fingerprint(const char *path);

#endif
