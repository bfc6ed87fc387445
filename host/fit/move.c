#include "host/fit/move.h"

#include "host/base/rounding.h"

void copy_runs(Device *device, int64_t columns, CopyArgs args) {
    const Grid grid = {columns * args.chains, args.length > 128 ? 128 : 32};
    device_launch(device, device_kernel(device, "kernels/fit/copy.c", "copy_runs"), grid, &args);
}

static void transpose(Device *device, const char *kernel, TransposeArgs args) {
    args.patches_across = divide_up(args.width, PATCH_ELEMENTS);
    const Grid grid = {args.patches_across * divide_up(args.count, PATCH_ROWS), PATCH_ROWS};
    device_launch(device, device_kernel(device, "kernels/fit/rows.c", kernel), grid, &args);
}

void columns_to_rows(Device *device, TransposeArgs args) {
    transpose(device, "columns_to_rows", args);
}

void rows_to_columns(Device *device, TransposeArgs args) {
    transpose(device, "rows_to_columns", args);
}
