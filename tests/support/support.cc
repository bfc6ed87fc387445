#include "tests/support/support.h"

#include <cmath>
#include <filesystem>
#include <stdexcept>

kc_error error;

testing::AssertionResult close_to(double actual, double expected, double tolerance) {
    const double allowed =
        std::isfinite(expected) ? tolerance * std::fmax(1, std::fabs(expected)) : 0;
    if (actual == expected || std::fabs(actual - expected) <= allowed)
        return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << actual << " is not within " << tolerance << " of " << expected;
}

testing::AssertionResult close_to(const std::vector<double> &actual,
                                  const std::vector<double> &expected, double tolerance) {
    if (actual.size() != expected.size())
        return testing::AssertionFailure() << actual.size() << " values, not " << expected.size();
    for (size_t i = 0; i < actual.size(); i++)
        if (auto result = close_to(actual[i], expected[i], tolerance); !result)
            return result << " at index " << i;
    return testing::AssertionSuccess();
}

static bool testing_on(const char *device) {
    return g_strcmp0(g_getenv("KILOCHAIN_TEST_DEVICE"), device) == 0;
}

bool on_stand_in() {
    return testing_on("stand-in") || testing_on("sanitizer") || testing_on("slow-cpu");
}

void use_stand_in() {
    const auto folder =
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("stand-in");
    g_setenv("KILOCHAIN_MODULES", folder.c_str(), TRUE);
}

kc_device_options tested_device() {
    const bool is_cuda = testing_on("cuda") || testing_on("stand-in") || testing_on("sanitizer");
    return {is_cuda ? KC_DEVICE_CUDA : KC_DEVICE_CPU, 0};
}

void TestDevice::require(kc_status status) {
    if (status != KC_OK)
        throw std::runtime_error(error.message);
}

TestDevice::TestDevice(kc_device_options options) {
    require(device_open(options, 0, &device_, &error));
    arena_ = arena_new();
}

TestDevice::~TestDevice() {
    arena_free(arena_);
    device_unref(device_);
}

std::string source_path(const std::string &path) {
    // The tests may have been carried to another machine.
    const char *root = g_getenv("KILOCHAIN_SOURCE");
    return std::string(root ? root : SOURCE_DIR) + "/" + path;
}

Setting::Setting(const char *name, const std::string &value)
    : name_(name), earlier_(g_strdup(g_getenv(name))) {
    g_setenv(name, value.c_str(), TRUE);
}

Setting::~Setting() {
    if (earlier_)
        g_setenv(name_, earlier_, TRUE);
    else
        g_unsetenv(name_);
    g_free(earlier_);
}

Scratch::Scratch() {
    g_autofree char *folder = g_dir_make_tmp("kilochain-test-XXXXXX", nullptr);
    if (!folder)
        throw std::runtime_error("cannot make a scratch folder");
    folder_ = folder;
}

Scratch::~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::write(const std::string &name, const std::string &contents) const {
    std::string file = path(name);
    if (!g_file_set_contents(file.c_str(), contents.data(), gssize(contents.size()), nullptr))
        throw std::runtime_error("cannot write " + file);
    return file;
}
