// Where the stand-in meets the real toolkit. It answers when the back end loads NVRTC or cuBLAS,
// and has the NVRTC that the back end found compile each program too, with the back end's options.
#include <dlfcn.h>
#include <glib.h>
#include <nvrtc.h>

#include <atomic>
#include <cstdio>
#include <cstring>

#include "tests/stand_in/runtime/runtime.h"

using namespace stand_in;

namespace {

// A card reserves a kernel's stack for every thread that it could hold: on an H100, this is 4 GB.
constexpr int MAX_STACK_BYTES = 16 << 10;

std::atomic<void *> real_nvrtc;

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(real_nvrtc, #function))

// The number before these words in ptxas's report; it leaves out some that are zero.
int number_before(const char *words, const char *report) {
    const char *start = strstr(report, words);
    if (!start)
        return 0;
    while (g_ascii_isdigit(start[-1]))
        start--;
    return atoi(start);
}

Verdict judge(const std::string &log) {
    Verdict verdict = {true, ""};
    g_auto(GStrv) reports = g_strsplit(log.c_str(), "Compiling entry function '", -1);
    for (guint i = 1; i < g_strv_length(reports); i++) {
        const char *report = reports[i];
        const int stack = MAX(number_before(" bytes stack frame", report),
                              number_before(" bytes cumulative stack", report));
        int spilled = 0; // By the kernel, and by the functions that it calls.
        for (const char *at = report; (at = strstr(at, "stack frame,")); at++)
            spilled += number_before(" bytes spill stores", at);
        verdict.text +=
            format("sm_90 %.*s: %d registers, %d bytes spilled, %d bytes of stack, %d shared\n",
                   int(strcspn(report, "'")), report, number_before(" registers", report), spilled,
                   stack, number_before(" bytes smem", report));
        verdict.passed &= stack <= MAX_STACK_BYTES;
    }
    if (!verdict.passed)
        verdict.text += format("A kernel has over %d bytes of stack.", MAX_STACK_BYTES);
    return verdict;
}

// Leaves the program's source, machine code and resources in the folder, under one name.
void keep(const char *folder, nvrtcProgram program, const std::string &source,
          const Verdict &verdict) {
    size_t size = 0;
    REAL(nvrtcGetCUBINSize)(program, &size);
    std::string cubin(size, '\0');
    REAL(nvrtcGetCUBIN)(program, cubin.data());
    const auto write = [&](const char *ending, const std::string &bytes) {
        g_file_set_contents(
            format("%s/%08x.%s", folder, g_str_hash(source.c_str()), ending).c_str(), bytes.data(),
            gssize(bytes.size()), nullptr);
    };
    write("cu", source);
    write("cubin", cubin);
    write("txt", verdict.text);
}

} // namespace

const char *stand_in::dry_run_folder() { return g_getenv("KILOCHAIN_STAND_IN_DRY_RUN"); }

bool stand_in::checks_with_nvrtc() {
    return HAVE_TOOLKIT && g_strcmp0(g_getenv("KILOCHAIN_STAND_IN_NVRTC"), "0") != 0;
}

Verdict stand_in::compile_for_sm_90(const std::string &source, std::vector<const char *> options) {
    if (!real_nvrtc)
        return {false, "the back end did not find the real NVRTC"};
    options.insert(options.end(), {"--gpu-architecture=sm_90", "--ptxas-options=--verbose"});
    if (dry_run_folder())
        options.push_back("--generate-line-info");
    nvrtcProgram program = nullptr;
    REAL(nvrtcCreateProgram)(&program, source.c_str(), "program.cu", 0, nullptr, nullptr);
    const nvrtcResult result =
        REAL(nvrtcCompileProgram)(program, int(options.size()), options.data());
    size_t size = 0;
    REAL(nvrtcGetProgramLogSize)(program, &size);
    std::string log(size, '\0');
    REAL(nvrtcGetProgramLog)(program, log.data());
    Verdict verdict = result == NVRTC_SUCCESS ? judge(log) : Verdict{false, log};
    if (result == NVRTC_SUCCESS && dry_run_folder())
        keep(dry_run_folder(), program, source, verdict);
    REAL(nvrtcDestroyProgram)(&program);
    return verdict;
}

// The linker sends this module's calls of dlopen here.
extern "C" void *__real_dlopen(const char *path, int flags);

extern "C" void *__wrap_dlopen(const char *path, int flags) {
    g_autofree char *name = g_path_get_basename(path);
    const bool is_nvrtc = g_str_has_prefix(name, "libnvrtc.so");
    if (!is_nvrtc && !g_str_has_prefix(name, "libcublas"))
        return __real_dlopen(path, flags);
    if (machine_has(is_nvrtc ? "no-nvrtc" : "no-cublas"))
        return __real_dlopen(format("/absent/%s", name).c_str(), flags);
    if (is_nvrtc && checks_with_nvrtc())
        real_nvrtc = __real_dlopen(path, flags);
    Dl_info self;
    dladdr(reinterpret_cast<void *>(__wrap_dlopen), &self);
    return __real_dlopen(self.dli_fname, flags);
}
