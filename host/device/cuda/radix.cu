// The only code that nvcc compiles. None of it waits for the GPU, so a sort can be recorded.
#include "host/device/cuda/radix.h"

#include <cub/block/block_radix_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>

namespace {

constexpr int KEY_BITS = 64;

template <int THREADS, int ITEMS>
__global__ void __launch_bounds__(THREADS) sort_on_chip(RadixSort sort) {
    using BlockSort = cub::BlockRadixSort<double, THREADS, ITEMS, uint32_t>;
    __shared__ typename BlockSort::TempStorage storage;
    // The sort is stable and no key comes after this NaN, so the padding stays at the end.
    const double padding = __longlong_as_double(INT64_MAX);
    const int64_t start = int64_t{blockIdx.x} * sort.length;
    double keys[ITEMS];
    uint32_t order[ITEMS];
    for (int i = 0; i < ITEMS; i++) {
        const int position = threadIdx.x * ITEMS + i;
        keys[i] = position < sort.length ? sort.keys[start + position] : padding;
        order[i] = position;
    }
    BlockSort(storage).SortBlockedToStriped(keys, order);
    for (int i = 0; i < ITEMS; i++) {
        const int position = i * THREADS + threadIdx.x;
        if (position < sort.length) {
            sort.sorted[start + position] = keys[i];
            sort.order[start + position] = order[i];
        }
    }
}

cudaError_t launch_on_chip(const RadixSort &sort, cudaStream_t stream) {
    if (sort.length <= 256)
        sort_on_chip<64, 4><<<sort.rows, 64, 0, stream>>>(sort);
    else
        sort_on_chip<256, RADIX_ON_CHIP_LENGTH / 256><<<sort.rows, 256, 0, stream>>>(sort);
    return cudaGetLastError();
}

// What CUB reads beside the keys.
struct Numbering {
    int rows, length;
    uint32_t *positions; // [rows][length]: of each key in its row.
    int *row_starts;     // [rows + 1]
};

__global__ void number_keys(Numbering numbering) {
    const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < numbering.rows * numbering.length)
        numbering.positions[i] = uint32_t(i) % numbering.length;
    if (i <= numbering.rows)
        numbering.row_starts[i] = int(i) * numbering.length;
}

cudaError_t sort_pairs(const RadixSort &sort, const Numbering &numbering, void *scratch,
                       size_t &bytes, cudaStream_t stream) {
    if (sort.method == RADIX_SEGMENTED)
        return cub::DeviceSegmentedRadixSort::SortPairs(
            scratch, bytes, sort.keys, sort.sorted, numbering.positions, sort.order,
            sort.rows * sort.length, sort.rows, numbering.row_starts,
            scratch ? numbering.row_starts + 1 : nullptr, 0, KEY_BITS, stream);
    cudaError_t result = cudaSuccess;
    for (int row = 0; row < (scratch ? sort.rows : 1) && result == cudaSuccess; row++) {
        const int start = row * sort.length;
        result = cub::DeviceRadixSort::SortPairs(
            scratch, bytes, sort.keys + start, sort.sorted + start, numbering.positions,
            sort.order + start, sort.length, 0, KEY_BITS, stream);
    }
    return result;
}

} // namespace

// The scratch memory holds the numbering and then CUB's own, which it aligns for itself.
cudaError_t radix_sort(const RadixSort *sort, void *scratch, size_t *scratch_bytes,
                       cudaStream_t stream) {
    if (sort->method == RADIX_ON_CHIP) {
        *scratch_bytes = 1;
        return scratch ? launch_on_chip(*sort, stream) : cudaSuccess;
    }
    Numbering numbering = {sort->method == RADIX_SEGMENTED ? sort->rows : 1, sort->length};
    const size_t keys = size_t(numbering.rows) * numbering.length;
    const size_t numbering_bytes = keys * sizeof(uint32_t) + (numbering.rows + 1) * sizeof(int);
    size_t cub_bytes = 0;
    cudaError_t result = sort_pairs(*sort, numbering, nullptr, cub_bytes, stream);
    *scratch_bytes = numbering_bytes + cub_bytes;
    if (!scratch || result != cudaSuccess)
        return result;

    numbering.positions = static_cast<uint32_t *>(scratch);
    numbering.row_starts = reinterpret_cast<int *>(numbering.positions + keys);
    number_keys<<<keys / 256 + 1, 256, 0, stream>>>(numbering);
    if (result = cudaGetLastError(); result != cudaSuccess)
        return result;
    return sort_pairs(*sort, numbering, static_cast<char *>(scratch) + numbering_bytes, cub_bytes,
                      stream);
}
