// A GPU as a device: opening it, its memory, and recording work as a graph.
#include "host/device/cuda/cuda.h"

enum {
    OLDEST_ARCHITECTURE = 75, // Turing, the oldest that CUDA 13 compiles for.
    WARP = 32,
    // Float32's rate over float64's is 2 on cards made for computing, and 32 or more on the rest.
    MOST_FLOAT64_SLOWDOWN = 8,
    MAX_BLOCK_THREADS = 1024,
    STATIC_SHARED_BYTES = 48 << 10,
    // What the sums over a team and a block declare, in kernels/portable/cuda.h.
    COLLECTIVE_SHARED_BYTES = MAX_BLOCK_THREADS * sizeof(double),
};

static const char *advice(cudaError_t result) {
    switch (result) {
    case cudaErrorMemoryAllocation: return "; make the job smaller, or free the GPU's memory";
    case cudaErrorLaunchTimeout: return "; choose a GPU with no display in CUDA_VISIBLE_DEVICES";
    case cudaErrorUnsupportedPtxVersion:
    case cudaErrorSystemDriverMismatch: return "; update the NVIDIA driver and restart the machine";
    case cudaErrorDevicesUnavailable: return "; another program has the GPU to itself";
    default: return "";
    }
}

kc_status cuda_check(cudaError_t result, const char *action, kc_error *error) {
    if (result == cudaSuccess)
        return KC_OK;
    cudaGetLastError(); // Clears it, or CUB would report it as its own in a later job.
    return FAIL(error, KC_FAILED, "the GPU failed to %s: %s%s", action, cudaGetErrorString(result),
                advice(result));
}

static cudaStream_t stream_of(Backend *self) { return ((Cuda *)self)->stream; }

static kc_status cuda_finish(Backend *self, kc_error *error) {
    IN_CONTEXT(self);
    return cuda_check(cudaStreamSynchronize(stream_of(self)), "run its work", error);
}

static kc_status cuda_allocate(Backend *self, size_t bytes, void **memory, kc_error *error) {
    IN_CONTEXT(self);
    const cudaError_t result = cudaMalloc(memory, bytes);
    size_t available = 0, total = 0;
    char action[80] = "allocate memory";
    if (result == cudaErrorMemoryAllocation && cudaMemGetInfo(&available, &total) == cudaSuccess)
        g_snprintf(action, sizeof action, "allocate %.2f GB, with %.2f of its %.2f GB free",
                   1e-9 * (double)bytes, 1e-9 * (double)available, 1e-9 * (double)total);
    return cuda_check(result, action, error);
}

static void cuda_release(Backend *self, void *memory) {
    IN_CONTEXT(self);
    cudaStreamSynchronize(stream_of(self)); // Queued work may still use it.
    cudaFree(memory);
}

static kc_status cuda_zero(Backend *self, void *memory, size_t bytes, kc_error *error) {
    IN_CONTEXT(self);
    return cuda_check(cudaMemsetAsync(memory, 0, bytes, stream_of(self)), "clear memory", error);
}

static kc_status cuda_copy(Backend *self, void *to, const void *from, size_t bytes,
                           CopyDirection direction, kc_error *error) {
    IN_CONTEXT(self);
    static const enum cudaMemcpyKind kinds[] = {
        [COPY_TO_DEVICE] = cudaMemcpyHostToDevice,
        [COPY_TO_HOST] = cudaMemcpyDeviceToHost,
        [COPY_ON_DEVICE] = cudaMemcpyDeviceToDevice,
    };
    TRY(cuda_check(cudaMemcpyAsync(to, from, bytes, kinds[direction], stream_of(self)),
                   "copy memory", error));
    // The caller may reuse its own memory as soon as we return.
    return direction == COPY_ON_DEVICE ? KC_OK : cuda_finish(self, error);
}

// In this mode the recording puts no limits on what other threads do with the GPU.
static kc_status cuda_record(Backend *self, kc_error *error) {
    IN_CONTEXT(self);
    return cuda_check(cudaStreamBeginCapture(stream_of(self), cudaStreamCaptureModeThreadLocal),
                      "record a step", error);
}

static kc_status launch_graph(Backend *self, cudaGraph_t graph, int64_t count, kc_error *error) {
    cudaGraphExec_t executable = NULL;
    TRY(cuda_check(cudaGraphInstantiate(&executable, graph, 0), "prepare a step", error));
    kc_status status = KC_OK;
    for (int64_t i = 0; i < count && status == KC_OK; i++)
        status = cuda_check(cudaGraphLaunch(executable, stream_of(self)), "repeat a step", error);
    if (status == KC_OK)
        status = cuda_finish(self, error);
    cudaGraphExecDestroy(executable);
    return status;
}

