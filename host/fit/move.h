// Rearranging draws on a device.
#ifndef KILOCHAIN_FIT_MOVE_H
#define KILOCHAIN_FIT_MOVE_H

#include "host/device/device.h"
#include "kernels/fit/copy.h"
#include "kernels/fit/rows.h"

void copy_runs(Device *device, int64_t columns, CopyArgs args);

// These work out the patches.
void columns_to_rows(Device *device, TransposeArgs args);
void rows_to_columns(Device *device, TransposeArgs args);

#endif
