// What a kind of device implements. device.c adds the sticky error, ownership and the kernel cache.
#ifndef KILOCHAIN_DEVICE_BACKEND_H
#define KILOCHAIN_DEVICE_BACKEND_H

#include "host/device/device.h"

typedef struct Backend Backend;

typedef enum { COPY_TO_DEVICE, COPY_TO_HOST, COPY_ON_DEVICE } CopyDirection;

// A compiled program: its bytes, and perhaps a file that begins with them.
typedef struct {
    GBytes *bytes;
    const char *path;
} Image;

// An implementation puts this first in its own structure.
struct Backend {
    DeviceTraits traits;
    const char *compiler;  // Everything but the source that decides what `build` makes.
    int32_t is_cancelled;  // Atomic.
    bool kernels_see_host; // They can read the host's memory while they run.

    void (*close)(Backend *self);
    kc_status (*finish)(Backend *self, kc_error *error);

    kc_status (*allocate)(Backend *self, size_t bytes, void **memory, kc_error *error);
    void (*release)(Backend *self, void *memory);
    kc_status (*zero)(Backend *self, void *memory, size_t bytes, kc_error *error);
    kc_status (*copy)(Backend *self, void *to, const void *from, size_t bytes,
                      CopyDirection direction, kc_error *error);

    // Optional: text that changes when the compiler is upgraded, or NULL where none is installed.
    char *(*installation)(const Backend *self);
    // `build` and `load` may run on several threads at once.
    kc_status (*build)(Backend *self, const char *source, GBytes **image, kc_error *error);
    kc_status (*load)(Backend *self, Image image, void **module, kc_error *error);
    void (*unload)(Backend *self, void *module);
    // Optional: loads a module that holds every program of kernels/, built ahead of time.
    kc_status (*load_prebuilt)(Backend *self, void **module, kc_error *error);
    kc_status (*find)(Backend *self, void *module, const char *name, Kernel **kernel,
                      kc_error *error);
    // The size of the argument structure of the kernel of this name.
    kc_status (*measure_args)(Backend *self, void *module, const char *name, size_t *bytes,
                              kc_error *error);
    kc_status (*launch)(Backend *self, Kernel *kernel, Grid grid, const void *args,
                        kc_error *error);

    // Optional: `record` starts holding back queued work, and `replay` runs that `count` times.
    kc_status (*record)(Backend *self, kc_error *error);
    kc_status (*replay)(Backend *self, int64_t count, kc_error *error);

    kc_status (*multiply)(Backend *self, const MatrixProduct *product, kc_error *error);
    kc_status (*sort)(Backend *self, const RowSort *sort, kc_error *error);
};

kc_status cpu_backend_open(int threads, Backend **backend, kc_error *error);

// The CUDA module exports one function of this type, under this name. `place` chooses among the
// visible GPUs, counting round, for this thread. A card with slow float64 can be refused before
// anything is spent on starting it.
typedef kc_status CudaBackendOpen(int place, bool needs_fast_float64, Backend **backend,
                                  kc_error *error);
#define CUDA_BACKEND_OPEN "kilochain_cuda_open"

// What KC_DEVICE_AUTO decides by.
typedef struct {
    double cpu_seconds;
    bool is_float32;
} Workload;

// That of device_open.
kc_status backend_open(kc_device_options options, Workload work, Backend **backend,
                       kc_error *error);

// Takes ownership of the back end.
Device *device_new(Backend *backend);
Backend *device_backend(Device *device);

#endif
