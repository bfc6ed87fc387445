// The harness: gives bytes to the reader that $KILOCHAIN_READER names, as a user's file.
#ifndef KILOCHAIN_TESTS_FUZZ_HARNESS_H
#define KILOCHAIN_TESTS_FUZZ_HARNESS_H

#include "kilochain/core.h"

typedef struct {
    const char *name;
    // In a scratch folder, which also holds two valid fits, version1.zarr and fit.zarr. The input
    // takes this file's place for one call.
    const char *file;
    kc_status (*read)(const char *path, kc_error *error);
    // The file that records its CRC-32, or NULL. The harness corrects that, or no input would pass.
    const char *checked_by;
} Reader;

extern const Reader READERS[]; // The last has no name.

// libFuzzer's entry point. Aborts unless the input is read, or refused with a printable message.
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
