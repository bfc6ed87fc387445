// Compiling and launching kernels, on the device under test.
#include <numeric>

#include "tests/support/support.h"

namespace {

struct SumArgs {
    const double *values;
    double *sums;
    int64_t length;
};

const char *const SUM_SOURCE = R"(
#include "kernels/portable.h"
typedef struct { const double *values; double *sums; int64_t length; } SumArgs;
KERNEL(sum_rows, SumArgs) {
    double sum = 0;
    FOR_BLOCK (i, args->length)
        sum += args->values[block * args->length + i];
    sum = block_sum(sum);
    if (thread_rank() == 0)
        args->sums[block] = sum;
})";

TileShape plain_tile(Device *device) { return {device_traits(device)->info.lanes, 1}; }

TEST(Kernel, SumsRowsOfAwkwardLengths) {
    TestDevice device;
    Program *program = nullptr;
    ASSERT_OK(device_compile(device, SUM_SOURCE, plain_tile(device), &program, &error));
    for (int64_t n : {0, 1, 7, 31, 32, 33, 1000}) {
        std::vector<double> values(2 * n);
        std::iota(values.begin(), values.end(), 1);
        const SumArgs args = {device.upload(values), device.allocate<double>(2), n};
        device_launch(device, program_kernel(program, "sum_rows"), {2, 96}, &args);
        const double first = double(n * (n + 1)) / 2;
        EXPECT_TRUE(close_to(device.download(args.sums, 2), {first, first + double(n * n)}, 0));
    }
}

TEST(Kernel, ReportsTheCompilersMessage) {
    TestDevice device;
    Program *program = nullptr;
    EXPECT_FAILS(device_compile(device, "int x = missing;", plain_tile(device), &program, &error),
                 KC_FAILED, "missing");
}

TEST(Device, KeepsItsFirstFailure) {
    TestDevice device;
    EXPECT_EQ(device.allocate<double>(size_t{1} << 50), nullptr);
    EXPECT_EQ(device.allocate<double>(1), nullptr);
    EXPECT_FAILS(device_finish(device, &error), KC_FAILED, "GB");
}

} // namespace
