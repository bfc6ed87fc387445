// Compiles kernels with the system's C compiler.
#include <errno.h>
#include <glib/gstdio.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/config.h"
#include "host/device/cpu/cpu.h"
#include "host/device/cpu/workshop.h"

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
    chosen = chosen && *chosen ? chosen : "cc";
    // The command is part of the cache's key, and -march=native means another thing on each host.
    const guint host = strstr(chosen, "native") ? g_str_hash(g_get_host_name()) : 0;
    return g_strdup_printf("%s -O2 -pipe -fPIC -shared -fvisibility=hidden -DBUILT_ON=%u " CPU_FLAGS
                           " %s",
                           chosen, host, set->flags);
}

// The size and age of each program that the command names: there are two in "ccache gcc".
char *cpu_installation(const Backend *self) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(GStrv) words = NULL;
    g_shell_parse_argv(self->compiler, NULL, &words, NULL);
    for (char **word = words; word && *word && **word != '-'; word++) {
        g_autofree char *path = g_find_program_in_path(*word);
        GStatBuf status;
        if (path && g_stat(path, &status) == 0)
            g_string_append_printf(text, "%jd %jd\n", (intmax_t)status.st_size,
                                   (intmax_t)status.st_mtime);
    }
    return text->len > 0 ? g_strdup(text->str) : NULL;
}

// Some of what -O2 adds takes time quadratic in a function's length: minutes, for a Stan program of
// a thousand statements. The second flag keeps fused multiply-adds.
static const char *flags_for(const char *source) {
    enum { LONG_SOURCE_BYTES = 400000 };
    return strlen(source) > LONG_SOURCE_BYTES ? " -O1 -fexpensive-optimizations" : "";
}

// `cc` only drives the programs that do the work. They stay in our process group, where the
// terminal's signals reach them, so they are found one by one.
static void end_process_tree(GPid process) {
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/children", process, process);
    g_autofree char *children = NULL;
    g_file_get_contents(path, &children, NULL, NULL);
    kill(process, SIGTERM);
    for (char *rest = children; rest && g_ascii_isdigit(*rest); rest++)
        end_process_tree((GPid)g_ascii_strtoll(rest, &rest, 10));
}

// Collects what the process says until it ends or is cancelled. Returns its status.
static int follow(const Backend *self, GPid process, int pipe, GString *messages) {
    enum { MILLISECONDS_BETWEEN_LOOKS = 50 };
    char text[4096];
    for (ssize_t count = 1; count > 0;) {
        if (g_atomic_int_get(&self->is_cancelled)) {
            end_process_tree(process);
            break;
        }
        if (poll(&(struct pollfd){.fd = pipe, .events = POLLIN}, 1, MILLISECONDS_BETWEEN_LOOKS) >
            0) {
            count = TEMP_FAILURE_RETRY(read(pipe, text, sizeof text));
            g_string_append_len(messages, text, MAX(count, 0));
        }
    }
    close(pipe);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(process, &status, 0));
    return status;
}

// Where the compiler runs and fails, *complaint is what it said. It runs in the caller's working
// folder, from which the paths in $KILOCHAIN_CC start, and keeps its own files in the workshop.
static kc_status compile(const Backend *self, const char *flags, const Workshop *workshop,
                         char **complaint, kc_error *error) {
    g_autofree char *input = g_shell_quote(workshop->source);
    g_autofree char *output = g_shell_quote(workshop->image);
    g_autofree char *command =
        g_strdup_printf("%s%s %s -o %s -lm", self->compiler, flags, input, output);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "TMPDIR", workshop->folder, TRUE);
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) failure = NULL;
    const GSpawnFlags manner =
        G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_DO_NOT_REAP_CHILD;
    GPid process = 0;
    int pipe = -1;
    if (!g_shell_parse_argv(command, NULL, &words, &failure) ||
        !g_spawn_async_with_pipes(NULL, words, environment, manner, NULL, NULL, &process, NULL,
                                  NULL, &pipe, &failure))
        return FAIL(error, KC_FAILED,
                    "cannot run the C compiler (%s); install gcc or clang, or name one in "
                    "KILOCHAIN_CC",
                    failure->message);
    g_autoptr(GString) messages = g_string_new(NULL);
    if (g_spawn_check_wait_status(follow(self, process, pipe, messages), NULL))
        return KC_OK;
    *complaint = g_strchomp(g_strdup(messages->str));
    return FAIL(error, KC_FAILED, "the C compiler failed on the generated code:\n%s", *complaint);
}

static kc_status fail_for_room(const char *cause, kc_error *error) {
    return FAIL(error, KC_FAILED,
                "cannot compile the model in %s; set TMPDIR to a writable folder with free "
                "space:\n%s",
                g_get_tmp_dir(), cause);
}

static kc_status build(const Backend *self, const char *source, GBytes **image, char **complaint,
                       kc_error *error) {
    g_autoptr(GError) failure = NULL;
    g_auto(Workshop) workshop = {0};
    if (!workshop_open(&workshop, source, &failure))
        return fail_for_room(failure->message, error);
    TRY(compile(self, flags_for(source), &workshop, complaint, error));
    char *bytes = NULL;
    gsize size = 0;
    if (!g_file_get_contents(workshop.image, &bytes, &size, &failure))
        return fail_for_room(failure->message, error);
    *image = g_bytes_new_take(bytes, size);
    return KC_OK;
}

// Fails if the compiler is at fault, whatever the program.
static kc_status check_compiler(const Backend *self, kc_error *error) {
    g_autoptr(GBytes) image = NULL;
    g_autofree char *complaint = NULL;
    const kc_status status = build(self, "#include <math.h>\n", &image, &complaint, error);
    if (!complaint)
        return status;
    return FAIL(error, KC_FAILED,
                "the C compiler cannot build even an empty program; install the C library's "
                "headers and a linker (libc6-dev and binutils on Debian or Ubuntu, glibc-devel on "
                "Red Hat), or name another compiler in KILOCHAIN_CC:\n%s",
                complaint);
}

kc_status cpu_build(Backend *self, const char *source, GBytes **image, kc_error *error) {
    g_autofree char *complaint = NULL;
    const kc_status status = build(self, source, image, &complaint, error);
    if (complaint && strstr(complaint, g_strerror(ENOSPC)))
        return fail_for_room(complaint, error);
    if (complaint && !g_atomic_int_get(&self->is_cancelled))
        TRY(check_compiler(self, error));
    return status;
}
