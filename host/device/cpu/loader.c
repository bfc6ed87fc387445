// Loads shared objects of kernels.
#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host/device/cpu/cpu.h"

typedef struct {
    void *handle;
    // Of its copy in memory, or -1. The loader knows the copy by this number, which must therefore
    // not be reused while it is loaded.
    int descriptor;
} Module;

static kc_status open_file(const char *path, Module *module, kc_error *error) {
    module->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    return module->handle ? KC_OK : FAIL(error, KC_FAILED, "cannot load kernels: %s", dlerror());
}

static kc_status open_bytes(GBytes *bytes, Module *module, kc_error *error) {
    gsize size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    module->descriptor = memfd_create("kilochain", MFD_CLOEXEC);
    if (module->descriptor < 0 || write(module->descriptor, data, size) != (ssize_t)size)
        return FAIL(error, KC_FAILED,
                    "cannot load kernels from memory (%s); set KILOCHAIN_CACHE to a private folder "
                    "from which programs may run",
                    g_strerror(errno));
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", module->descriptor);
    return open_file(path, module, error);
}

// The file is tried first, for profilers can read its symbols. It may be on a noexec mount, or
// another run may just have pruned it.
kc_status cpu_load(Backend *self, Image image, void **result, kc_error *error) {
    Module *module = g_new(Module, 1);
    *module = (Module){.descriptor = -1};
    kc_error failure = {.status = KC_FAILED};
    if ((image.path && open_file(image.path, module, &failure) == KC_OK) ||
        (image.bytes && open_bytes(image.bytes, module, &failure) == KC_OK)) {
        *result = module;
        return KC_OK;
    }
    cpu_unload(self, module);
    *error = failure;
    return failure.status;
}

void cpu_unload(G_GNUC_UNUSED Backend *self, void *loaded) {
    Module *module = loaded;
    if (module->handle)
        dlclose(module->handle);
    if (module->descriptor >= 0)
        close(module->descriptor);
    g_free(module);
}

kc_status cpu_find(G_GNUC_UNUSED Backend *self, void *module, const char *name, Kernel **kernel,
                   kc_error *error) {
    *kernel = dlsym(((Module *)module)->handle, name);
    return *kernel ? KC_OK : FAIL(error, KC_FAILED, "there is no kernel named %s", name);
}
