#include "host/base/checksum.h"

#include <zlib.h>

uint32_t checksum_add(uint32_t checksum, const void *bytes, size_t count) {
    return count == 0 ? checksum : (uint32_t)crc32_z(checksum, bytes, count);
}
