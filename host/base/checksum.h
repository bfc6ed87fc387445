// CRC-32, which tells of changes by accident and is no defence against design.
#ifndef KILOCHAIN_BASE_CHECKSUM_H
#define KILOCHAIN_BASE_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

// Continues a checksum, which starts at 0.
uint32_t checksum_add(uint32_t checksum, const void *bytes, size_t count);

#endif
