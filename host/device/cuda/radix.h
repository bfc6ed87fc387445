// CUB's stable radix sorts, behind one C function.
#ifndef KILOCHAIN_DEVICE_CUDA_RADIX_H
#define KILOCHAIN_DEVICE_CUDA_RADIX_H

#include <cuda_runtime_api.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { RADIX_ON_CHIP_LENGTH = 2048 };

typedef enum {
    RADIX_ON_CHIP,   // A block a row, in its registers: rows up to RADIX_ON_CHIP_LENGTH.
    RADIX_SEGMENTED, // A block a row, through global memory.
    RADIX_WHOLE_GPU, // One row after another.
} RadixMethod;

// As RowSort, with fewer than 2^31 keys in all. The arrays must not overlap.
typedef struct {
    RadixMethod method;
    int rows, length;
    const double *keys;
    double *sorted;
    uint32_t *order;
} RadixSort;

// As in CUB, a call with no scratch memory does nothing but set the (positive) size that it needs.
cudaError_t radix_sort(const RadixSort *sort, void *scratch, size_t *scratch_bytes,
                       cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
