// Loading compiled programs and launching their kernels.
#include "host/device/cuda/cuda.h"

struct Kernel {
    cudaKernel_t handle;
    int max_threads;
    const char *name; // Its key in the module.
};

typedef struct {
    cudaLibrary_t library;
    GHashTable *kernels; // Those found so far, by name.
} Module;

kc_status cuda_load(Backend *self, Image image, void **module, kc_error *error) {
    IN_CONTEXT(self);
    const void *code = g_bytes_get_data(image.bytes, NULL); // The driver keeps a copy.
    cudaLibrary_t library = NULL;
    TRY(cuda_check(cudaLibraryLoadData(&library, code, NULL, NULL, 0, NULL, NULL, 0),
                   "load a program", error));
    Module *loaded = *module = g_new(Module, 1);
    *loaded = (Module){library, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return KC_OK;
}

void cuda_unload(Backend *self, void *module) {
    IN_CONTEXT(self);
    Module *loaded = module;
    cudaStreamSynchronize(((Cuda *)self)->stream); // Its kernels may still be queued.
    cudaLibraryUnload(loaded->library);
    g_hash_table_unref(loaded->kernels);
    g_free(loaded);
}

kc_status cuda_find(Backend *self, void *module, const char *name, Kernel **kernel,
                    kc_error *error) {
    IN_CONTEXT(self);
    Module *loaded = module;
    *kernel = g_hash_table_lookup(loaded->kernels, name);
    if (*kernel)
        return KC_OK;
    g_autofree char *action = g_strconcat("load the kernel named ", name, NULL);
    cudaKernel_t handle = NULL;
    struct cudaFuncAttributes attributes;
    TRY(cuda_check(cudaLibraryGetKernel(&handle, loaded->library, name), action, error));
    TRY(cuda_check(cudaFuncGetAttributes(&attributes, handle), action, error));
    char *key = g_strdup(name);
    *kernel = g_new(Kernel, 1);
    **kernel = (Kernel){handle, attributes.maxThreadsPerBlock, key};
    g_hash_table_insert(loaded->kernels, key, *kernel);
    return KC_OK;
}

kc_status cuda_measure_args(Backend *self, void *module, const char *name, size_t *bytes,
                            kc_error *error) {
    IN_CONTEXT(self);
    Kernel *kernel = NULL;
    size_t offset = 0;
    TRY(cuda_find(self, module, name, &kernel, error));
    return cuda_check(cudaFuncGetParamInfo(kernel->handle, 0, &offset, bytes), "describe a kernel",
                      error);
}

kc_status cuda_launch(Backend *self, Kernel *kernel, Grid grid, const void *args, kc_error *error) {
    IN_CONTEXT(self);
    const int warp = self->traits.info.lanes;
    if (grid.threads < warp || grid.threads % warp != 0 || grid.threads > kernel->max_threads)
        return FAIL(error, KC_FAILED,
                    "kernel %s takes blocks of whole warps up to %d threads, not %d threads",
                    kernel->name, kernel->max_threads, grid.threads);
    if (grid.blocks > INT32_MAX)
        return FAIL(error, KC_FAILED,
                    "kernel %s needs more blocks than a GPU can launch; make the job smaller",
                    kernel->name);
    const dim3 blocks = {(unsigned)grid.blocks, 1, 1}, threads = {(unsigned)grid.threads, 1, 1};
    void *parameters[] = {(void *)args};
    const cudaError_t result =
        cudaLaunchKernel(kernel->handle, blocks, threads, parameters, 0, ((Cuda *)self)->stream);
    if (result == cudaSuccess)
        return KC_OK;
    g_autofree char *action = g_strconcat("launch ", kernel->name, NULL);
    return cuda_check(result, action, error);
}
