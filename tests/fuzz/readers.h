// The harness: gives bytes to the reader that $KILOCHAIN_READER names, as a user's file.
#ifndef KILOCHAIN_TESTS_FUZZ_READERS_H
#define KILOCHAIN_TESTS_FUZZ_READERS_H

#include <stddef.h>
#include <stdint.h>

// libFuzzer's entry point. Aborts unless the input is read, or refused with a printable message.
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
