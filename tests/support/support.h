// What the test suites share.
#ifndef KILOCHAIN_TESTS_SUPPORT_SUPPORT_H
#define KILOCHAIN_TESTS_SUPPORT_SUPPORT_H

#include <glib.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "kilochain.h"

extern "C" {
#include "host/device/device.h"
}

// The error to pass to the call inside ASSERT_OK and its kin.
extern kc_error error;

#define ASSERT_OK(call) ASSERT_EQ(call, KC_OK) << error.message
#define EXPECT_OK(call) EXPECT_EQ(call, KC_OK) << error.message

// The call must fail with this status and a message that contains the text.
#define EXPECT_FAILS(call, status, text)                                                           \
    do {                                                                                           \
        error = kc_error{};                                                                        \
        EXPECT_EQ(call, status) << error.message;                                                  \
        EXPECT_THAT(error.message, testing::HasSubstr(text));                                      \
    } while (0)

// Passes if |actual - expected| <= tolerance * max(1, |expected|), or both are the same infinity.
// NaN never passes.
testing::AssertionResult close_to(double actual, double expected, double tolerance);
testing::AssertionResult close_to(const std::vector<double> &actual,
                                  const std::vector<double> &expected, double tolerance);

// The device under test: the CPU, or CUDA where $KILOCHAIN_TEST_DEVICE is cuda, stand-in or
// sanitizer (the GPU, under compute-sanitizer).
kc_device_options tested_device();

// From now on KC_DEVICE_CUDA opens the stand-in runtime, which is built beside the test programs.
void use_stand_in();

// The stand-in runtime is too slow for statistics, so tests that need many draws skip it. So are
// compute-sanitizer and an instrumented CPU, which count as the stand-in here.
bool on_stand_in();
#define SKIP_ON_STAND_IN()                                                                         \
    if (on_stand_in())                                                                             \
    GTEST_SKIP() << "too slow for the stand-in"

// For tests that compare the device under test with the CPU.
#define SKIP_ON_CPU()                                                                              \
    if (tested_device().kind == KC_DEVICE_CPU)                                                     \
    GTEST_SKIP() << "compares CUDA with the CPU"

// An open device with an arena for its memory. Throws where the device fails.
class TestDevice {
  public:
    explicit TestDevice(kc_device_options options = tested_device());
    ~TestDevice();
    TestDevice(const TestDevice &) = delete;
    TestDevice &operator=(const TestDevice &) = delete;

    operator Device *() const { return device_; }
    Arena *arena() const { return arena_; }

    template <typename T> T *allocate(size_t count) {
        return DEVICE_NEW(device_, arena_, T, count);
    }

    template <typename T> T *upload(const std::vector<T> &items) {
        return static_cast<T *>(
            device_clone(device_, arena_, items.data(), items.size(), sizeof(T)));
    }

    template <typename T> std::vector<T> download(const T *memory, size_t count) {
        std::vector<T> items(count);
        require(device_download(device_, items.data(), memory, count * sizeof(T), &error));
        return items;
    }

    static void require(kc_status status);

  private:
    Device *device_ = nullptr;
    Arena *arena_ = nullptr;
};

// A file of the project, by its path from the root.
std::string source_path(const std::string &path);

// Sets a variable of the environment until the end of its scope.
class Setting {
  public:
    Setting(const char *name, const std::string &value);
    ~Setting();
    Setting(const Setting &) = delete;
    Setting &operator=(const Setting &) = delete;

  private:
    const char *name_;
    char *earlier_;
};

// A folder that is removed, with its contents, at the end of its scope.
class Scratch {
  public:
    Scratch();
    ~Scratch();
    Scratch(const Scratch &) = delete;
    Scratch &operator=(const Scratch &) = delete;

    std::string path(const std::string &name) const { return folder_ + "/" + name; }
    // Writes the file and returns its path.
    std::string write(const std::string &name, const std::string &contents) const;

  private:
    std::string folder_;
};

#endif
