// The parts of the CPU back end.
#ifndef KILOCHAIN_DEVICE_CPU_CPU_H
#define KILOCHAIN_DEVICE_CPU_CPU_H

#include "host/device/backend.h"

enum { CACHE_LINE = 64 };

typedef struct {
    const char *name; // Of its module, after "cpu_".
    const char *flags;
    int lanes;
} InstructionSet;

// The best that this processor has, or a lesser one that $KILOCHAIN_CPU names.
const InstructionSet *cpu_instruction_set(void);

// The command that compiles kernels: $KILOCHAIN_CC or cc, with its flags.
char *cpu_compiler_command(const InstructionSet *set);
char *cpu_installation(const Backend *self);
kc_status cpu_build(Backend *self, const char *source, GBytes **image, kc_error *error);

kc_status cpu_load(Backend *self, Image image, void **module, kc_error *error);
void cpu_unload(Backend *self, void *module);
kc_status cpu_find(Backend *self, void *module, const char *name, Kernel **kernel, kc_error *error);

// Call it well before the first launch, which otherwise waits some milliseconds for the new threads
// to be moved to cores of their own.
void cpu_start_threads(int threads);

// Runs every block, in any order, on the back end's threads.
typedef void BlockFunction(const void *args, int64_t block);
void cpu_for_blocks(const Backend *self, int64_t blocks, BlockFunction *run, const void *args);

kc_status cpu_multiply(Backend *self, const MatrixProduct *product, kc_error *error);
kc_status cpu_sort(Backend *self, const RowSort *sort, kc_error *error);

#endif
