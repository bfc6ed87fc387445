// The stand-in's NVRTC: g++ makes a shared object of the prelude, the program, and an entry for
// each of its kernels.
#include <glib.h>
#include <glib/gstdio.h>
#include <nvrtc.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "tests/stand_in/runtime/runtime.h"

extern "C" {
#include "host/device/includes.h"
}

using namespace stand_in;

struct _nvrtcProgram {
    std::string source, log, image;
    bool is_ptx;
};

namespace {

constexpr int ARCHITECTURES[] = {75, 80, 86, 89, 90, 100, 120};

// -Og never copies a call, so each barrier keeps one address. The thread sanitiser calls the
// prelude at each access, the others trap where a card would fault or corrupt its neighbours, and
// the warnings bound the size of arrays.
const std::string COMPILER =
    "g++ -std=c++17 -nostdinc -Og -g1 -pipe -fPIC -fvisibility=hidden -fno-omit-frame-pointer "
    "-fno-exceptions -fno-gnu-unique -fno-strict-aliasing -fno-math-errno -fno-stack-protector "
    "-fsanitize=thread --param=tsan-instrument-func-entry-exit=0 "
    "-fsanitize=bounds,alignment -fsanitize-undefined-trap-on-error -fno-diagnostics-show-caret "
#if __GNUC__ >= 12
    "-ftrivial-auto-var-init=pattern "
#endif
    "-Werror=vla -Werror=return-type -Werror=frame-larger-than=131072 -Werror=larger-than=65536";

std::string prelude() {
    g_autoptr(GString) text = g_string_new(nullptr);
    expand_includes(text, "#include \"tests/stand_in/runtime/prelude.h\"\n");
    return text->str;
}

// A folder in which g++ works on one program.
class Workshop {
  public:
    explicit Workshop(const std::string &options)
        : folder_(g_dir_make_tmp("kilochain-stand-in-XXXXXX", nullptr)), options_(options) {}
    ~Workshop() {
        g_remove(path("input.cc").c_str());
        g_remove(path("output").c_str());
        g_rmdir(folder_);
        g_free(folder_);
    }

    // Returns what g++ made of the source; where it fails, nothing, and its messages in the log.
    std::string run(const std::string &source, const char *stage, std::string &log) const {
        g_file_set_contents_full(path("input.cc").c_str(), source.data(), gssize(source.size()),
                                 G_FILE_SET_CONTENTS_NONE, 0600, nullptr);
        g_autofree char *folder = g_shell_quote(folder_);
        bool succeeded = false;
        log =
            run_command(format("cd %s && %s -fdebug-prefix-map=\"$PWD\"=. %s input.cc %s -o output",
                               folder, COMPILER.c_str(), options_.c_str(), stage),
                        &succeeded);
        g_autofree char *bytes = nullptr;
        gsize size = 0;
        if (!succeeded || !g_file_get_contents(path("output").c_str(), &bytes, &size, nullptr))
            return "";
        return {bytes, size};
    }

  private:
    std::string path(const char *name) const { return format("%s/%s", folder_, name); }

