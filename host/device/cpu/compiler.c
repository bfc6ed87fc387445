// Compiles kernels with the system's C compiler.
#include <glib/gstdio.h>
#include <string.h>

#include "host/config.h"
#include "host/device/cpu/cpu.h"

const InstructionSet *cpu_instruction_set(void) {
    static const InstructionSet sets[] = {
        {"baseline", CPU_FLAGS_BASELINE, 2},
        {"avx2", CPU_FLAGS_AVX2, 4},
        {"avx512", CPU_FLAGS_AVX512, 8},
    };
    int best = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        best = __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") ? 2 : 1;
#endif
    for (int i = 0; i < best; i++)
        if (g_strcmp0(g_getenv("KILOCHAIN_CPU"), sets[i].name) == 0)
            return &sets[i];
    return &sets[best];
}

char *cpu_compiler_command(const InstructionSet *set) {
    const char *chosen = g_getenv("KILOCHAIN_CC");
    return g_strdup_printf("%s -O2 -pipe -fPIC -shared -fvisibility=hidden " CPU_FLAGS " %s",
                           chosen && *chosen ? chosen : "cc", set->flags);
}

// Some of what -O2 adds takes time quadratic in a function's length: minutes, for a Stan program of
// a thousand statements. The second flag keeps fused multiply-adds.
static const char *flags_for(const char *source) {
    enum { LONG_SOURCE_BYTES = 400000 };
    return strlen(source) > LONG_SOURCE_BYTES ? " -O1 -fexpensive-optimizations" : "";
}

static kc_status compile(const char *compiler, const char *flags, const char *folder,
                         kc_error *error) {
    g_autofree char *command = g_strconcat(compiler, flags, " program.c -o program.so -lm", NULL);
    g_auto(GStrv) words = NULL;
    g_autofree char *messages = NULL;
    g_autoptr(GError) failure = NULL;
    int status = 0;
    if (!g_shell_parse_argv(command, NULL, &words, &failure) ||
        !g_spawn_sync(folder, words, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL,
                      NULL, NULL, &messages, &status, &failure))
        return FAIL(error, KC_FAILED,
                    "cannot run the C compiler (%s); install gcc or clang, or name one in "
                    "KILOCHAIN_CC",
                    failure->message);
    if (!g_spawn_check_wait_status(status, NULL))
        return FAIL(error, KC_FAILED, "the C compiler failed on the generated code:\n%s", messages);
    return KC_OK;
}

kc_status cpu_build(Backend *self, const char *source, GBytes **image, kc_error *error) {
    g_autoptr(GError) failure = NULL;
    g_autofree char *folder = g_dir_make_tmp("kilochain-XXXXXX", &failure);
    if (!folder)
        return FAIL(error, KC_FAILED, "cannot compile the model: %s", failure->message);
    g_autofree char *input = g_build_filename(folder, "program.c", NULL);
    g_autofree char *output = g_build_filename(folder, "program.so", NULL);

    kc_status status = KC_OK;
    char *bytes = NULL;
    gsize size = 0;
    if (g_file_set_contents_full(input, source, -1, G_FILE_SET_CONTENTS_NONE, 0600, &failure))
        status = compile(self->compiler, flags_for(source), folder, error);
    if (status == KC_OK && !failure && g_file_get_contents(output, &bytes, &size, &failure))
        *image = g_bytes_new_take(bytes, size);
    if (failure)
        status = FAIL(error, KC_FAILED, "cannot compile the model: %s", failure->message);

    g_remove(input);
    g_remove(output);
    g_rmdir(folder);
    return status;
}
