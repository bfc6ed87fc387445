// On rank 0, another rank's device as a back end. Its programs are built here, by the lead's.
#include <string.h>

#include "host/device/ranks/calls.h"
#include "host/device/ranks/ranks.h"

// Builds each program once for all ranks, even where there is no cache.
typedef struct {
    Backend *lead;
    GMutex lock;
    GHashTable *images; // Of GBytes, by source.
} Builder;

typedef struct {
    Backend backend;
    int rank;
    void *served;
    Builder *builder;
} Remote;

struct Kernel {
    void *token;
    size_t args_bytes;
};

typedef struct {
    void *token;
    GHashTable *kernels; // Those found so far, by name.
} Module;

// [rank]. A thread holds one from its request to the end of the reply.
static GMutex *conversations(void) {
    static GMutex *locks;
    if (g_once_init_enter(&locks))
        g_once_init_leave(&locks, g_new0(GMutex, ranks_count()));
    return locks;
}

typedef struct {
    Reply reply;
    void *payload; // Where the reply's goes.
} Answer;

// A call that has no reply needs no answer and no error.
static kc_status call(Backend *self, Request request, const void *payload, Answer *answer,
                      kc_error *error) {
    const Remote *remote = (Remote *)self;
    const Network *network = ranks_network();
    g_autoptr(GMutexLocker) turn G_GNUC_UNUSED = g_mutex_locker_new(&conversations()[remote->rank]);
    request.device = remote->served;
    network->send(remote->rank, &request, sizeof request);
    network->send(remote->rank, payload, request.payload_bytes);
    if (!answer)
        return KC_OK;
    network->receive(remote->rank, &answer->reply, sizeof(Reply));
    if (answer->reply.status == KC_OK)
        network->receive(remote->rank, answer->payload, answer->reply.payload_bytes);
    else
        network->receive(remote->rank, error, sizeof *error);
    return (kc_status)answer->reply.status;
}

static kc_status tell(Backend *self, Request request, const void *payload) {
    return call(self, request, payload, NULL, NULL);
}

static void remote_close(Backend *self) {
    tell(self, (Request){.call = CALL_CLOSE}, NULL);
    g_free(self);
}

static kc_status remote_finish(Backend *self, kc_error *error) {
    return call(self, (Request){.call = CALL_FINISH}, NULL, &(Answer){0}, error);
}

static kc_status remote_allocate(Backend *self, size_t bytes, void **memory, kc_error *error) {
    Answer answer = {0};
    TRY(call(self, (Request){CALL_ALLOCATE, .bytes = bytes}, NULL, &answer, error));
    *memory = answer.reply.made;
    return KC_OK;
}

static void remote_release(Backend *self, void *memory) {
    tell(self, (Request){CALL_RELEASE, .target = memory}, NULL);
}

static kc_status remote_zero(Backend *self, void *memory, size_t bytes,
                             G_GNUC_UNUSED kc_error *error) {
    return tell(self, (Request){CALL_ZERO, .target = memory, .bytes = bytes}, NULL);
}

static kc_status remote_copy(Backend *self, void *to, const void *from, size_t bytes,
                             CopyDirection direction, kc_error *error) {
    if (direction == COPY_TO_DEVICE)
        return tell(self, (Request){CALL_UPLOAD, .target = to, .payload_bytes = bytes}, from);
    if (direction == COPY_ON_DEVICE)
        return tell(self, (Request){CALL_COPY, .target = to, .source = from, .bytes = bytes}, NULL);
    return call(self, (Request){CALL_DOWNLOAD, .source = from, .bytes = bytes}, NULL,
                &(Answer){.payload = to}, error);
}

static kc_status remote_build(Backend *self, const char *source, GBytes **image, kc_error *error) {
    Builder *builder = ((Remote *)self)->builder;
    g_autoptr(GMutexLocker) turn G_GNUC_UNUSED = g_mutex_locker_new(&builder->lock);
    GBytes *built = g_hash_table_lookup(builder->images, source);
    if (!built) {
        TRY(builder->lead->build(builder->lead, source, &built, error));
        g_hash_table_insert(builder->images, g_strdup(source), built);
    }
    *image = g_bytes_ref(built);
    return KC_OK;
}

