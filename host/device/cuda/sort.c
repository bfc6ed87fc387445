// Sorting rows: cuts them into batches, and picks the radix sort that suits their shape.
#include "host/device/cuda/cuda.h"
#include "host/device/cuda/radix.h"

enum {
    BATCH_KEYS = 1 << 25, // Holds the scratch memory to 512 MB, unless one row is longer.
    // A sort by the whole GPU has a fixed cost of about what one block spends on this many keys.
    WHOLE_GPU_OVERHEAD_KEYS = 8192,
};

static RadixMethod choose_method(int64_t rows, int64_t length) {
    if (length <= RADIX_ON_CHIP_LENGTH)
        return RADIX_ON_CHIP;
    return rows * WHOLE_GPU_OVERHEAD_KEYS <= length ? RADIX_WHOLE_GPU : RADIX_SEGMENTED;
}

// The scratch memory only grows, so a step that has run once can be recorded.
static kc_status reserve_scratch(Cuda *cuda, size_t bytes, kc_error *error) {
    if (bytes <= cuda->sort_scratch_bytes)
        return KC_OK;
    Backend *self = &cuda->backend;
    self->release(self, g_steal_pointer(&cuda->sort_scratch));
    cuda->sort_scratch_bytes = 0;
    TRY(self->allocate(self, bytes, &cuda->sort_scratch, error));
    cuda->sort_scratch_bytes = bytes;
    return KC_OK;
}

kc_status cuda_sort(Backend *self, const RowSort *sort, kc_error *error) {
    IN_CONTEXT(self);
    Cuda *cuda = (Cuda *)self;
    if (sort->length > INT32_MAX)
        return FAIL(error, KC_FAILED, "cannot sort more than %d values at once; keep fewer draws",
                    INT32_MAX);
    const int64_t batch_rows = MAX(BATCH_KEYS / sort->length, 1);
    for (int64_t row = 0; row < sort->rows; row += batch_rows) {
        const int64_t rows = MIN(batch_rows, sort->rows - row), start = row * sort->length;
        const RadixSort batch = {
            .method = choose_method(rows, sort->length),
            .rows = (int)rows,
            .length = (int)sort->length,
            .keys = sort->keys + start,
            .sorted = sort->sorted + start,
            .order = sort->order + start,
        };
        size_t bytes = 0;
        TRY(cuda_check(radix_sort(&batch, NULL, &bytes, cuda->stream), "sort", error));
        TRY(reserve_scratch(cuda, bytes, error));
        TRY(cuda_check(radix_sort(&batch, cuda->sort_scratch, &bytes, cuda->stream), "sort",
                       error));
    }
    return KC_OK;
}
