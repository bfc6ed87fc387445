// Choosing and opening a device.
#include <dlfcn.h>

#include "host/device/backend.h"
#include "host/device/modules.h"
#include "host/device/ranks/ranks.h"

enum { MAX_THREADS = 4096 };

// A CUDA context and a first compilation take about this long.
static const double GPU_START_SECONDS = 2.0;

static kc_status open_cuda(bool needs_fast_float64, Backend **backend, kc_error *error) {
    g_autofree char *path = module_path("cuda");
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return FAIL(error, KC_FAILED,
                    "this build has no CUDA support; install the CUDA toolkit and build again");
    // Never closed: the CUDA runtime keeps threads and exit handlers of its own.
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    CudaBackendOpen *open = module ? (CudaBackendOpen *)dlsym(module, CUDA_BACKEND_OPEN) : NULL;
    if (!open)
        return FAIL(error, KC_FAILED, "cannot load CUDA support: %s", dlerror());
    return open(ranks_place(), needs_fast_float64, backend, error);
}

static kc_status open_kind(kc_device_options options, Workload work, Backend **backend,
                           kc_error *error) {
    if (options.threads < 0 || options.threads > MAX_THREADS)
        return FAIL(error, KC_BAD_OPTION, "threads must be from 1 to %d", MAX_THREADS);
    if ((unsigned)options.kind > KC_DEVICE_CUDA)
        return FAIL(error, KC_BAD_OPTION, "there is no such kind of device");
    if (options.kind == KC_DEVICE_CUDA)
        return open_cuda(false, backend, error);
    // The device decides the defaults, which must not depend on the thread count: so use the cores.
    const bool gpu_pays = work.cpu_seconds / ranks_machine_cores() > GPU_START_SECONDS;
    // A consumer card's float64 is about that of a desktop's cores, and every one of its thousands
    // of chains repeats the warm-up.
    kc_error no_gpu;
    if (options.kind == KC_DEVICE_AUTO && gpu_pays &&
        open_cuda(!work.is_float32, backend, &no_gpu) == KC_OK)
        return KC_OK;
    return cpu_backend_open(options.threads > 0 ? options.threads : ranks_threads(), backend,
                            error);
}

kc_status backend_open(kc_device_options options, Workload work, Backend **backend,
                       kc_error *error) {
    TRY(open_kind(options, work, backend, error));
    uint64_t *memory = &(*backend)->traits.info.memory_bytes;
    if (options.memory_bytes > 0)
        *memory = MIN(*memory, options.memory_bytes);
    return KC_OK;
}

static kc_status open_for(Workload work, kc_device_options options, Device **device,
                          kc_error *error) {
    Backend *backend = NULL;
    TRY(backend_open(options, work, &backend, error));
    *device = device_new(backend);
    return KC_OK;
}

kc_status device_open(kc_device_options options, double cpu_seconds, Device **device,
                      kc_error *error) {
    return open_for((Workload){cpu_seconds, false}, options, device, error);
}

kc_status device_open_for_float32(kc_device_options options, double cpu_seconds, Device **device,
                                  kc_error *error) {
    return open_for((Workload){cpu_seconds, true}, options, device, error);
}

kc_status kc_device_describe(kc_device_kind kind, kc_device_info *info, kc_error *error) {
    REQUIRE(error, info);
    g_autoptr(Device) device = NULL;
    TRY(device_open((kc_device_options){.kind = kind}, 0, &device, error));
    *info = device_traits(device)->info;
    return KC_OK;
}
