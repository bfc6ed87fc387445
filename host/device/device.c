// The part of a device that is the same for every back end.
#include "host/base/numerals.h"
#include "host/device/backend.h"
#include "host/device/cache.h"
#include "host/device/includes.h"

struct Device {
    gatomicrefcount references;
    Backend *backend;
    kc_error failure;    // The first one; its status is KC_OK until then.
    bool in_step;        // Of device_repeat.
    GMutex lock;         // Guards `programs`.
    GPtrArray *programs; // All that are loaded.
    GHashTable *by_path; // Of Builtin.
};

struct Program {
    Device *device;
    void *module;
};

// A program of kernels/.
typedef struct {
    Device *device;
    char *path;
    GThread *loader; // Until it is joined, it alone touches what follows.
    Program *program;
    kc_error failure;
} Builtin;

// Calls the back end unless something has failed already.
#define QUEUE(device, operation, ...)                                                              \
    ((device)->failure.status == KC_OK                                                             \
         ? (void)(device)->backend->operation((device)->backend, __VA_ARGS__, &(device)->failure)  \
         : (void)0)

static void program_free(void *pointer) {
    Program *program = pointer;
    program->device->backend->unload(program->device->backend, program->module);
    g_free(program);
}

static void builtin_join(Builtin *builtin) {
    if (builtin->loader)
        g_thread_join(g_steal_pointer(&builtin->loader));
}

static void builtin_free(void *pointer) {
    Builtin *builtin = pointer;
    builtin_join(builtin);
    g_free(builtin->path);
    g_free(builtin);
}

Device *device_new(Backend *backend) {
    Device *device = g_new0(Device, 1);
    g_atomic_ref_count_init(&device->references);
    g_mutex_init(&device->lock);
    device->backend = backend;
    device->programs = g_ptr_array_new_with_free_func(program_free);
    device->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, builtin_free);
    return device;
}

Backend *device_backend(Device *device) { return device->backend; }

Device *device_ref(Device *device) {
    g_atomic_ref_count_inc(&device->references);
    return device;
}

void device_unref(Device *device) {
    if (!device || !g_atomic_ref_count_dec(&device->references))
        return;
    g_hash_table_unref(device->by_path);
    g_ptr_array_unref(device->programs);
    g_mutex_clear(&device->lock);
    device->backend->close(device->backend);
    g_free(device);
}

const DeviceTraits *device_traits(const Device *device) { return &device->backend->traits; }

void device_set_cancelled(Device *device, bool is_cancelled) {
    g_atomic_int_set(&device->backend->is_cancelled, is_cancelled);
}

const volatile int32_t *device_cancel_flag(const Device *device) {
    return device->backend->kernels_see_host ? &device->backend->is_cancelled : NULL;
}

// Every device refuses what a recording could not hold, so that a step that works on one works on
// all.
static void refuse_in_step(Device *device, const char *action) {
    if (device->in_step && device->failure.status == KC_OK)
        error_set(&device->failure, KC_FAILED, "a repeated step cannot %s", action);
}

void device_fail(Device *device, const kc_error *failure) {
    if (device->failure.status == KC_OK)
        device->failure = *failure;
}

kc_status device_finish(Device *device, kc_error *error) {
    refuse_in_step(device, "wait for the device");
    if (device->failure.status == KC_OK)
        device->backend->finish(device->backend, &device->failure);
    if (device->failure.status != KC_OK)
        *error = device->failure;
    return device->failure.status;
}

typedef struct {
    Device *device;
    void *memory;
} Allocation;

static void allocation_free(void *pointer) {
    Allocation *allocation = pointer;
    Backend *backend = allocation->device->backend;
    backend->release(backend, allocation->memory);
    device_unref(allocation->device);
}

void *device_allocate(Device *device, Arena *arena, size_t count, size_t size) {
    refuse_in_step(device, "allocate");
    const kc_device_info *info = &device->backend->traits.info;
    if (device->failure.status == KC_OK && count > info->memory_bytes / size)
        error_set(&device->failure, KC_FAILED,
                  "this job needs %s in one piece, and %s has %s; make it smaller",
                  size_text((double)count * (double)size).text, info->name,
                  size_text((double)info->memory_bytes).text);
    Allocation *allocation = ARENA_NEW(arena, Allocation, 1);
    QUEUE(device, allocate, MAX(count, 1) * size, &allocation->memory);
    if (device->failure.status != KC_OK)
        return NULL;
    allocation->device = device_ref(device);
    arena_adopt(arena, allocation, allocation_free);
    return allocation->memory;
}

void *device_clone(Device *device, Arena *arena, const void *items, size_t count, size_t size) {
    void *memory = device_allocate(device, arena, count, size);
    device_upload(device, memory, items, count * size);
    return memory;
}

void device_zero(Device *device, void *memory, size_t bytes) {
    if (bytes > 0)
        QUEUE(device, zero, memory, bytes);
}

