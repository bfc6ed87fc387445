#include "host/device/modules.h"

#include <dlfcn.h>
#include <glib.h>
#include <limits.h>
#include <link.h>

#include "host/config.h"

// As an absolute path, which still holds after the process has changed its own folder.
static char *library_folder(void) {
    Dl_info info;
    struct link_map *self = NULL;
    dladdr1((void *)library_folder, &info, (void **)&self, RTLD_DL_LINKMAP);
    char origin[PATH_MAX];
    if (*self->l_name && dlinfo(self, RTLD_DI_ORIGIN, origin) == 0)
        return g_strdup(origin);
    // Code that is linked into the program itself has no file name of its own.
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    return g_path_get_dirname(program);
}

char *module_path(const char *name) {
    const char *chosen = g_getenv("KILOCHAIN_MODULES");
    if (chosen && *chosen) {
        g_autofree char *path = g_strdup_printf("%s/%s.so", chosen, name);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    g_autofree char *folder = library_folder();
    return g_strdup_printf("%s/" KILOCHAIN_MODULES "/%s.so", folder, name);
}
