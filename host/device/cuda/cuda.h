// The parts of the CUDA back end, which is a module of its own: kilochain-modules/cuda.so.
//
// The CUDA runtime is linked statically and finds the driver by itself, so the module loads on a
// machine that has none. NVRTC and cuBLAS are large, and are loaded when first needed.
#ifndef KILOCHAIN_DEVICE_CUDA_CUDA_H
#define KILOCHAIN_DEVICE_CUDA_CUDA_H

#include <cuda_runtime_api.h>

#include "host/device/backend.h"

typedef struct Compiler Compiler;
typedef struct Blas Blas;

// A context of the driver's, with its cuCtxPushCurrent and cuCtxPopCurrent.
typedef struct {
    void *handle;
    int (*push)(void *handle);
    int (*pop)(void **handle);
} Context;

typedef struct {
    Backend backend;
    Context context;
    cudaStream_t stream; // All work goes here, in order. The default stream cannot be recorded.
    Compiler *compiler;
    Blas *blas; // NULL until the first product.
    void *sort_scratch;
    size_t sort_scratch_bytes;
} Cuda;

// Turns the result of a runtime call into a status. `action` completes "the GPU failed to ...".
kc_status cuda_check(cudaError_t result, const char *action, kc_error *error);

// Takes the context that is current in this thread.
kc_status context_capture(Context *context, kc_error *error);
const Context *context_enter(const Context *context);
void context_leave(const Context *const *entered);

// Opens each operation: until the end of the scope, this thread's calls go to the back end's GPU.
#define IN_CONTEXT(self)                                                                           \
    __attribute__((cleanup(context_leave), unused)) const Context *entered =                       \
        context_enter(&((Cuda *)(self))->context)

// `architecture` is the compute capability as NVRTC counts it: 90 for 9.0.
Compiler *compiler_new(int architecture);
void compiler_free(Compiler *compiler);
char *compiler_describe(const Compiler *compiler);
kc_status cuda_build(Backend *self, const char *source, GBytes **image, kc_error *error);

kc_status cuda_load(Backend *self, Image image, void **module, kc_error *error);
void cuda_unload(Backend *self, void *module);
kc_status cuda_find(Backend *self, void *module, const char *name, Kernel **kernel,
                    kc_error *error);
kc_status cuda_measure_args(Backend *self, void *module, const char *name, size_t *bytes,
                            kc_error *error);
kc_status cuda_launch(Backend *self, Kernel *kernel, Grid grid, const void *args, kc_error *error);

kc_status cuda_multiply(Backend *self, const MatrixProduct *product, kc_error *error);
void blas_free(Cuda *cuda);

kc_status cuda_sort(Backend *self, const RowSort *sort, kc_error *error);

#endif