    char *folder_;
    std::string options_;
};

// The definitions of program.h, for the kernels that the preprocessed program holds. One with no
// launch bounds may use 255 registers, with which only 256 threads fit.
std::string exports(const std::string &preprocessed, const std::string &resources) {
    g_autofree char *escaped = g_strescape(resources.c_str(), nullptr);
    std::string text = format("\n#line 1 \"stand_in/runtime/exports\"\n"
                              "stand_in::Machine stand_in_machine = "
                              "{{}, {}, {}, {}, 0, 0, 0, __bss_start, _end, \"%s\"};\n",
                              escaped);
    g_autoptr(GRegex) kernel = g_regex_new(
        R"(__global__\s+void\s+(?:__launch_bounds__(\((?:[^()]|(?1))*\))\s*)?(\w+)\s*\()",
        G_REGEX_RAW, GRegexMatchFlags(0), nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    for (g_regex_match(kernel, preprocessed.c_str(), GRegexMatchFlags(0), &match);
         g_match_info_matches(match); g_match_info_next(match, nullptr)) {
        g_autofree char *bounds = g_match_info_fetch(match, 1);
        g_autofree char *name = g_match_info_fetch(match, 2);
        text += format("STAND_IN_EXPORT const stand_in::Entry stand_in_entry_%s = "
                       "stand_in::entry<%s>(%s, [](int most, int = 0) { return most; }%s);\n",
                       name, name, name, *bounds ? bounds : "(256)");
    }
    return text;
}

std::string build(_nvrtcProgram &program, const std::vector<const char *> &options) {
    Verdict real = {true, ""};
    if (checks_with_nvrtc())
        real = compile_for_sm_90(program.source, options);
    if (!real.passed) {
        program.log = real.text;
        return "";
    }
    std::string passed_on;
    for (const char *option : options)
        if (g_str_has_prefix(option, "-D") || g_str_has_prefix(option, "-I")) {
            g_autofree char *quoted = g_shell_quote(option);
            passed_on += format(" %s", quoted);
        }
    const Workshop workshop(passed_on);
    const std::string source = prelude() + program.source;
    const std::string preprocessed = workshop.run(source, "-E -P", program.log);
    if (preprocessed.empty())
        return "";
    return workshop.run(source + exports(preprocessed, real.text),
                        "-D__global__= '-D__launch_bounds__(...)=' -shared -nostdlib -lm -lc -lgcc",
                        program.log);
}

nvrtcResult give_size(size_t bytes, size_t *size) {
    *size = bytes;
    return NVRTC_SUCCESS;
}

nvrtcResult give(const std::string &bytes, size_t size, char *to) {
    std::memcpy(to, bytes.c_str(), size);
    return NVRTC_SUCCESS;
}

} // namespace

std::string stand_in::run_command(const std::string &command, bool *succeeded) {
    const std::string script = "exec 2>&1; " + command;
    const char *words[] = {"/bin/sh", "-c", script.c_str(), nullptr};
    g_autofree char *output = nullptr;
    int status = -1;
    g_spawn_sync(nullptr, const_cast<char **>(words), nullptr, G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                 nullptr, nullptr, &output, nullptr, &status, nullptr);
    if (succeeded)
        *succeeded = status == 0;
    return output ? output : "";
}

std::string stand_in::compiler_fingerprint() {
    const std::string all = COMPILER + prelude() + (checks_with_nvrtc() ? "checked" : "");
    return format("%08x", g_str_hash(all.c_str()));
}

const char *nvrtcGetErrorString(nvrtcResult result) {
    return result == NVRTC_ERROR_INVALID_OPTION ? "NVRTC_ERROR_INVALID_OPTION"
                                                : "NVRTC_ERROR_COMPILATION";
}

nvrtcResult nvrtcGetNumSupportedArchs(int *count) {
    *count = std::size(ARCHITECTURES);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *architectures) {
    std::copy(std::begin(ARCHITECTURES), std::end(ARCHITECTURES), architectures);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *, int,
                               const char *const *, const char *const *) {
    *program = new _nvrtcProgram{source, "", "", false};
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *options) {
    ImageHeader header = {};
    std::vector<const char *> others;
    for (const char *option : std::vector<const char *>(options, options + count))
        if (sscanf(option, "--gpu-architecture=compute_%d", &header.architecture) == 1)
            header.is_ptx = true;
        else if (sscanf(option, "--gpu-architecture=sm_%d", &header.architecture) != 1)
            others.push_back(option);
    if (!std::count(std::begin(ARCHITECTURES), std::end(ARCHITECTURES), header.architecture))
        return NVRTC_ERROR_INVALID_OPTION;
    const std::string object = build(*program, others);
    header.bytes = object.size();
    program->is_ptx = header.is_ptx;
    program->image = std::string(reinterpret_cast<char *>(&header), sizeof header) + object;
    return object.empty() ? NVRTC_ERROR_COMPILATION : NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) {
    delete g_steal_pointer(program);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *size) {
    return give_size(program->log.size() + 1, size);
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log) {
    return give(program->log, program->log.size() + 1, log);
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *size) {
    return give_size(program->is_ptx ? 0 : program->image.size(), size);
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *code) {
    return give(program->image, program->image.size(), code);
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t *size) {
    return give_size(program->image.size(), size);
}

nvrtcResult nvrtcGetPTX(nvrtcProgram program, char *code) {
    return give(program->image, program->image.size(), code);
}
