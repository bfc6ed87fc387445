// The stand-in's card, errors, streams and graphs.
#include "tests/stand_in/runtime/runtime.h"

#include <glib.h>

#include <mutex>
#include <optional>

using namespace stand_in;
using Queue = std::vector<std::function<void()>>;

struct CUgraph_st {
    Queue work;
    bool is_invalid = false;
};

struct CUgraphExec_st {
    Queue work;
};

struct CUstream_st {
    Queue work;
    CUgraph_st *recording = nullptr;
    // A card keeps a failure for the whole process; here the next test starts afresh.
    std::optional<Fault> failure;
};

namespace {

std::recursive_mutex api_lock;
thread_local std::string last_explanation;
thread_local cudaStream_t recording_stream;
thread_local int pushed_contexts; // The card has one, whose handle is the lock's address.

int get_context(void **handle) {
    *handle = &api_lock;
    return 0;
}

int push_context(void *handle) {
    pushed_contexts += handle == &api_lock;
    return handle != &api_lock;
}

int pop_context(void **handle) {
    if (pushed_contexts-- == 0)
        g_error("stand-in: a context was popped that was never pushed");
    return get_context(handle);
}

void run_queue(CUstream_st &stream) {
    const Queue work = std::move(stream.work);
    stream.work.clear();
    if (work.empty() || stream.failure)
        return;
    const MemoryAccess access;
    try {
        for (const auto &item : work)
            item();
    } catch (const Fault &fault) {
        stream.failure = fault;
    }
}

} // namespace

std::string stand_in::format(const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    g_autofree char *text = g_strdup_vprintf(pattern, values);
    va_end(values);
    return text;
}

void stand_in::fail(cudaError_t code, const std::string &explanation) {
    throw Fault{code, explanation};
}

cudaError_t stand_in::api_call(const std::function<void()> &body) {
    const std::lock_guard<std::recursive_mutex> guard(api_lock);
    try {
        // Without one, the call would go to whichever GPU other code last chose for this thread.
        if (pushed_contexts == 0)
            fail(cudaErrorInvalidValue, "the call was made outside the back end's context");
        body();
        return cudaSuccess;
    } catch (const Fault &fault) {
        last_explanation = fault.explanation;
        return fault.code;
    }
}

bool stand_in::machine_has(const char *oddity) {
    return g_strcmp0(g_getenv("KILOCHAIN_STAND_IN_MACHINE"), oddity) == 0;
}

int stand_in::card_architecture() {
    return machine_has("old-card") ? 70 : machine_has("future-card") ? 990 : 90;
}

size_t stand_in::card_memory() { return size_t{dry_run_folder() ? 80U : 4U} << 30; }

void stand_in::enqueue(cudaStream_t stream, std::function<void()> work) {
    if (!stream)
        fail(cudaErrorInvalidValue, "work on the default stream is not ordered with the rest");
    (stream->recording ? stream->recording->work : stream->work).push_back(std::move(work));
}

void stand_in::forbid_while_recording(const char *action) {
    if (!recording_stream)
        return;
    recording_stream->recording->is_invalid = true;
    fail(cudaErrorStreamCaptureUnsupported, format("cannot %s while recording a graph", action));
}

cudaError_t cudaGetLastError() { return cudaSuccess; }
const char *cudaGetErrorString(cudaError_t) { return last_explanation.c_str(); }

cudaError_t cudaDriverGetVersion(int *version) {
    *version = machine_has("no-driver") ? 0 : machine_has("old-driver") ? 11040 : CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    if (machine_has("no-driver") || machine_has("old-driver"))
        return cudaErrorInsufficientDriver;
    *count = machine_has("no-card") ? 0 : 1;
    return *count ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int number) { return number == 0 ? cudaSuccess : cudaErrorInvalidValue; }

cudaError_t cudaGetDevice(int *number) {
    *number = 0;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *card, int) {
    g_snprintf(card->name, sizeof card->name, "CUDA stand-in %s, not a GPU",
               compiler_fingerprint().c_str());
    card->major = card_architecture() / 10;
    card->minor = card_architecture() % 10;
    // Two keep the default number of chains affordable. A dry run chooses tiles as an H100 would.
    card->multiProcessorCount = dry_run_folder() ? 132 : 2;
    card->totalGlobalMem = card_memory();
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr, int) {
    *value = machine_has("consumer-card") ? 64 : 2;
    return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned,
                                             unsigned long long,
                                             cudaDriverEntryPointQueryResult *) {
    *function = g_str_equal(name, "cuCtxGetCurrent")    ? reinterpret_cast<void *>(get_context)
                : g_str_equal(name, "cuCtxPushCurrent") ? reinterpret_cast<void *>(push_context)
                : g_str_equal(name, "cuCtxPopCurrent")  ? reinterpret_cast<void *>(pop_context)
                                                        : nullptr;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    const std::lock_guard<std::recursive_mutex> guard(api_lock);
    install_fault_handlers();
    *stream = new CUstream_st;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    if (stream->recording || !stream->work.empty())
        g_error("stand-in: a stream was destroyed while it was recording or had work to do");
    delete stream;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return api_call([&] {
        forbid_while_recording("wait for a stream");
        run_queue(*stream);
        if (stream->failure)
            fail(stream->failure->code, stream->failure->explanation);
    });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
    return api_call([&] {
        forbid_while_recording("start another recording");
        if (!stream)
            fail(cudaErrorStreamCaptureUnsupported, "the default stream cannot be recorded");
        stream->recording = new CUgraph_st;
        recording_stream = stream;
    });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    return api_call([&] {
        if (stream != recording_stream)
            fail(cudaErrorInvalidValue, "this thread is not recording the stream");
        recording_stream = nullptr;
        *graph = g_steal_pointer(&stream->recording);
        if (!(*graph)->is_invalid)
            return;
        delete g_steal_pointer(graph);
        fail(cudaErrorStreamCaptureInvalidated, "a forbidden call spoiled the recording");
    });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                                 unsigned long long) {
    *executable = new CUgraphExec_st{graph->work};
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    return api_call([&] {
        for (const auto &work : executable->work)
            enqueue(stream, work);
    });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
    delete executable;
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    delete graph;
    return cudaSuccess;
}