static kc_status remote_load(Backend *self, Image image, void **module, kc_error *error) {
    gsize size = 0;
    const void *bytes = image.bytes ? g_bytes_get_data(image.bytes, &size) : NULL;
    Answer answer = {0};
    TRY(call(self, (Request){CALL_LOAD, .payload_bytes = size}, bytes, &answer, error));
    Module *loaded = *module = g_new(Module, 1);
    *loaded =
        (Module){answer.reply.made, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return KC_OK;
}

static kc_status remote_load_prebuilt(Backend *self, void **module, kc_error *error) {
    return remote_load(self, (Image){0}, module, error);
}

static void remote_unload(Backend *self, void *module) {
    Module *loaded = module;
    tell(self, (Request){CALL_UNLOAD, .target = loaded->token}, NULL);
    g_hash_table_unref(loaded->kernels);
    g_free(loaded);
}

static kc_status remote_find(Backend *self, void *module, const char *name, Kernel **kernel,
                             kc_error *error) {
    Module *loaded = module;
    *kernel = g_hash_table_lookup(loaded->kernels, name);
    if (*kernel)
        return KC_OK;
    const Request request = {CALL_FIND, .target = loaded->token, .payload_bytes = strlen(name) + 1};
    Answer answer = {0};
    TRY(call(self, request, name, &answer, error));
    *kernel = g_new(Kernel, 1);
    **kernel = (Kernel){answer.reply.made, answer.reply.args_bytes};
    g_hash_table_insert(loaded->kernels, g_strdup(name), *kernel);
    return KC_OK;
}

static kc_status remote_launch(Backend *self, Kernel *kernel, Grid grid, const void *args,
                               G_GNUC_UNUSED kc_error *error) {
    const Request request = {CALL_LAUNCH, .target = kernel->token,
                             .payload_bytes = kernel->args_bytes, .blocks = grid.blocks,
                             .threads = grid.threads};
    return tell(self, request, args);
}

static kc_status remote_multiply(Backend *self, const MatrixProduct *product,
                                 G_GNUC_UNUSED kc_error *error) {
    return tell(self, (Request){CALL_MULTIPLY, .payload_bytes = sizeof *product}, product);
}

static kc_status remote_sort(Backend *self, const RowSort *sort, G_GNUC_UNUSED kc_error *error) {
    return tell(self, (Request){CALL_SORT, .payload_bytes = sizeof *sort}, sort);
}

static const Backend OPERATIONS = {
    .close = remote_close,
    .finish = remote_finish,
    .allocate = remote_allocate,
    .release = remote_release,
    .zero = remote_zero,
    .copy = remote_copy,
    .build = remote_build,
    .load = remote_load,
    .unload = remote_unload,
    .find = remote_find,
    .launch = remote_launch,
    .multiply = remote_multiply,
    .sort = remote_sort,
};

static kc_status open_remote(Arena *arena, Builder *builder, kc_device_options options, int rank,
                             Device **device, kc_error *error) {
    const Backend *lead = builder->lead;
    Remote remote = {OPERATIONS, rank, .builder = builder};
    remote.backend.compiler = lead->compiler;
    remote.backend.load_prebuilt = lead->load_prebuilt ? remote_load_prebuilt : NULL;
    options.kind = lead->traits.info.kind;
    Answer answer = {.payload = &remote.backend.traits};
    TRY(call(&remote.backend, (Request){CALL_OPEN, .payload_bytes = sizeof options}, &options,
             &answer, error));
    remote.served = answer.reply.made;
    *device = arena_adopt(arena, device_new(g_memdup2(&remote, sizeof remote)),
                          (GDestroyNotify)device_unref);
    const char *name = remote.backend.traits.info.name;
    if (strcmp(name, lead->traits.info.name) != 0)
        return FAIL(error, KC_FAILED,
                    "all ranks need the same kind of device, but rank 0 has %s and rank %d has %s",
                    lead->traits.info.name, rank, name);
    return KC_OK;
}

static void builder_clear(void *pointer) {
    Builder *builder = pointer;
    g_hash_table_unref(builder->images);
    g_mutex_clear(&builder->lock);
}

kc_status ranks_open_devices(Arena *arena, Device *lead, kc_device_options options, int count,
                             Device **devices, kc_error *error) {
    devices[0] = arena_adopt(arena, device_ref(lead), (GDestroyNotify)device_unref);
    Builder *builder = arena_adopt(arena, ARENA_NEW(arena, Builder, 1), builder_clear);
    builder->lead = device_backend(lead);
    builder->images =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    g_mutex_init(&builder->lock);
    for (int rank = 1; rank < count; rank++)
        TRY(open_remote(arena, builder, options, rank, &devices[rank], error));
    return KC_OK;
}
