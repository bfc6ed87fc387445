// Memory, launches, collectives and repeated steps, on the device under test.
#include <functional>
#include <numeric>

#include "tests/support/support.h"

namespace {

struct Args {
    const double *in;
    double *out;
    int64_t length;
};

const char *const SOURCE = R"(
#include "kernels/portable.h"
typedef struct { const double *in; double *out; int64_t length; } Args;

// out[block] = the sum and the maximum of in[block][length], as the last thread received them.
KERNEL(reduce_rows, Args) {
    double sum = 0, most = -INFINITY;
    FOR_BLOCK (i, args->length) {
        sum += args->in[block * args->length + i];
        most = fmax(most, args->in[block * args->length + i]);
    }
    sum = block_sum(block_sum(sum) / thread_count());
    most = block_max(block_max(most));
    const bool is_last = thread_rank() == thread_count() - 1;
    if (block_any(is_last) && !block_any(false) && is_last) {
        args->out[2 * block] = sum;
        args->out[2 * block + 1] = most;
    }
}

// out = in reversed, through shared memory.
KERNEL(reverse, Args) {
    BLOCK_SHARED double staged[100];
    FOR_BLOCK (i, args->length)
        staged[i] = args->in[i];
    block_sync();
    FOR_BLOCK (i, args->length)
        args->out[i] = staged[args->length - 1 - i];
}

KERNEL(add_one, Args) {
    FOR_CHUNK (i, block, 50, args->length)
        args->out[i] += 1;
}

// Takes from each slot of a tile the mean of its lane, and clamps it at zero.
KERNEL(centre_tile, Args) {
    real *tile = tile_view(args->out + block * args->length * LANES);
    real sum = splat(0);
    FOR_TEAM (i, args->length)
        sum += tile[SLOT(i)];
    const real mean = team_sum(team_sum(sum) / TEAM) / (double)args->length;
    FOR_TEAM (i, args->length)
        tile[SLOT(i)] = blend(tile[SLOT(i)] > mean, tile[SLOT(i)] - mean, splat(0));
})";

TileShape plain_tile(Device *device) { return {device_traits(device)->info.lanes, 1}; }

Kernel *compiled(Device *device, const char *name, TileShape shape, const char *source = SOURCE) {
    Program *program = nullptr;
    TestDevice::require(device_compile(device, source, shape, &program, &error));
    return program_kernel(program, name);
}

Kernel *compiled(Device *device, const char *name) {
    return compiled(device, name, plain_tile(device));
}

