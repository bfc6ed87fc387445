// All of a fit but its draws, kept in the attributes of its root group.
#ifndef KILOCHAIN_STORE_RECORD_H
#define KILOCHAIN_STORE_RECORD_H

#include "host/fit/fit.h"
#include "host/formats/json_c.h"

// How a variable's draws are stored.
typedef struct {
    uint32_t checksum; // CRC-32.
    int chunk_draws;
    bool has_gaps;
} StoredVariable;

// What the record says of the folder's other files.
typedef struct {
    int version;
    StoredVariable *variables; // [variable]
    int checkpoint;            // The number of its file, 1 or 2; 0 if there is none.
    uint32_t checkpoint_checksum;
} Contents;

// Adds the format's version and the record.
void record_write(const kc_fit *fit, const Contents *contents, json_object *attributes);

// Whether a root group's attributes are those of a fit, of any version.
bool record_is_present(json_object *attributes);

// Gives an empty fit its run, variables, labels, warnings and inputs; the contents end with it.
kc_status record_read(json_object *attributes, const char *path, kc_fit *fit, Contents *contents,
                      kc_error *error);

#endif