static kc_status cuda_replay(Backend *self, int64_t count, kc_error *error) {
    IN_CONTEXT(self);
    cudaGraph_t graph = NULL;
    TRY(cuda_check(cudaStreamEndCapture(stream_of(self), &graph), "record a step", error));
    const kc_status status = count > 0 ? launch_graph(self, graph, count, error) : KC_OK;
    cudaGraphDestroy(graph);
    return status;
}

static void leave_gpu(Cuda *cuda) {
    IN_CONTEXT(cuda);
    cuda_release(&cuda->backend, cuda->sort_scratch);
    blas_free(cuda);
    cudaStreamDestroy(cuda->stream);
}

static void cuda_close(Backend *self) {
    Cuda *cuda = (Cuda *)self;
    leave_gpu(cuda);
    compiler_free(cuda->compiler);
    g_free((char *)self->compiler);
    g_free(cuda);
}

static kc_status check_driver(int *count, kc_error *error) {
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        return FAIL(error, KC_FAILED,
                    "there is no NVIDIA driver; install one that supports CUDA %d, or use the CPU",
                    CUDART_VERSION / 1000);
    const cudaError_t result = cudaGetDeviceCount(count);
    if (result == cudaErrorInsufficientDriver)
        return FAIL(error, KC_FAILED,
                    "the NVIDIA driver supports CUDA %d.%d and this build needs CUDA %d; update "
                    "the driver, or build with an older toolkit",
                    driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    if (result == cudaErrorNoDevice)
        return FAIL(error, KC_FAILED,
                    "the NVIDIA driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
    return cuda_check(result, "start", error);
}

static kc_status check_float64(int number, kc_error *error) {
    int slowdown = 0;
    TRY(cuda_check(
        cudaDeviceGetAttribute(&slowdown, cudaDevAttrSingleToDoublePrecisionPerfRatio, number),
        "describe itself", error));
    if (slowdown > MOST_FLOAT64_SLOWDOWN)
        return FAIL(error, KC_FAILED, "the GPU runs float64 at 1/%d of its rate", slowdown);
    return KC_OK;
}

static DeviceTraits traits_of(const struct cudaDeviceProp *card) {
    DeviceTraits traits = {
        .info = {.kind = KC_DEVICE_CUDA,
                 .processors = card->multiProcessorCount,
                 .lanes = WARP,
                 .memory_bytes = card->totalGlobalMem},
        .max_team = MAX_BLOCK_THREADS,
        // A tile for each multiprocessor, rounded down to a power of two: 4,096 on an H100.
        .busy_chains = WARP << (g_bit_storage(card->multiProcessorCount) - 1),
        .shared_bytes = STATIC_SHARED_BYTES - COLLECTIVE_SHARED_BYTES,
    };
    g_strlcpy(traits.info.name, card->name, sizeof traits.info.name);
    return traits;
}

static const Backend OPERATIONS = {
    .close = cuda_close,
    .finish = cuda_finish,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .zero = cuda_zero,
    .copy = cuda_copy,
    .build = cuda_build,
    .load = cuda_load,
    .unload = cuda_unload,
    .find = cuda_find,
    .measure_args = cuda_measure_args,
    .launch = cuda_launch,
    .record = cuda_record,
    .replay = cuda_replay,
    .multiply = cuda_multiply,
    .sort = cuda_sort,
};

KC_API CudaBackendOpen kilochain_cuda_open;

kc_status kilochain_cuda_open(int place, bool needs_fast_float64, Backend **backend,
                              kc_error *error) {
    int count = 0;
    TRY(check_driver(&count, error));
    if (place > 0) // Otherwise the choice stays with the program.
        TRY(cuda_check(cudaSetDevice(place % MAX(count, 1)), "start", error));
    int number = 0;
    struct cudaDeviceProp card;
    TRY(cuda_check(cudaGetDevice(&number), "start", error));
    TRY(cuda_check(cudaGetDeviceProperties(&card, number), "describe itself", error));
    const int architecture = 10 * card.major + card.minor;
    if (architecture < OLDEST_ARCHITECTURE)
        return FAIL(error, KC_FAILED,
                    "%s has compute capability %d.%d, and kilochain needs 7.5 or later; choose "
                    "another GPU in CUDA_VISIBLE_DEVICES, or use the CPU",
                    card.name, card.major, card.minor);
    if (needs_fast_float64)
        TRY(check_float64(number, error));
    cudaStream_t stream = NULL; // Making it gives this thread a context.
    TRY(cuda_check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "start", error));
    Context context;
    if (context_capture(&context, error) != KC_OK) {
        cudaStreamDestroy(stream);
        return error->status;
    }

    Cuda *cuda = g_new(Cuda, 1);
    *cuda = (Cuda){OPERATIONS, context, stream, .compiler = compiler_new(architecture)};
    g_autofree char *compiler = compiler_describe(cuda->compiler);
    cuda->backend.compiler = g_strdup_printf("%s for %s", compiler, card.name);
    cuda->backend.traits = traits_of(&card);
    *backend = &cuda->backend;
    return KC_OK;
}
