// What a compiled program and the stand-in runtime know of each other.
#ifndef KILOCHAIN_STAND_IN_PROGRAM_H
#define KILOCHAIN_STAND_IN_PROGRAM_H

namespace stand_in {

struct Index {
    unsigned x, y, z;
};

// The program's view of the running thread, which it exports as `stand_in_machine`.
struct Machine {
    Index thread, block, block_size, grid_size;
    // Waits for the whole block, and returns how many of its threads voted.
    int (*meet_block)(bool vote);
    // Waits for the lanes of the mask, and returns the value that lane `source` gave. With
    // ALL_LANES for a source, bit l of the result says whether lane l gave a value other than 0.
    unsigned long (*meet_warp)(unsigned mask, unsigned long value, int source);
    // Announces a load or a store, by the code that returns to `code`.
    void (*access)(const void *address, unsigned long bytes, bool is_write, void *code);
    // The program's zero-initialised variables: kernels have none but their shared memory.
    char *shared_begin, *shared_end;
    const char *resources; // What the real NVRTC reported, a line for each kernel.
};

constexpr int ALL_LANES = -1;

// A kernel, which the program exports as `stand_in_entry_NAME`.
struct Entry {
    unsigned long argument_bytes;
    int max_threads;
    void (*clear_padding)(void *arguments);
    void (*run)(const void *arguments);
};

} // namespace stand_in

#endif
