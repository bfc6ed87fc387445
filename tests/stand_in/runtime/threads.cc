// Runs a kernel: one block at a time, with a fiber for each thread.
//
// A thread runs until it must wait for others, and the next is picked at random. So nothing orders
// threads but their barriers and shuffles. Threads that meet must have come by the same chain of
// calls, which is read from their frame pointers.
#include <dlfcn.h>
#include <execinfo.h>
#include <glib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <numeric>
#include <random>
#include <utility>

#include "tests/stand_in/runtime/races.h"
#include "tests/stand_in/runtime/runtime.h"

using namespace stand_in;

namespace {

constexpr int WARP = 32, MAX_THREADS = 1024;
constexpr size_t STACK_BYTES = 256 << 10, STACK_GUARD_BYTES = 1 << 20;

// --- Fibers. swapcontext makes a system call, so it only starts them.

using Context = void *[5];

[[noreturn]] void jump_to(Context context) { __builtin_longjmp(context, 1); }
// Behind a pointer, so that the compiler assumes nothing about the registers that survive it.
void (*volatile const jump)(Context) = jump_to;

[[gnu::noinline]] void switch_fiber(Context from, Context to) {
    if (!__builtin_setjmp(from))
        jump(to);
}

struct Frame {
    const Frame *caller;
    void *return_address;
};

enum class State { READY, AT_BARRIER, IN_WARP, DONE };

struct Thread {
    Context context;
    char *stack;
    const Frame *root; // Null until its fiber has started.
    State state;
    const Frame *frame; // Where it waits,
    uintptr_t site;     // and a hash of the calls that led there.
    unsigned mask;
    int source;
    unsigned long given, received;
};

// The runtime's lock is held while any of this is in use.
Thread threads[MAX_THREADS];
Context scheduler;
const Launch *launch;
const void *arguments;
int current;
std::vector<int> ready, at_barrier;
unsigned in_warp[MAX_THREADS / WARP]; // The lanes that wait at a shuffle or a vote.
std::string fault;
RaceDetector races;
std::minstd_rand generator; // Never seeded, so a failure repeats.
thread_local bool is_in_kernel;

[[noreturn]] void fiber_main() {
    Thread &self = threads[current];
    self.root = static_cast<const Frame *>(__builtin_frame_address(0));
    for (;;) {
        launch->entry->run(arguments);
        self.state = State::DONE;
        switch_fiber(self.context, scheduler);
    }
}

[[gnu::noinline]] void start_fiber(Thread &thread) {
    if (!thread.stack) {
        void *pages = mmap(nullptr, STACK_GUARD_BYTES + STACK_BYTES, PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        thread.stack = static_cast<char *>(pages) + STACK_GUARD_BYTES;
        if (pages == MAP_FAILED || mprotect(thread.stack, STACK_BYTES, PROT_READ | PROT_WRITE) != 0)
            g_error("stand-in: no memory for a thread's stack");
    }
    static ucontext_t start;
    getcontext(&start);
    // Staggered, or the tops of all stacks would compete for the same lines of the cache.
    start.uc_stack = {thread.stack, 0, STACK_BYTES - size_t(current % 64) * 320};
    makecontext(&start, fiber_main, 0);
    setcontext(&start);
}

[[gnu::noinline]] void resume(Thread &thread) {
    if (thread.root)
        switch_fiber(scheduler, thread.context);
    else if (!__builtin_setjmp(scheduler))
        start_fiber(thread);
}

// --- Saying where.

// The kernel's source lines among these return addresses, innermost first.
std::string source_lines(const std::vector<void *> &addresses) {
    std::string command = "addr2line --inlines --exe=" + launch->file;
    for (void *address : addresses)
        if (Dl_info info; dladdr(address, &info) && launch->file == info.dli_fname)
            command += format(" %#tx", (char *)address - 1 - (char *)info.dli_fbase);
    g_auto(GStrv) lines = g_strsplit(run_command(command, nullptr).c_str(), "\n", -1);
    std::string text;
    for (char **line = lines; *line; line++)
        if (**line && !strstr(*line, "stand_in/runtime/") && !strstr(*line, "??"))
            text += format("\n    at %s", *line + (g_str_has_prefix(*line, "./") ? 2 : 0));
    return text;
}

std::string whereabouts(int rank) {
    const Thread &thread = threads[rank];
    if (thread.state == State::DONE)
        return format("\n  thread %d has returned", rank);
    std::vector<void *> addresses;
    for (const Frame *frame = thread.frame; frame != thread.root; frame = frame->caller)
        addresses.push_back(frame->return_address);
    return (thread.state == State::AT_BARRIER
                ? format("\n  thread %d waits at a barrier", rank)
                : format("\n  thread %d waits in its warp with mask %#x", rank, thread.mask)) +
           source_lines(addresses);
}

std::string describe(const Access &access) {
    return format("\n  thread %d of block %u %s it", access.thread, access.block,
                  access.is_write ? "writes" : "reads") +
           source_lines({access.code});
}

bool is_shared(const void *address) {
    return address >= launch->machine->shared_begin && address < launch->machine->shared_end;
}

std::string describe(const Race &race) {
    return "threads race for " +
           (is_shared(race.address) ? "shared memory" : describe_address(race.address)) +
           describe(race.earlier) + describe(race.later);
}

// Leaves the running thread for good.
void abandon(const std::string &explanation) {
    fault = explanation;
    jump(scheduler);
}

// --- Meetings.

Thread &arrive(State state, const void *frame_address) {
    Thread &self = threads[current];
    self.state = state;
    self.frame = static_cast<const Frame *>(frame_address);
    self.site = 0;
    for (const Frame *frame = self.frame; frame != self.root; frame = frame->caller)
        self.site = 1000003 * self.site + uintptr_t(frame->return_address);
    return self;
}

void require_same_site(int rank, const char *meeting) {
    if (threads[rank].site != threads[current].site)
        abandon(format("threads diverged to different %s", meeting) + whereabouts(rank) +
                whereabouts(current));
}

void release(int rank, unsigned long value) {
    threads[rank].state = State::READY;
    threads[rank].received = value;
    ready.push_back(rank);
}

int meet_block(bool vote) {
    Thread &self = arrive(State::AT_BARRIER, __builtin_frame_address(0));
    self.given = vote;
    at_barrier.push_back(current);
    require_same_site(at_barrier[0], "barriers");
    if (at_barrier.size() == launch->threads) {
        unsigned long votes = 0;
        for (int rank : at_barrier)
            votes += threads[rank].given;
        for (int rank : at_barrier)
            release(rank, votes);
        at_barrier.clear();
        races.pass_barrier();
    }
    switch_fiber(self.context, scheduler);
    return int(self.received);
}

bool has_lane(unsigned mask, int lane) { return (mask >> lane) & 1; }

void release_warp_if_complete(unsigned mask) {
    const int warp = current / WARP, first = warp * WARP;
    if ((in_warp[warp] & mask) != mask)
        return;
    unsigned long ballot = 0;
    for (int lane = 0; lane < WARP; lane++)
        if (has_lane(mask, lane)) {
            if (threads[first + lane].mask != mask)
                return;
            require_same_site(first + lane, "shuffles");
            ballot |= (unsigned long)(threads[first + lane].given != 0) << lane;
        }
    for (int lane = 0; lane < WARP; lane++)
        if (const int source = threads[first + lane].source; has_lane(mask, lane))
            release(first + lane, source == ALL_LANES ? ballot : threads[first + source].given);
    in_warp[warp] &= ~mask;
    if (threads[current].source == ALL_LANES) // A shuffle does not order memory.
        races.pass_warp_barrier(warp);
}

unsigned long meet_warp(unsigned mask, unsigned long value, int source) {
    Thread &self = arrive(State::IN_WARP, __builtin_frame_address(0));
    self.mask = mask;
    self.given = value;
    self.source = source;
    if (!has_lane(mask, current % WARP))
        abandon("a lane is not in its own mask" + whereabouts(current));
    if (source != ALL_LANES && !has_lane(mask, source))
        abandon(format("a shuffle reads lane %d, outside its mask", source) + whereabouts(current));
    in_warp[current / WARP] |= 1U << current % WARP;
    release_warp_if_complete(mask);
    switch_fiber(self.context, scheduler);
    return self.received;
}

void note_access(const void *address, unsigned long bytes, bool is_write, void *code) {
    if (uintptr_t(address) - uintptr_t(threads[current].stack) < STACK_BYTES ||
        uintptr_t(address) - uintptr_t(launch->machine) < sizeof(Machine))
        return;
    for (size_t done = 0; done < bytes; done += 8)
        races.note(static_cast<const char *>(address) + done, MIN(bytes - done, 8),
                   is_shared(address), current, is_write, code);
}

// Once no thread can run: empty if all have returned.
std::string deadlock() {
    const auto waits = [](const Thread &thread) { return thread.state != State::DONE; };
    const Thread *const begin = threads, *const end = begin + launch->threads;
    const Thread *stuck = std::find_if(begin, end, waits);
    if (stuck == end)
        return "";
    const Thread *other = std::find_if(begin, end, [&](const Thread &thread) {
        return thread.state != stuck->state || thread.site != stuck->site ||
               (thread.state == State::IN_WARP && thread.mask != stuck->mask);
    });
    return "threads wait for one that never comes" + whereabouts(int(stuck - begin)) +
           (other == end ? "" : whereabouts(int(other - begin)));
}

void run_block(Machine &machine) {
    std::fill(machine.shared_begin, machine.shared_end, char(POISON));
    std::fill(std::begin(in_warp), std::end(in_warp), 0);
    at_barrier.clear();
    ready.clear();
    races.begin_block(machine.block.x);
    for (unsigned rank = 0; rank < launch->threads; rank++)
        release(int(rank), 0);
    while (!ready.empty() && fault.empty()) {
        std::swap(ready[uint32_t(generator()) % uint32_t(ready.size())], ready.back());
        machine.thread.x = current = ready.back();
        ready.pop_back();
        resume(threads[current]);
        if (const std::optional<Race> race = races.end_turn(); race && fault.empty())
            fault = describe(*race);
    }
    if (fault.empty())
        fault = deadlock();
}

// --- Signals.

struct sigaction earlier_action[NSIG];

void on_signal(int number, siginfo_t *info, void *) {
    if (number == SIGSEGV && open_on_first_touch(info->si_addr))
        return;
    if (!is_in_kernel) {
        if (number == SIGSEGV && is_near_device_memory(info->si_addr))
            g_printerr("stand-in: the host touched %s\n", describe_address(info->si_addr).c_str());
        sigaction(number, &earlier_action[number], nullptr);
        raise(number);
        return;
    }
    const std::string cause = number == SIGFPE ? "divided an integer by zero"
                              : number == SIGSEGV || number == SIGBUS
                                  ? "touched " + describe_address(info->si_addr)
                                  : "indexed an array out of bounds or used a misaligned address";
    std::vector<void *> addresses(64);
    addresses.resize(backtrace(addresses.data(), int(addresses.size())));
    // After this function and the signal's frame comes the very instruction, not a return address.
    addresses.at(2) = static_cast<char *>(addresses.at(2)) + 1;
    abandon(format("thread %d ", current) + cause + source_lines(addresses));
}

// For its scope, a signal is the kernel's fault, and is handled even if a stack has overflowed.
class KernelScope {
  public:
    KernelScope() {
        static char stack[STACK_BYTES];
        const stack_t ours = {stack, 0, sizeof stack};
        sigaltstack(&ours, &earlier_);
        is_in_kernel = true;
    }
    ~KernelScope() {
        is_in_kernel = false;
        sigaltstack(&earlier_, nullptr);
    }

  private:
    stack_t earlier_;
};

} // namespace

void stand_in::install_fault_handlers() {
    struct sigaction action = {}, earlier;
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER; // The handler may not return.
    for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE})
        if (sigaction(number, &action, &earlier) == 0 && earlier.sa_sigaction != on_signal)
            earlier_action[number] = earlier;
}

void stand_in::run_kernel(const Launch &what, const void *its_arguments) {
    launch = &what;
    arguments = its_arguments;
    Machine &machine = *what.machine;
    machine.grid_size = {what.blocks, 1, 1};
    machine.block_size = {what.threads, 1, 1};
    machine.meet_block = meet_block;
    machine.meet_warp = meet_warp;
    machine.access = note_access;
    races.begin_launch();
    std::vector<unsigned> blocks(what.blocks);
    std::iota(blocks.begin(), blocks.end(), 0);
    std::shuffle(blocks.begin(), blocks.end(), generator);

    const KernelScope scope;
    for (unsigned block : blocks) {
        machine.block.x = block;
        run_block(machine);
        if (fault.empty())
            continue;
        for (Thread &thread : threads)
            thread.root = nullptr; // Their fibers are part of the way through.
        fail(cudaErrorLaunchFailure, format("kernel %s, block %u: %s", what.name.c_str(), block,
                                            std::exchange(fault, "").c_str()));
    }
}
