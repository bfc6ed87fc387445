#include "host/store/csv/paths.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "host/store/zarr.h"

static bool is_pattern(const char *path) {
    return strpbrk(path, "*?[") && !g_file_test(path, G_FILE_TEST_EXISTS);
}

static void add_matches(const char *pattern, Arena *arena, GPtrArray *files) {
    glob_t found;
    if (glob(pattern, GLOB_NOSORT, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            g_ptr_array_add(files, arena_printf(arena, "%s", found.gl_pathv[i]));
    globfree(&found);
}

static void add_contents(const char *path, Arena *arena, GPtrArray *files) {
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (name[0] != '.' && (g_str_has_suffix(name, ".csv") || g_str_has_suffix(name, ".csv.gz")))
            g_ptr_array_add(files, arena_adopt(arena, g_build_filename(path, name, NULL), g_free));
}

static int compare_numbered(const void *a, const void *b) {
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

bool names_stan_csv(const char *path) {
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return is_pattern(path) || g_file_test(path, G_FILE_TEST_EXISTS);
    g_autoptr(Arena) arena = arena_new();
    if (g_file_test(arena_printf(arena, "%s/" ZARR_METADATA, path), G_FILE_TEST_EXISTS))
        return false;
    GPtrArray *files = arena_list(arena);
    add_contents(path, arena, files);
    return files->len > 0;
}

kc_status list_stan_csv(const char *path, Arena *arena, GPtrArray *files, kc_error *error) {
    const guint first = files->len;
    if (is_pattern(path))
        add_matches(path, arena, files);
    else if (g_file_test(path, G_FILE_TEST_IS_DIR))
        add_contents(path, arena, files);
    else
        g_ptr_array_add(files, arena_printf(arena, "%s", path));
    if (files->len == first)
        return FAIL(error, KC_BAD_INPUT,
                    is_pattern(path) ? "no file matches %s"
                                     : "%s holds no CSV files; only those can be joined as chains",
                    path);
    qsort(files->pdata + first, files->len - first, sizeof(char *), compare_numbered);
    return KC_OK;
}
