// The stand-in's device memory: poisoned, closed to the host, and ending at a guard page.
//
//     [guard page][margin ... allocation][margin of under 16 bytes][guard page]
#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "tests/stand_in/runtime/runtime.h"

using namespace stand_in;

namespace {

constexpr size_t ALIGNMENT = 16; // The widest access of a thread. A card's 256 would hide overruns.
constexpr size_t MARGIN = 64;    // The bytes before an allocation that are checked.
const size_t PAGE = sysconf(_SC_PAGESIZE);

size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

struct Allocation {
    char *pages; // Between the guards.
    size_t page_bytes;
    char *start;
    size_t bytes;
};

// By the address of the first guard. Freed ones keep theirs, so that a stale pointer always faults.
std::map<const char *, Allocation> live, freed;
size_t bytes_in_use;

thread_local bool has_access;
std::vector<const Allocation *> opened;

const Allocation *around(const std::map<const char *, Allocation> &all, const void *address) {
    auto after = all.upper_bound(static_cast<const char *>(address));
    if (after == all.begin())
        return nullptr;
    const Allocation &found = std::prev(after)->second;
    return address < found.pages + found.page_bytes + PAGE ? &found : nullptr;
}

char *map_closed(void *address, size_t bytes) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED : 0);
    void *pages = mmap(address, bytes, PROT_NONE, flags, -1, 0);
    if (pages == MAP_FAILED)
        fail(cudaErrorMemoryAllocation, "out of memory");
    return static_cast<char *>(pages);
}

void require_host_memory(const void *address, const char *role) {
    if (!is_host_memory(address))
        fail(cudaErrorInvalidValue,
             format("%s is not host memory: it is %s", role, describe_address(address).c_str()));
}

} // namespace

MemoryAccess::MemoryAccess() {
    install_fault_handlers(); // Again, in case the host has since installed its own.
    has_access = true;
}

MemoryAccess::~MemoryAccess() {
    has_access = false;
    for (const Allocation *allocation : opened)
        mprotect(allocation->pages, allocation->page_bytes, PROT_NONE);
    opened.clear();
}

bool stand_in::open_on_first_touch(const void *address) {
    const Allocation *allocation = has_access ? around(live, address) : nullptr;
    if (!allocation || address < allocation->pages ||
        address >= allocation->pages + allocation->page_bytes)
        return false;
    opened.push_back(allocation);
    return mprotect(allocation->pages, allocation->page_bytes, PROT_READ | PROT_WRITE) == 0;
}

bool stand_in::is_near_device_memory(const void *address) {
    return around(live, address) || around(freed, address);
}

bool stand_in::is_host_memory(const void *address) {
    void *page = reinterpret_cast<void *>(uintptr_t(address) / PAGE * PAGE);
    unsigned char resident = 0;
    return !is_near_device_memory(address) && mincore(page, 1, &resident) == 0;
}

std::string stand_in::describe_address(const void *address) {
    if (const Allocation *allocation = around(live, address))
        return format("byte %td of a device allocation of %zu bytes",
                      static_cast<const char *>(address) - allocation->start, allocation->bytes);
    if (around(freed, address))
        return "device memory that was freed";
    return format("%s %p", is_host_memory(address) ? "host memory at" : "the address", address);
}

void stand_in::require_device_memory(const void *start, size_t bytes, const char *role) {
    const Allocation *allocation = around(live, start);
    if (bytes > 0 &&
        (!allocation || start < allocation->start ||
         static_cast<const char *>(start) + bytes > allocation->start + allocation->bytes))
        fail(cudaErrorInvalidValue, format("%s is not within device memory: %zu bytes from %s",
                                           role, bytes, describe_address(start).c_str()));
}

void stand_in::require_apart(const void *a, size_t a_bytes, const void *b, size_t b_bytes,
                             const char *roles) {
    if (a < static_cast<const char *>(b) + b_bytes && b < static_cast<const char *>(a) + a_bytes)
        fail(cudaErrorInvalidValue, format("%s overlap", roles));
}

void stand_in::check_margins(const std::string &work) {
    const auto check = [&](char *begin, char *end) {
        char *written = std::find_if(begin, end, [](char byte) { return byte != char(POISON); });
        if (written == end)
            return;
        std::fill(begin, end, char(POISON)); // Other streams are not to blame.
        fail(cudaErrorIllegalAddress, work + " wrote to " + describe_address(written));
    };
    for (const Allocation *allocation : opened) {
        check(allocation->start - MARGIN, allocation->start);
        check(allocation->start + allocation->bytes, allocation->pages + allocation->page_bytes);
    }
}

cudaError_t cudaMalloc(void **memory, size_t bytes) {
    return api_call([&] {
        forbid_while_recording("allocate");
        if (bytes > card_memory() - bytes_in_use)
            fail(cudaErrorMemoryAllocation, "out of memory");
        const size_t page_bytes = round_up(MARGIN + round_up(bytes, ALIGNMENT), PAGE);
        char *guard = map_closed(nullptr, page_bytes + 2 * PAGE), *pages = guard + PAGE;
        if (mprotect(pages, page_bytes, PROT_READ | PROT_WRITE) != 0)
            fail(cudaErrorMemoryAllocation, "out of memory");
        // No kernel reads it in a dry run, and an H100's worth would fill the host.
        std::memset(pages, POISON, dry_run_folder() ? MIN(page_bytes, 16 << 20) : page_bytes);
        mprotect(pages, page_bytes, PROT_NONE);
        char *start = pages + page_bytes - round_up(bytes, ALIGNMENT);
        live[guard] = {pages, page_bytes, start, bytes};
        bytes_in_use += bytes;
        *memory = start;
    });
}

cudaError_t cudaFree(void *memory) {
    return api_call([&] {
        if (!memory)
            return;
        const Allocation *allocation = around(live, memory);
        if (!allocation || allocation->start != memory)
            g_error("stand-in: cannot free %s", describe_address(memory).c_str());
        forbid_while_recording("free memory");
        map_closed(allocation->pages, allocation->page_bytes);
        bytes_in_use -= allocation->bytes;
        freed.insert(live.extract(allocation->pages - PAGE));
    });
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
    return api_call([&] {
        *available = card_memory() - bytes_in_use;
        *total = card_memory();
    });
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t stream) {
    return api_call([&] {
        require_device_memory(memory, bytes, "the memory to set");
        enqueue(stream, [=] { std::memset(memory, value, bytes); });
    });
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return api_call([&] {
        if (kind == cudaMemcpyHostToDevice)
            require_host_memory(from, "the source");
        else
            require_device_memory(from, bytes, "the source");
        if (kind == cudaMemcpyDeviceToHost)
            require_host_memory(to, "the destination");
        else
            require_device_memory(to, bytes, "the destination");
        require_apart(to, bytes, from, bytes, "the source and the destination");
        enqueue(stream, [=] { std::memcpy(to, from, bytes); });
    });
}
