// Compiles kernels with NVRTC, which is loaded only when the cache lacks a program.
#include <nvrtc.h>

#include "host/device/cuda/cuda.h"
#include "host/device/cuda/toolkit.h"

struct Compiler {
    int architecture;
    GPtrArray *options; // All but the target, which depends on what NVRTC knows.
    GMutex lock;        // Guards the loading of what follows.
    char *target;       // The option that names it; NULL until NVRTC is loaded.
    bool makes_ptx;
    TOOLKIT_MEMBER(nvrtcGetErrorString);
    TOOLKIT_MEMBER(nvrtcGetNumSupportedArchs);
    TOOLKIT_MEMBER(nvrtcGetSupportedArchs);
    TOOLKIT_MEMBER(nvrtcCreateProgram);
    TOOLKIT_MEMBER(nvrtcCompileProgram);
    TOOLKIT_MEMBER(nvrtcDestroyProgram);
    TOOLKIT_MEMBER(nvrtcGetProgramLogSize);
    TOOLKIT_MEMBER(nvrtcGetProgramLog);
    TOOLKIT_MEMBER(nvrtcGetCUBINSize);
    TOOLKIT_MEMBER(nvrtcGetCUBIN);
    TOOLKIT_MEMBER(nvrtcGetPTXSize);
    TOOLKIT_MEMBER(nvrtcGetPTX);
};

Compiler *compiler_new(int architecture) {
    Compiler *compiler = g_new0(Compiler, 1);
    compiler->architecture = architecture;
    g_mutex_init(&compiler->lock);
    GPtrArray *options = compiler->options = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(options, g_strdup("--std=c++17"));
    g_ptr_array_add(options, g_strdup("--device-as-default-execution-space")); // For tables.
    g_ptr_array_add(options, g_strdup("--disable-warnings")); // They would crowd out an error.
    // cuRAND's header needs one of the toolkit's own, which NVIDIA's wheels ship apart.
    g_autofree char *philox = toolkit_include_folder("curand_philox4x32_x.h");
    g_autofree char *needed = philox ? g_build_filename(philox, "nv", "target", NULL) : NULL;
    if (needed && g_file_test(needed, G_FILE_TEST_EXISTS)) {
        g_ptr_array_add(options, g_strdup("-DHAVE_CURAND_PHILOX"));
        g_ptr_array_add(options, g_strconcat("-I", philox, NULL));
    }
    return compiler;
}

void compiler_free(Compiler *compiler) {
    g_ptr_array_unref(compiler->options);
    g_mutex_clear(&compiler->lock);
    g_free(compiler->target);
    g_free(compiler);
}

char *compiler_describe(const Compiler *compiler) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, "NVRTC %d sm_%d", CUDART_VERSION, compiler->architecture);
    for (guint i = 0; i < compiler->options->len; i++)
        g_string_append_printf(text, " %s", (char *)compiler->options->pdata[i]);
    return g_string_free(text, FALSE);
}

// Machine code loads under any driver of this major version, and PTX only under one as new as
// NVRTC. So PTX is for cards that NVRTC does not know, as the latest that it does.
static kc_status choose_target(Compiler *compiler, kc_error *error) {
    int count = 0, latest = 0;
    compiler->nvrtcGetNumSupportedArchs(&count);
    g_autofree int *known = g_new0(int, count);
    compiler->nvrtcGetSupportedArchs(known);
    for (int i = 0; i < count; i++)
        if (known[i] <= compiler->architecture)
            latest = MAX(latest, known[i]);
    if (latest == 0)
        return FAIL(error, KC_FAILED,
                    "this CUDA toolkit no longer compiles for sm_%d; build with an older one",
                    compiler->architecture);
    compiler->makes_ptx = latest != compiler->architecture;
    compiler->target =
        g_strdup_printf("--gpu-architecture=%s_%d", compiler->makes_ptx ? "compute" : "sm", latest);
    return KC_OK;
}