static void copy(Device *device, void *to, const void *from, size_t bytes,
                 CopyDirection direction) {
    if (direction != COPY_ON_DEVICE)
        refuse_in_step(device, "copy to or from the host");
    if (bytes > 0)
        QUEUE(device, copy, to, from, bytes, direction);
}

void device_copy(Device *device, void *to, const void *from, size_t bytes) {
    copy(device, to, from, bytes, COPY_ON_DEVICE);
}

void device_upload(Device *device, void *to, const void *from_host, size_t bytes) {
    copy(device, to, from_host, bytes, COPY_TO_DEVICE);
}

kc_status device_download(Device *device, void *to_host, const void *from, size_t bytes,
                          kc_error *error) {
    copy(device, to_host, from, bytes, COPY_TO_HOST);
    return device_finish(device, error);
}

static Program *keep_program(Device *device, void *module) {
    Program *program = g_new(Program, 1);
    *program = (Program){device, module};
    g_mutex_lock(&device->lock);
    g_ptr_array_add(device->programs, program);
    g_mutex_unlock(&device->lock);
    return program;
}

kc_status device_compile(Device *device, const char *source, TileShape shape, Program **program,
                         kc_error *error) {
    g_autoptr(GString) whole = g_string_new(NULL);
    g_string_printf(whole, "#define TILE_LANES %d\n#define TILE_TEAM %d\n", shape.lanes,
                    shape.team);
    expand_includes(whole, source);
    void *module = NULL;
    TRY(cache_load(device->backend, whole->str, &module, error));
    *program = keep_program(device, module);
    return KC_OK;
}

Kernel *program_kernel(Program *program, const char *name) {
    Kernel *kernel = NULL;
    QUEUE(program->device, find, program->module, name, &kernel);
    return kernel;
}

static void *builtin_load(void *pointer) {
    Builtin *builtin = pointer;
    Backend *backend = builtin->device->backend;
    if (backend->load_prebuilt) {
        void *module = NULL;
        if (backend->load_prebuilt(backend, &module, &builtin->failure) == KC_OK)
            builtin->program = keep_program(builtin->device, module);
        return NULL;
    }
    g_autofree char *source = g_strdup_printf("#include \"%s\"\n", builtin->path);
    const TileShape shape = {backend->traits.info.lanes, 1};
    device_compile(builtin->device, source, shape, &builtin->program, &builtin->failure);
    return NULL;
}

static Builtin *builtin_add(Device *device, const char *path) {
    Builtin *builtin = g_new0(Builtin, 1);
    builtin->device = device;
    builtin->path = g_strdup(path);
    g_hash_table_insert(device->by_path, builtin->path, builtin);
    return builtin;
}

void device_prepare(Device *device, const char *path) {
    if (device->backend->load_prebuilt || g_hash_table_contains(device->by_path, path))
        return;
    Builtin *builtin = builtin_add(device, path);
    builtin->loader = g_thread_new("compiler", builtin_load, builtin);
}

Kernel *device_kernel(Device *device, const char *path, const char *name) {
    if (device->failure.status != KC_OK)
        return NULL;
    Builtin *builtin = g_hash_table_lookup(device->by_path, path);
    if (!builtin) {
        builtin = builtin_add(device, path);
        builtin_load(builtin);
    }
    builtin_join(builtin);
    if (builtin->program)
        return program_kernel(builtin->program, name);
    device->failure = builtin->failure;
    return NULL;
}

void device_launch(Device *device, Kernel *kernel, Grid grid, const void *args) {
    if (grid.blocks > 0)
        QUEUE(device, launch, kernel, grid, args);
}

static void record_and_replay(Device *device, int64_t count, void (*step)(void *), void *context) {
    Backend *backend = device->backend;
    if (device->failure.status != KC_OK || backend->record(backend, &device->failure) != KC_OK)
        return;
    step(context);
    // After a failure the recording must still be ended.
    const bool has_failed = device->failure.status != KC_OK;
    backend->replay(backend, has_failed ? 0 : count,
                    has_failed ? &(kc_error){0} : &device->failure);
}

void device_repeat(Device *device, int64_t count, void (*step)(void *context), void *context) {
    const bool is_nested = device->in_step;
    // The first step is never recorded: it loads the kernels and libraries that the rest will use.
    const int64_t direct = device->backend->record && !is_nested ? MIN(count, 1) : count;
    device->in_step = true;
    for (int64_t i = 0; i < direct && device->failure.status == KC_OK; i++)
        step(context);
    if (count > direct)
        record_and_replay(device, count - direct, step, context);
    device->in_step = is_nested;
}

void device_multiply(Device *device, const MatrixProduct *product) {
    if (product->rows > 0 && product->columns > 0)
        QUEUE(device, multiply, product);
}

void device_sort(Device *device, const RowSort *sort) {
    if (sort->rows > 0 && sort->length > 0)
        QUEUE(device, sort, sort);
}
