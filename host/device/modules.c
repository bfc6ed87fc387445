#include "host/device/modules.h"

#include <dlfcn.h>
#include <glib.h>
#include <link.h>

#include "host/config.h"

char *module_path(const char *name) {
    const char *chosen = g_getenv("KILOCHAIN_MODULES");
    if (chosen && *chosen) {
        g_autofree char *path = g_strdup_printf("%s/%s.so", chosen, name);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    Dl_info info;
    struct link_map *self = NULL;
    dladdr1((void *)module_path, &info, (void **)&self, RTLD_DL_LINKMAP);
    // Code that is linked into the program itself has no file name of its own.
    g_autofree char *file =
        *self->l_name ? g_strdup(self->l_name) : g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(file);
    return g_strdup_printf("%s/" KILOCHAIN_MODULES "/%s.so", folder, name);
}
