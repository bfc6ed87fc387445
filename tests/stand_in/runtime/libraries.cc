// The stand-in's loaded programs, and the checks on a launch.
#include <dlfcn.h>
#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <list>
#include <memory>

#include "tests/stand_in/runtime/runtime.h"

using namespace stand_in;

struct CUkern_st {
    Launch launch; // With no blocks or threads yet.
    std::weak_ptr<void> program;
};

struct CUlib_st {
    int descriptor; // Of the file in memory, which addr2line and gdb can open by `file`.
    std::string file;
    std::shared_ptr<void> program;
    Machine *machine;
    std::list<CUkern_st> kernels;
};

namespace {

// A kernel here could read host memory, as no card can, so any word that points there is refused.
void refuse_host_pointers(const std::string &kernel, const std::vector<void *> &words) {
    for (size_t i = 0; i < words.size(); i++)
        if (is_host_memory(words[i]))
            fail(cudaErrorIllegalAddress,
                 format("byte %zu of the arguments of %s holds a pointer to host memory",
                        i * sizeof(void *), kernel.c_str()));
}

void check_grid(const Entry &entry, dim3 blocks, dim3 threads, size_t shared_bytes) {
    if (blocks.y * blocks.z * threads.y * threads.z != 1 || shared_bytes != 0)
        fail(cudaErrorInvalidValue, "the stand-in has one dimension and no dynamic shared memory");
    if (blocks.x < 1 || blocks.x > INT32_MAX || threads.x < 1 ||
        threads.x > unsigned(MIN(entry.max_threads, 1024)))
        fail(cudaErrorInvalidConfiguration,
             format("%u blocks of %u threads are beyond its limits", blocks.x, threads.x));
}

} // namespace

cudaError_t cudaLibraryLoadData(cudaLibrary_t *library, const void *code, cudaJitOption *, void **,
                                unsigned, cudaLibraryOption *, void **, unsigned) {
    return api_call([&] {
        forbid_while_recording("load a program");
        const auto *header = static_cast<const ImageHeader *>(code);
        if (header->is_ptx ? header->architecture > card_architecture()
                           : header->architecture != card_architecture())
            fail(cudaErrorNoKernelImageForDevice, "the program was compiled for another card");
        const int descriptor = memfd_create("kernels", MFD_CLOEXEC);
        if (write(descriptor, header + 1, header->bytes) != ssize_t(header->bytes))
            fail(cudaErrorMemoryAllocation, "out of memory");
        const std::string file = format("/proc/%d/fd/%d", getpid(), descriptor);
        void *handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
        if (!handle)
            fail(cudaErrorInvalidValue, dlerror());
        auto *machine = static_cast<Machine *>(dlsym(handle, "stand_in_machine"));
        *library = new CUlib_st{descriptor, file, {handle, dlclose}, machine, {}};
        if (g_getenv("KILOCHAIN_STAND_IN_RESOURCES"))
            g_printerr("%s", machine->resources);
    });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
    return api_call([&] {
        const int descriptor = library->descriptor;
        delete library;
        close(descriptor);
    });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t *kernel, cudaLibrary_t library, const char *name) {
    return api_call([&] {
        const auto *entry = static_cast<const Entry *>(
            dlsym(library->program.get(), format("stand_in_entry_%s", name).c_str()));
        if (!entry)
            fail(cudaErrorSymbolNotFound, "named symbol not found");
        library->kernels.push_back(
            {{name, library->file, library->machine, entry, 0, 0}, library->program});
        *kernel = &library->kernels.back();
    });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *kernel) {
    return api_call([&] {
        forbid_while_recording("load a kernel");
        attributes->maxThreadsPerBlock =
            static_cast<const CUkern_st *>(kernel)->launch.entry->max_threads;
    });
}

cudaError_t cudaFuncGetParamInfo(const void *kernel, size_t index, size_t *offset, size_t *bytes) {
    *offset = 0;
    *bytes = static_cast<const CUkern_st *>(kernel)->launch.entry->argument_bytes;
    return index == 0 ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaLaunchKernel(const void *handle, dim3 blocks, dim3 threads, void **parameters,
                             size_t shared_bytes, cudaStream_t stream) {
    return api_call([&] {
        CUkern_st kernel = *static_cast<const CUkern_st *>(handle);
        const Entry &entry = *kernel.launch.entry;
        check_grid(entry, blocks, threads, shared_bytes);
        kernel.launch.blocks = blocks.x;
        kernel.launch.threads = threads.x;
        std::vector<void *> words((entry.argument_bytes + sizeof(void *) - 1) / sizeof(void *));
        std::memcpy(words.data(), parameters[0], entry.argument_bytes);
        // A copy, since after an array of structures GCC 12 clears more than the padding.
        std::vector<void *> members = words;
        entry.clear_padding(members.data());
        refuse_host_pointers(kernel.launch.name, members);
        if (dry_run_folder())
            return g_printerr("launch %s %u %u\n", kernel.launch.name.c_str(), blocks.x, threads.x);
        enqueue(stream, [kernel, words] {
            if (kernel.program.expired())
                g_error("stand-in: %s was unloaded before it ran", kernel.launch.name.c_str());
            run_kernel(kernel.launch, words.data());
            check_margins("kernel " + kernel.launch.name);
        });
    });
}
