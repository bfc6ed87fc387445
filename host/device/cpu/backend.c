// The CPU as a device: kernels are functions in shared objects, and OpenMP threads take the blocks.
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "host/base/memory.h"
#include "host/base/numerals.h"
#include "host/base/rounding.h"
#include "host/device/cpu/cpu.h"
#include "host/device/modules.h"

enum { HUGE_PAGE = 2 << 20, BUSY_CHAINS = 32, SHARED_BYTES = 256 << 10 };

typedef struct {
    Backend backend;
    const InstructionSet *set;
} Cpu;

static void cpu_close(Backend *self) {
    g_free((char *)self->compiler);
    g_free(self);
}

static kc_status cpu_finish(G_GNUC_UNUSED Backend *self, G_GNUC_UNUSED kc_error *error) {
    return KC_OK;
}

static kc_status cpu_allocate(G_GNUC_UNUSED Backend *self, size_t bytes, void **memory,
                              kc_error *error) {
    // Faulting in a large table page by page costs more than filling it.
    const bool is_large = bytes >= HUGE_PAGE;
    if (posix_memalign(memory, is_large ? HUGE_PAGE : CACHE_LINE, bytes) != 0)
        return FAIL(error, KC_FAILED, "out of memory: could not get another %s",
                    size_text((double)bytes).text);
    if (is_large)
        madvise(*memory, bytes, MADV_HUGEPAGE);
    return KC_OK;
}

static void cpu_release(G_GNUC_UNUSED Backend *self, void *memory) { free(memory); }

// Threads take a huge page each, since the system is slow to supply one that is new.
typedef struct {
    char *to;
    const char *from; // NULL for zeros.
    size_t bytes;
} Fill;

static void fill_page(const void *args, int64_t page) {
    const Fill *fill = args;
    const size_t first = page * HUGE_PAGE, count = MIN(HUGE_PAGE, fill->bytes - first);
    if (fill->from)
        memcpy(fill->to + first, fill->from + first, count);
    else
        memset(fill->to + first, 0, count);
}

static kc_status cpu_copy(Backend *self, void *to, const void *from, size_t bytes,
                          G_GNUC_UNUSED CopyDirection direction, G_GNUC_UNUSED kc_error *error) {
    cpu_for_blocks(self, divide_up((int64_t)bytes, HUGE_PAGE), fill_page, &(Fill){to, from, bytes});
    return KC_OK;
}

static kc_status cpu_zero(Backend *self, void *memory, size_t bytes, kc_error *error) {
    return cpu_copy(self, memory, NULL, bytes, COPY_ON_DEVICE, error);
}

static kc_status cpu_load_prebuilt(Backend *self, void **module, kc_error *error) {
    g_autofree char *name = g_strconcat("cpu_", ((Cpu *)self)->set->name, NULL);
    g_autofree char *path = module_path(name);
    return cpu_load(self, (Image){.path = path}, module, error);
}

// KERNEL defines this function beside each kernel.
static kc_status cpu_measure_args(Backend *self, void *module, const char *name, size_t *bytes,
                                  kc_error *error) {
    g_autofree char *symbol = g_strconcat(name, "_args_bytes", NULL);
    Kernel *measure = NULL;
    TRY(cpu_find(self, module, symbol, &measure, error));
    *bytes = ((int64_t(*)(void))measure)();
    return KC_OK;
}

static kc_status cpu_launch(Backend *self, Kernel *kernel, Grid grid, const void *args,
                            G_GNUC_UNUSED kc_error *error) {
    cpu_for_blocks(self, grid.blocks, (BlockFunction *)kernel, args);
    return KC_OK;
}

kc_status cpu_backend_open(int threads, Backend **backend, G_GNUC_UNUSED kc_error *error) {
    Cpu *cpu = g_new(Cpu, 1);
    cpu->set = cpu_instruction_set();
    cpu->backend = (Backend){
        .traits = {.max_team = 1, .busy_chains = BUSY_CHAINS, .shared_bytes = SHARED_BYTES},
        .compiler = cpu_compiler_command(cpu->set),
        .kernels_see_host = true,
        .close = cpu_close,
        .finish = cpu_finish,
        .allocate = cpu_allocate,
        .release = cpu_release,
        .zero = cpu_zero,
        .copy = cpu_copy,
        .installation = cpu_installation,
        .build = cpu_build,
        .load = cpu_load,
        .unload = cpu_unload,
        .load_prebuilt = cpu_load_prebuilt,
        .find = cpu_find,
        .measure_args = cpu_measure_args,
        .launch = cpu_launch,
        .multiply = cpu_multiply,
        .sort = cpu_sort,
    };
    kc_device_info *info = &cpu->backend.traits.info;
    info->kind = KC_DEVICE_CPU;
    g_snprintf(info->name, sizeof info->name, "CPU (%s)", cpu->set->name);
    info->processors = threads > 0 ? threads : omp_get_max_threads();
    info->lanes = cpu->set->lanes;
    info->memory_bytes = memory_limit();
    cpu_start_threads(info->processors);
    *backend = &cpu->backend;
    return KC_OK;
}
