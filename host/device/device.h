// A device: the one interface through which everything above runs kernels.
//
// Work is queued in order. As in CUDA, the first failure sticks: later calls do nothing (and return
// NULL), and the next call that takes an error reports it. So a sequence needs one check, at its
// end.
#ifndef KILOCHAIN_DEVICE_DEVICE_H
#define KILOCHAIN_DEVICE_DEVICE_H

#include "host/base/arena.h"
#include "host/base/error.h"

typedef struct Device Device;

typedef struct {
    kc_device_info info;
    int max_team;        // Threads that a block can hold; 1 where teams gain nothing.
    int busy_chains;     // Chains that keep the device busy. Never depends on the thread count.
    size_t shared_bytes; // The most BLOCK_SHARED memory that a kernel may declare.
} DeviceTraits;

// `cpu_seconds` estimates the job on one core; KC_DEVICE_AUTO takes the GPU if that repays its
// start, and if its float64 is fast or the job is in float32.
kc_status device_open(kc_device_options options, double cpu_seconds, Device **device,
                      kc_error *error);
kc_status device_open_for_float32(kc_device_options options, double cpu_seconds, Device **device,
                                  kc_error *error);
Device *device_ref(Device *device);
void device_unref(Device *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Device, device_unref)

const DeviceTraits *device_traits(const Device *device);

// Waits for all queued work and reports the first failure.
kc_status device_finish(Device *device, kc_error *error);

// Makes this its failure unless it has one, when work that its own depends on has failed elsewhere.
void device_fail(Device *device, const kc_error *failure);

// While this is set, from any thread, a compiler that can be stopped is, and fails.
void device_set_cancelled(Device *device, bool is_cancelled);

// Where a running kernel can see that it is set, as other than 0; NULL if kernels cannot.
const volatile int32_t *device_cancel_flag(const Device *device);

// --- Memory. The host never dereferences it. It is aligned for any vector, starts undefined, and
// ends with the arena.

void *device_allocate(Device *device, Arena *arena, size_t count, size_t size);
#define DEVICE_NEW(device, arena, Type, count)                                                     \
    ((Type *)device_allocate(device, arena, count, sizeof(Type)))

// Allocates and uploads.
void *device_clone(Device *device, Arena *arena, const void *items, size_t count, size_t size);

void device_zero(Device *device, void *memory, size_t bytes);
void device_copy(Device *device, void *to, const void *from, size_t bytes);
void device_upload(Device *device, void *to, const void *from_host, size_t bytes);

// Finishes the queued work, then copies.
kc_status device_download(Device *device, void *to_host, const void *from, size_t bytes,
                          kc_error *error);

// --- Kernels. They live as long as the device.

typedef struct Program Program;
typedef struct Kernel Kernel;

// LANES and TEAM of kernels/portable.h. Lanes are the device's own, or 1 with a team of whole
// warps.
typedef struct {
    int lanes, team;
} TileShape;

// Compiles source, which may include "kernels/...", or takes it from the cache. Several threads may
// call this at once.
kc_status device_compile(Device *device, const char *source, TileShape shape, Program **program,
                         kc_error *error);
Kernel *program_kernel(Program *program, const char *name);

// A kernel of a program in kernels/, such as "kernels/reduce/ranks.c". Its tiles have a team of 1.
Kernel *device_kernel(Device *device, const char *path, const char *name);

// Starts compiling such a program in the background, on a device that compiles them.
void device_prepare(Device *device, const char *path);

// On a GPU, `threads` is a multiple of the device's lanes, and at most 256 or the threads of the
// program's tile, whichever is more. A CPU has one thread a block, whatever is asked.
typedef struct {
    int64_t blocks;
    int threads;
} Grid;

// Copies `args`, the kernel's argument structure, before it returns.
void device_launch(Device *device, Kernel *kernel, Grid grid, const void *args);

// Runs `step` `count` times. A device may instead record what one call queues and replay that, so
// a step must queue the same work every time, and must not allocate, compile, wait, or copy to
// or from the host. It may call device_kernel.
void device_repeat(Device *device, int64_t count, void (*step)(void *context), void *context);

// --- Library operations.

// c[rows][columns] = a * b + beta * c, on row-major matrices. The inner size is `depth`.
typedef struct {
    bool is_float; // float32 rather than float64.
    bool transpose_a, transpose_b;
    int rows, columns, depth;
    const void *a, *b;
    void *c;
    int a_stride, b_stride, c_stride; // Elements between rows, as stored.
    double beta;
} MatrixProduct;

void device_multiply(Device *device, const MatrixProduct *product);

// Sorts each row of keys[rows][length] into `sorted`, ascending and stably; order[row][k] is where
// sorted[row][k] stood in its row. NaNs go to either end. The arrays must not overlap.
typedef struct {
    int64_t rows, length;
    const double *keys;
    double *sorted;
    uint32_t *order;
} RowSort;

void device_sort(Device *device, const RowSort *sort);

#endif