static kc_status load_nvrtc(Compiler *compiler, kc_error *error) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&compiler->lock);
    if (compiler->target)
        return KC_OK;
    const ToolkitLibrary library = {"NVRTC", "nvidia-cuda-nvrtc", "nvrtc", "nvrtc-builtins"};
    const ToolkitFunction functions[] = {
        TOOLKIT_FUNCTION(compiler, nvrtcGetErrorString),
        TOOLKIT_FUNCTION(compiler, nvrtcGetNumSupportedArchs),
        TOOLKIT_FUNCTION(compiler, nvrtcGetSupportedArchs),
        TOOLKIT_FUNCTION(compiler, nvrtcCreateProgram),
        TOOLKIT_FUNCTION(compiler, nvrtcCompileProgram),
        TOOLKIT_FUNCTION(compiler, nvrtcDestroyProgram),
        TOOLKIT_FUNCTION(compiler, nvrtcGetProgramLogSize),
        TOOLKIT_FUNCTION(compiler, nvrtcGetProgramLog),
        TOOLKIT_FUNCTION(compiler, nvrtcGetCUBINSize),
        TOOLKIT_FUNCTION(compiler, nvrtcGetCUBIN),
        TOOLKIT_FUNCTION(compiler, nvrtcGetPTXSize),
        TOOLKIT_FUNCTION(compiler, nvrtcGetPTX),
        {NULL, NULL},
    };
    TRY(toolkit_load(&library, functions, error));
    return choose_target(compiler, error);
}

// NVRTC hands over each of its outputs by such a pair of calls. Text includes its final zero.
static GBytes *output(nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, size_t *),
                      nvrtcResult (*get)(nvrtcProgram, char *)) {
    size_t size = 0;
    if (get_size(program, &size) != NVRTC_SUCCESS || size == 0)
        return NULL;
    g_autofree char *bytes = g_malloc(size);
    return get(program, bytes) == NVRTC_SUCCESS ? g_bytes_new_take(g_steal_pointer(&bytes), size)
                                                : NULL;
}

static kc_status compile(const Compiler *compiler, nvrtcProgram program, GBytes **image,
                         kc_error *error) {
    g_autoptr(GPtrArray) options = g_ptr_array_new();
    g_ptr_array_extend(options, compiler->options, NULL, NULL);
    g_ptr_array_add(options, compiler->target);
    const nvrtcResult result = compiler->nvrtcCompileProgram(program, (int)options->len,
                                                             (const char *const *)options->pdata);
    if (result != NVRTC_SUCCESS) {
        g_autoptr(GBytes) log =
            output(program, compiler->nvrtcGetProgramLogSize, compiler->nvrtcGetProgramLog);
        return FAIL(error, KC_FAILED, "NVRTC failed on the generated code (%s):\n%s",
                    compiler->nvrtcGetErrorString(result),
                    log ? (const char *)g_bytes_get_data(log, NULL) : "");
    }
    *image = compiler->makes_ptx
                 ? output(program, compiler->nvrtcGetPTXSize, compiler->nvrtcGetPTX)
                 : output(program, compiler->nvrtcGetCUBINSize, compiler->nvrtcGetCUBIN);
    return *image ? KC_OK : FAIL(error, KC_FAILED, "NVRTC compiled the program but gave no code");
}

kc_status cuda_build(Backend *self, const char *source, GBytes **image, kc_error *error) {
    Compiler *compiler = ((Cuda *)self)->compiler;
    TRY(load_nvrtc(compiler, error));
    nvrtcProgram program = NULL;
    const nvrtcResult result =
        compiler->nvrtcCreateProgram(&program, source, "program.cu", 0, NULL, NULL);
    if (result != NVRTC_SUCCESS)
        return FAIL(error, KC_FAILED, "NVRTC cannot start: %s",
                    compiler->nvrtcGetErrorString(result));
    const kc_status status = compile(compiler, program, image, error);
    compiler->nvrtcDestroyProgram(&program);
    return status;
}
