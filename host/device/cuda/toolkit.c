#include "host/device/cuda/toolkit.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <glob.h>
#include <string.h>

enum { CUDA_MAJOR = CUDART_VERSION / 1000 };

// The first file under the folder, if there is one, that matches the shell pattern.
static char *first_match(const char *folder, const char *pattern) {
    if (!folder || !*folder)
        return NULL;
    g_autoptr(GString) whole = g_string_new(NULL);
    for (const char *c = folder; *c; c++)
        g_string_append_printf(whole, strchr("*?[]{},\\", *c) ? "\\%c" : "%c", *c);
    g_string_append_printf(whole, "/%s", pattern);
    glob_t matches = {0};
    char *path = glob(whole->str, GLOB_BRACE, NULL, &matches) ? NULL : g_strdup(*matches.gl_pathv);
    globfree(&matches);
    return path;
}

static char *own_folder(void) {
    Dl_info self;
    return dladdr((void *)own_folder, &self) ? g_path_get_dirname(self.dli_fname) : NULL;
}

// `pattern` is a path from the root of a toolkit.
static char *find_file(const char *pattern) {
    static const char toolkit[] = "{.,targets/*}", wheels[] = "lib/python3*/site-packages/nvidia/*";
    g_autofree char *modules = own_folder();
    const struct {
        const char *folder, *roots;
    } places[] = {
        {g_getenv("CUDA_HOME"), toolkit},
        {g_getenv("CUDA_PATH"), toolkit},
        {modules, "../../nvidia/*"}, // Where we are ourselves part of a Python package.
        {CUDA_TOOLKIT_FOLDER, toolkit},
        {"/usr/local/cuda", toolkit},
        {g_getenv("CONDA_PREFIX"), toolkit},
        {g_getenv("VIRTUAL_ENV"), wheels},
        {g_getenv("CONDA_PREFIX"), wheels},
        {g_get_home_dir(), ".local/lib/python3*/site-packages/nvidia/*"},
    };
    char *path = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(places) && !path; i++) {
        g_autofree char *whole = g_build_filename(places[i].roots, pattern, NULL);
        path = first_match(places[i].folder, whole);
    }
    return path;
}

char *toolkit_include_folder(const char *header) {
    g_autofree char *pattern = g_build_filename("include", header, NULL);
    g_autofree char *path = find_file(pattern);
    return path ? g_path_get_dirname(path) : NULL;
}

// Off the loader's path, a library finds its companion only if that is loaded already.
static void load_companion(const char *library_path, const char *stem) {
    g_autofree char *folder = g_path_get_dirname(library_path);
    g_autofree char *pattern = g_strdup_printf("lib%s.so.%d*", stem, CUDA_MAJOR);
    g_autofree char *path = first_match(folder, pattern);
    if (path)
        dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

static kc_status unusable(const ToolkitLibrary *library, kc_error *error) {
    return FAIL(error, KC_FAILED,
                "cannot load %s (%s); install the CUDA %d toolkit or the Python package %s, or "
                "name the toolkit's folder in CUDA_HOME",
                library->title, dlerror(), CUDA_MAJOR, library->wheel);
}

kc_status toolkit_load(const ToolkitLibrary *library, const ToolkitFunction *functions,
                       kc_error *error) {
    g_autofree char *name = g_strdup_printf("lib%s.so.%d", library->stem, CUDA_MAJOR);
    g_autofree char *pattern = g_strconcat("{lib64,lib}/", name, NULL);
    g_autofree char *path = find_file(pattern);
    if (path)
        load_companion(path, library->companion);
    void *handle = dlopen(path ? path : name, RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        return unusable(library, error);
    for (const ToolkitFunction *function = functions; function->name; function++) {
        void *address = dlsym(handle, function->name);
        if (!address)
            return unusable(library, error);
        memcpy(function->pointer, &address, sizeof address);
    }
    return KC_OK;
}
