// Runs snippets of kernel code over arrays, on each instruction set of the device under test.
#ifndef KILOCHAIN_TESTS_KERNELS_FORMULAS_H
#define KILOCHAIN_TESTS_KERNELS_FORMULAS_H

#include <cmath>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "tests/support/support.h"

using Values = std::vector<double>;

// Function bodies by name. Each returns a real, given reals x, y and z and the index `first` of
// their lane 0.
using Bodies = std::map<std::string, std::string>;

class Formulas {
  public:
    Formulas(const std::string &preamble, const Bodies &bodies,
             kc_device_options options = tested_device())
        : device_(options), lanes_(device_traits(device_)->info.lanes) {
        std::string source = preamble + R"(
typedef struct { double *x, *y, *z; int64_t tiles; } FormulaArgs;
#define FORMULA(name, ...)                                                                    \
    DEVICE real body_##name(real x, real y, real z, int first) { __VA_ARGS__; }               \
    KERNEL(run_##name, FormulaArgs) {                                                         \
        for (int64_t i = block; i < args->tiles; i += 8)                                      \
            tile_view(args->x)[SLOT(i)] =                                                     \
                body_##name(tile_view(args->x)[SLOT(i)], tile_view(args->y)[SLOT(i)],         \
                            tile_view(args->z)[SLOT(i)], i * LANES + first_lane());           \
    }
)";
        for (const auto &[name, body] : bodies)
            source.append("FORMULA(").append(name).append(", ").append(body).append(")\n");
        TestDevice::require(
            device_compile(device_, source.c_str(), {lanes_, 1}, &program_, &error));
    }

    // Where y or z is shorter than x, its last value repeats.
    Values operator()(const std::string &name, const Values &x, const Values &y = {0},
                      const Values &z = {0}) {
        const size_t tiles = (x.size() + lanes_ - 1) / lanes_;
        g_autoptr(Arena) arena = arena_new();
        const auto upload = [&](Values values) {
            values.resize(tiles * lanes_, double{values.back()});
            return static_cast<double *>(
                device_clone(device_, arena, values.data(), values.size(), sizeof(double)));
        };
        const struct {
            double *x, *y, *z;
            size_t tiles;
        } args = {upload(x), upload(y), upload(z), tiles};
        device_launch(device_, program_kernel(program_, ("run_" + name).c_str()), {8, lanes_},
                      &args);
        return device_.download(args.x, x.size());
    }

  private:
    TestDevice device_;
    int lanes_;
    Program *program_ = nullptr;
};

// Calls `check` once for each instruction set that this CPU has, or once on a GPU.
template <typename Check> void on_each_instruction_set(Check check) {
    g_autofree char *before = g_strdup(g_getenv("KILOCHAIN_CPU"));
    std::set<std::string> seen;
    for (const char *set : {"baseline", "avx2", "avx512"}) {
        g_setenv("KILOCHAIN_CPU", set, true);
        const std::string name = device_traits(TestDevice())->info.name;
        SCOPED_TRACE(name);
        if (seen.insert(name).second)
            check();
    }
    g_setenv("KILOCHAIN_CPU", before ? before : "", true);
}

// Like close_to, but the error is relative down to `floor`, and an expected NaN must be NaN.
inline testing::AssertionResult agrees(double actual, long double expected, double tolerance,
                                       double floor = 0x1p-1022) {
    const double rounded = double(expected);
    if (actual == rounded || (std::isnan(actual) && std::isnan(rounded)) ||
        (std::isfinite(rounded) &&
         std::fabs(actual - expected) <= tolerance * std::fmax(floor, std::fabs(rounded))))
        return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << actual << " is not within " << tolerance << " of " << rounded;
}

// A line of a file in fixtures/: a name, then numbers.
struct Record {
    std::string name;
    Values numbers;
};

inline std::vector<Record> read_records(const std::string &file) {
    std::ifstream lines(source_path("tests/kernels/fixtures/" + file));
    std::vector<Record> records;
    for (std::string line; std::getline(lines, line);) {
        std::istringstream words(line);
        Record &record = records.emplace_back();
        words >> record.name;
        for (std::string word; words >> word;)
            record.numbers.push_back(g_ascii_strtod(word.c_str(), nullptr));
    }
    EXPECT_FALSE(records.empty()) << "cannot read " << file;
    return records;
}

#endif