std::vector<double> counting(size_t count, double first = 1) {
    std::vector<double> values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

void repeat(Device *device, int64_t count, std::function<void()> step) {
    const auto call = [](void *context) { (*static_cast<std::function<void()> *>(context))(); };
    device_repeat(device, count, call, &step);
}

TEST(Memory, IsCopiedAndClearedInOrder) {
    TestDevice device;
    std::vector<double> values = counting(7);
    double *first = device.upload(values), *second = device.allocate<double>(7);
    values.assign(7, -1); // The upload has taken its copy.
    device_copy(device, second, first, 7 * sizeof(double));
    device_zero(device, second + 1, 2 * sizeof(double));
    device_upload(device, second + 6, values.data(), sizeof(double));
    EXPECT_TRUE(close_to(device.download(second, 7), {1, 0, 0, 4, 5, 6, -1}, 0));
    EXPECT_TRUE(close_to(device.download(first, 7), counting(7), 0));
}

TEST(Memory, MayBeEmpty) {
    TestDevice device;
    double *nothing = device.upload(std::vector<double>());
    EXPECT_NE(nothing, nullptr);
    device_zero(device, nothing, 0);
    EXPECT_TRUE(device.download(nothing, 0).empty());
}

TEST(Memory, MayEndWhileWorkOnItIsQueued) {
    TestDevice device;
    Arena *arena = arena_new();
    const Args args = {nullptr, DEVICE_NEW(device, arena, double, 50), 50};
    device_launch(device, compiled(device, "add_one"), {1, 32}, &args);
    arena_free(arena);
    EXPECT_OK(device_finish(device, &error));
}

TEST(Device, KeepsItsFirstFailure) {
    TestDevice device;
    EXPECT_EQ(device.allocate<double>(size_t{1} << 50), nullptr);
    EXPECT_EQ(device.allocate<double>(1), nullptr);
    EXPECT_EQ(device_kernel(device, "kernels/fit/rows.c", "absent"), nullptr);
    EXPECT_FAILS(device_finish(device, &error), KC_FAILED, "GB");
}

TEST(Kernel, ReducesRowsOfAwkwardLengths) {
    TestDevice device;
    Kernel *kernel = compiled(device, "reduce_rows");
    for (int threads : {32, 96, 256})
        for (int64_t n : {1, 7, 31, 32, 33, 1000}) {
            const Args args = {device.upload(counting(2 * n, -2000)), device.allocate<double>(4),
                               n};
            device_launch(device, kernel, {2, threads}, &args);
            const double sum = double(n * (n + 1)) / 2 - 2001.0 * n, most = n - 2001.0;
            EXPECT_TRUE(
                close_to(device.download(args.out, 4), {sum, most, sum + n * n, most + n}, 1e-14))
                << n << " values, " << threads << " threads";
        }
}

TEST(Kernel, SharesMemoryWithinABlock) {
    TestDevice device;
    std::vector<double> values = counting(99);
    const Args args = {device.upload(values), device.allocate<double>(99), 99};
    device_launch(device, compiled(device, "reverse"), {1, 64}, &args);
    std::reverse(values.begin(), values.end());
    EXPECT_TRUE(close_to(device.download(args.out, 99), values, 0));
}

TEST(Kernel, CopiesItsArgumentsAndCoversEachChunkOnce) {
    TestDevice device;
    Kernel *kernel = compiled(device, "add_one");
    Args args = {nullptr, device.upload(counting(102)), 101};
    device_launch(device, kernel, {3, 32}, &args);
    args.length = 102;
    device_launch(device, kernel, {0, 32}, &args);
    std::vector<double> expected = counting(102, 2);
    expected.back() = 102;
    EXPECT_TRUE(close_to(device.download(args.out, 102), expected, 0));
}

TEST(Kernel, TeamsOfEveryShapeSumLaneByLane) {
    TestDevice device;
    std::vector<TileShape> shapes = {plain_tile(device)};
    if (device_traits(device)->max_team > 1)
        shapes.insert(shapes.end(), {{32, 3}, {32, 32}, {1, 32}, {1, 96}, {1, 1024}});
    for (const TileShape shape : shapes) {
        Kernel *kernel = compiled(device, "centre_tile", shape);
        for (int64_t n : {1, 7, 33, 1025}) {
            // Slot i of a lane holds its first value plus i * lanes.
            std::vector<double> values = counting(2 * n * shape.lanes);
            const Args args = {nullptr, device.upload(values), n};
            device_launch(device, kernel, {2, shape.lanes * shape.team}, &args);
            for (size_t i = 0; i < values.size(); i++)
                values[i] =
                    std::max(double(i / shape.lanes % n) - (n - 1) / 2.0, 0.0) * shape.lanes;
            EXPECT_TRUE(close_to(device.download(args.out, values.size()), values, 1e-9))
                << shape.lanes << "x" << shape.team << ", " << n << " slots";
        }
    }
}

// It holds 100 doubles at once, where each thread of the largest block has registers for 32.
TEST(Kernel, LaunchesWithTheLargestTeamWhateverItsRegisters) {
    SKIP_ON_CPU();
    const char *source = R"(#include "kernels/portable.h"
        typedef struct { double *values; } Args;
        KERNEL(greedy, Args) {
            double held[100], sum = 0;
            _Pragma("unroll") for (int i = 0; i < 100; i++)
                held[i] = ((volatile double *)args->values)[i];
            block_sync();
            _Pragma("unroll") for (int i = 0; i < 100; i++)
                sum += held[i] * held[99 - i];
            if (thread_rank() == 0)
                args->values[0] = sum;
        })";
    TestDevice device;
    const int team = device_traits(device)->max_team;
    double *values = device.upload(counting(100));
    device_launch(device, compiled(device, "greedy", {1, team}, source), {1, team}, &values);
    EXPECT_TRUE(close_to(device.download(values, 1), {100 * 101 * 102 / 6.0}, 0));
}

TEST(Kernel, MayDeclareAllTheSharedMemoryThatIsPromised) {
    TestDevice device;
    const DeviceTraits *traits = device_traits(device);
    const std::string source = "#define BYTES " + std::to_string(traits->shared_bytes) + R"(
#include "kernels/portable.h"
        typedef struct { double *out; } Args;
        KERNEL(fill, Args) {
            BLOCK_SHARED double all[BYTES / 8];
            FOR_BLOCK (i, BYTES / 8)
                all[i] = 1;
            block_sync();
            const real members = team_max(team_sum(splat(all[(int)block_max(block_sum(0))])));
            if (thread_rank() == 0)
                *args->out = lane_of(members, 0);
        })";
    const TileShape shape = {traits->info.lanes,
                             std::max(traits->max_team / traits->info.lanes, 1)};
    double *out = device.allocate<double>(1);
    device_launch(device, compiled(device, "fill", shape, source.c_str()),
                  {1, shape.lanes * shape.team}, &out);
    EXPECT_EQ(device.download(out, 1)[0], shape.team);
}

