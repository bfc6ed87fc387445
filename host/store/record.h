// All of a fit but its draws, kept in the attributes of its root group.
#ifndef KILOCHAIN_STORE_RECORD_H
#define KILOCHAIN_STORE_RECORD_H

#include "host/fit/fit.h"
#include "host/formats/json_c.h"

// Adds the format's version and the record. `checksums` holds the CRC-32 of each variable's chunks.
void record_write(const kc_fit *fit, const uint32_t *checksums, json_object *attributes);

// Whether a root group's attributes are those of a fit, of any version.
bool record_is_present(json_object *attributes);

// Gives an empty fit its run, variables, labels, warnings and inputs; the checksums end with it.
kc_status record_read(json_object *attributes, const char *path, kc_fit *fit,
                      const uint32_t **checksums, kc_error *error);

#endif
