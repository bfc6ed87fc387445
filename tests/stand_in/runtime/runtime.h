// A stand-in for the CUDA runtime, NVRTC, cuBLAS and CUB, on which the real back end and the real
// kernel source run without a GPU. It is stricter than a card, and says nothing about speed.
//
// Work waits in its stream until the host synchronises, and only then can device memory be read.
// A broken rule is a Fault, whose explanation becomes the text of the CUDA error.
#ifndef KILOCHAIN_STAND_IN_RUNTIME_H
#define KILOCHAIN_STAND_IN_RUNTIME_H

#include <cuda_runtime_api.h>

#include <functional>
#include <string>
#include <vector>

#include "tests/stand_in/runtime/program.h"

namespace stand_in {

// --- runtime.cc

struct Fault {
    cudaError_t code;
    std::string explanation;
};

std::string format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
[[noreturn]] void fail(cudaError_t code, const std::string &explanation);

// Runs the body of an API call under the runtime's lock, and turns a Fault into its result. The
// caller must have pushed its context.
cudaError_t api_call(const std::function<void()> &body);

// Whether $KILOCHAIN_STAND_IN_MACHINE asks for this oddity, such as "old-driver".
bool machine_has(const char *oddity);
int card_architecture();
size_t card_memory(); // In a dry run an H100's, since it shapes some launches.

void enqueue(cudaStream_t stream, std::function<void()> work);

// For what CUDA forbids, or does not promise to allow, while this thread records a graph.
void forbid_while_recording(const char *action);

// --- memory.cc

constexpr int POISON = 0xff; // NaN in either precision, and -1.

// Lets work reach device memory for the length of a scope.
struct MemoryAccess {
    MemoryAccess();
    ~MemoryAccess();
};

// For the fault handler. Opening every allocation for every launch would cost far more.
bool open_on_first_touch(const void *address);

void require_device_memory(const void *start, size_t bytes, const char *role);
void require_apart(const void *a, size_t a_bytes, const void *b, size_t b_bytes, const char *roles);
bool is_host_memory(const void *address);
bool is_near_device_memory(const void *address);
std::string describe_address(const void *address);

// Fails if the work just done wrote beside an allocation, short of its guard page.
void check_margins(const std::string &work);

// --- threads.cc

struct Launch {
    std::string name, file; // Of the kernel and of its compiled program.
    Machine *machine;
    const Entry *entry;
    unsigned blocks, threads;
};

void run_kernel(const Launch &launch, const void *arguments);

// Explains segmentation faults, in kernels and where the host touches device memory.
void install_fault_handlers();

// --- compiler.cc

// A compiled program is this, followed by a shared object.
struct ImageHeader {
    int architecture;
    bool is_ptx;
    size_t bytes;
};

// Differs wherever a program would be compiled differently, so that caches stay apart.
std::string compiler_fingerprint();

// The output of a command, with its messages; `succeeded` may be null.
std::string run_command(const std::string &command, bool *succeeded);

// --- toolkit.cc

// Whether programs also go through the real NVRTC.
bool checks_with_nvrtc();

// If this is set, no kernel runs: each launch is printed, and what the real NVRTC made is left
// here.
const char *dry_run_folder();

struct Verdict {
    bool passed;
    std::string text; // A line of resources for each kernel, or else what is wrong.
};

Verdict compile_for_sm_90(const std::string &source, std::vector<const char *> options);

} // namespace stand_in

#endif