TEST(Kernel, RefusesGridsThatAGpuCannotRun) {
    SKIP_ON_CPU();
    for (const auto &[grid, message] : std::vector<std::pair<Grid, const char *>>{
             {{1, 288}, "add_one takes blocks of whole warps up to 256 threads, not 288"},
             {{1, 48}, "whole warps"},
             {{int64_t{1} << 31, 32}, "more blocks"}}) {
        TestDevice device;
        const Args args = {};
        device_launch(device, compiled(device, "add_one"), grid, &args);
        EXPECT_FAILS(device_finish(device, &error), KC_FAILED, message);
    }
}

TEST(Kernel, ReportsTheCompilersMessageAndAMissingName) {
    TestDevice device;
    Program *program = nullptr;
    EXPECT_FAILS(device_compile(device, "int x = missing;", plain_tile(device), &program, &error),
                 KC_FAILED, "missing");
    EXPECT_EQ(compiled(device, "absent"), nullptr);
    EXPECT_FAILS(device_finish(device, &error), KC_FAILED, "kernel named absent");
}

TEST(Kernel, MayBePreparedWhetherOrNotItIsUsed) {
    TestDevice device;
    for (const char *path : {"kernels/fit/rows.c", "kernels/fit/rows.c", "kernels/reduce/totals.c"})
        device_prepare(device, path);
    EXPECT_NE(device_kernel(device, "kernels/fit/rows.c", "rows_to_columns"), nullptr);
    device_prepare(device, "kernels/absent.c");
    EXPECT_OK(device_finish(device, &error));
    EXPECT_EQ(device_kernel(device, "kernels/absent.c", "absent"), nullptr);
    EXPECT_FAILS(device_finish(device, &error), KC_FAILED, "absent");
}

TEST(Repeat, RunsEachStepInOrder) {
    TestDevice device;
    Kernel *kernel = compiled(device, "add_one");
    for (int64_t count : {0, 1, 2, 7}) {
        const Args args = {nullptr, device.upload(counting(2, 0)), 1};
        repeat(device, count, [&] {
            repeat(device, 3, [&] { device_launch(device, kernel, {1, 32}, &args); });
            device_copy(device, args.out + 1, args.out, sizeof(double));
        });
        EXPECT_TRUE(
            close_to(device.download(args.out, 2), {3.0 * count, count ? 3.0 * count : 1}, 0));
    }
}

TEST(Repeat, MayHoldTheFirstProductSortAndBuiltInKernel) {
    TestDevice device;
    const int64_t length = 3000;
    double *keys = device.upload(counting(length)), *sorted = device.allocate<double>(length);
    const double *minus_two = device.upload(std::vector<double>{-2});
    const RowSort sort = {1, length, keys, sorted, device.allocate<uint32_t>(length)};
    const MatrixProduct scale = {false,  false, false, 1,      length, 1, minus_two,
                                 sorted, keys,  1,     length, length, 0};
    repeat(device, 3, [&] {
        device_kernel(device, "kernels/fit/rows.c", "rows_to_columns");
        device_sort(device, &sort);
        device_multiply(device, &scale);
    });
    EXPECT_TRUE(close_to(device.download(keys, 2), {-8, -16}, 0));
}

TEST(Repeat, RefusesWhatCannotBeRecorded) {
    double on_host = 0;
    for (int faulty_call : {1, 2})
        for (const std::string action : {"allocate", "copy", "wait"}) {
            TestDevice device;
            double *memory = device.allocate<double>(1);
            int calls = 0;
            repeat(device, 5, [&] {
                if (++calls != faulty_call)
                    device_zero(device, memory, sizeof(double));
                else if (action == "allocate")
                    device.allocate<double>(1);
                else if (action == "copy")
                    device_upload(device, memory, &on_host, sizeof on_host);
                else
                    device_finish(device, &error);
            });
            EXPECT_FAILS(device_finish(device, &error), KC_FAILED, "step cannot " + action);
        }
}

} // namespace
