// The stand-in must catch what a GPU would punish, and the back end must explain an unfit machine.
#include <cmath>

#include "tests/support/support.h"

extern "C" {
#include "host/base/embedded.h"
}

namespace {

using testing::HasSubstr;

struct Args {
    double *values;
    int64_t index;
};

const char *const KERNELS = R"(#include "kernels/portable.h"
typedef struct { double *values; int64_t index; } Args;
KERNEL(early_return, Args) { if (thread_rank() != 40) block_sync(); }
KERNEL(divergent_sums, Args) {
    if (thread_rank() < 32)
        args->values[0] = block_sum(1);
    else
        args->values[1] = block_sum(2);
}
KERNEL(missing_lane, Args) { if (thread_rank() != 5) __shfl_xor_sync(WHOLE_WARP, 1.0, 1); }
KERNEL(foreign_mask, Args) { __shfl_xor_sync(0xffff, 1.0, 1, 16); }
KERNEL(read_outside_mask, Args) { if (first_lane() < 16) __shfl_down_sync(0xffff, 1.0, 1); }
KERNEL(divergent_shuffles, Args) {
    if (thread_rank() % 2) __syncwarp(); else __shfl_sync(WHOLE_WARP, 1, 0);
}
KERNEL(shuffle_against_barrier, Args) { if (thread_rank() % 2) __syncwarp(); else block_sync(); }
KERNEL(half_warps, Args) {
    const unsigned half = 0xffffu << (first_lane() & 16);
    double x = thread_rank();
    for (int round = 0; round <= first_lane() / 16; round++)
        x = __shfl_down_sync(half, x, 1, 16);
    __syncwarp();
    args->values[thread_rank()] = x + 1000 * __syncthreads_count(thread_rank() < 7);
}
KERNEL(write, Args) { args->values[args->index] = 1; }
KERNEL(misaligned, Args) { *(double *)((char *)args->values + 4) = 1; }
KERNEL(shared_at, Args) {
    BLOCK_SHARED double shared[64];
    if (thread_rank() == 0) {
        args->values[block] = shared[args->index];
        shared[args->index] = 1;
    }
}
KERNEL(neighbours, Args) {
    BLOCK_SHARED double shared[64];
    shared[thread_rank()] = 1;
    if (args->index)
        block_sync();
    args->values[thread_rank()] = shared[thread_rank() ^ 1];
}
KERNEL(previous_block, Args) { args->values[block] = block ? args->values[0] : 1; }
KERNEL(lost_update, Args) { args->values[0] = isnan(args->values[0]) ? 1 : args->values[0] + 1; }
KERNEL(late_reader, Args) {
    BLOCK_SHARED double shared[64];
    for (int round = 0; round < 2; round++) {
        shared[thread_rank()] = round;
        block_sync();
        args->values[thread_rank()] = shared[63 - thread_rank()];
    }
}
KERNEL(same_value, Args) {
    args->values[0] = 1;
    args->values[1 + block] = args->values[0] + 1;
}
)";

const char *const MACHINE = "KILOCHAIN_STAND_IN_MACHINE";

class StandIn : public testing::Test {
  protected:
    static void SetUpTestSuite() { use_stand_in(); }

    void launch(const char *kernel, Args args, Grid grid = {1, 64}) {
        Program *program = nullptr;
        TestDevice::require(device_compile(device, KERNELS, {32, 1}, &program, &error));
        device_launch(device, program_kernel(program, kernel), grid, &args);
    }

    std::string failure() { return device_finish(device, &error) == KC_OK ? "" : error.message; }

    std::string failure_of(const char *kernel, int64_t index = 0) {
        launch(kernel, {values, index});
        return failure();
    }

    int64_t count_nans(size_t count) {
        const std::vector<double> all = device.download(values, count);
        return std::count_if(all.begin(), all.end(), [](double x) { return std::isnan(x); });
    }

    TestDevice device{{KC_DEVICE_CUDA, 0}};
    double *values = device.allocate<double>(65);
};

TEST_F(StandIn, SaysThatItIsNoGpu) {
    EXPECT_THAT(device_traits(device)->info.name, HasSubstr("stand-in"));
}

struct Fault {
    const char *kernel;
    int64_t index;
    const char *pattern;
};

class FaultyKernel : public StandIn, public testing::WithParamInterface<Fault> {};

TEST_P(FaultyKernel, IsCaught) {
    EXPECT_THAT(failure_of(GetParam().kernel, GetParam().index),
                testing::ContainsRegex(GetParam().pattern));
}

const Fault FAULTS[] = {
    {"early_return", 0, "barrier.*generated.c:3.*thread 40 has returned"},
    {"divergent_sums", 0, "different barriers.*generated.c:[68].*generated.c:[68]"},
    {"missing_lane", 0, "mask 0xffffffff.*thread 5 has returned"},
    {"foreign_mask", 0, "not in its own mask"},
    {"read_outside_mask", 0, "reads lane 16, outside its mask"},
    {"divergent_shuffles", 0, "different shuffles"},
    {"shuffle_against_barrier", 0, "never comes.*at a barrier.*in its warp"},
    {"write", 65, "wrote to byte 520 of a device allocation of 520 bytes"},
    {"write", 66, "touched byte 528 of a device allocation of 520 bytes.*generated.c:25"},
    {"write", -1, "wrote to byte -8"},
    {"neighbours", 0, "race for shared memory.*generated.c:(36|39).*generated.c:(36|39)"},
    {"late_reader", 0, "race for shared memory"},
    {"lost_update", 0, "race for byte 0 of a device allocation"},
    {"misaligned", 0, "misaligned"},
    {"shared_at", 64, "out of bounds.*generated.c:30"},
};

INSTANTIATE_TEST_SUITE_P(, FaultyKernel, testing::ValuesIn(FAULTS), [](const auto &info) {
    return info.param.kernel + ("_" + std::to_string(info.index));
});

TEST_F(StandIn, LetsHalfWarpsGoTheirOwnWays) {
    launch("half_warps", {values, 0});
    std::vector<double> expected(64);
    for (int i = 0; i < 64; i++)
        expected[i] = 7000 + std::min(i + 1 + i / 16 % 2, i | 15);
    EXPECT_TRUE(close_to(device.download(values, 64), expected, 0));
}

TEST_F(StandIn, PoisonsDeviceMemoryAndEachBlocksSharedMemory) {
    EXPECT_EQ(count_nans(65), 65);
    device_zero(device, values, 65 * sizeof(double));
    launch("shared_at", {values, 3}, {4, 32});
    EXPECT_EQ(count_nans(65), 4);
}

TEST_F(StandIn, LetsThreadsShareAfterABarrierOrWriteTheSameValue) {
    launch("neighbours", {values, 1});
    launch("same_value", {values, 0}, {2, 64});
    EXPECT_TRUE(close_to(device.download(values, 4), {1, 2, 2, 1}, 0));
}

TEST_F(StandIn, CatchesABlockThatReliesOnAnother) {
    launch("previous_block", {values, 0}, {2, 32});
    EXPECT_THAT(failure(), testing::ContainsRegex("race.*(block 0.*block 1|block 1.*block 0)"));
}

TEST_F(StandIn, RefusesAHostPointerAsAnArgument) {
    double on_host = 0;
    launch("write", {&on_host, 0});
    EXPECT_THAT(failure(), HasSubstr("byte 0 of the arguments of write holds a pointer to host"));
}

TEST_F(StandIn, CatchesUseAfterFree) {
    Arena *arena = arena_new();
    double *freed = DEVICE_NEW(device, arena, double, 8);
    arena_free(arena);
    launch("write", {freed, 0});
    EXPECT_THAT(failure(), HasSubstr("touched device memory that was freed"));
}

TEST_F(StandIn, KeepsTheHostOutOfDeviceMemory) {
    EXPECT_DEATH(*static_cast<volatile double *>(values + 1) = 1, "the host touched byte 8");
}

TEST_F(StandIn, RefusesACopyInTheWrongDirection) {
    double on_host = 0;
    device_upload(device, &on_host, values, sizeof on_host);
    EXPECT_THAT(failure(), HasSubstr("the source is not host memory"));
}

TEST_F(StandIn, RefusesACopyPastTheEnd) {
    device_copy(device, values + 1, device.allocate<double>(65), 65 * sizeof(double));
    EXPECT_THAT(failure(), HasSubstr("the destination is not within device memory"));
}

TEST_F(StandIn, RefusesAShortLeadingDimension) {
    const MatrixProduct product = {false,       false,       false, 2, 3, 4, values,
                                   values + 20, values + 40, 3,     3, 3, 0};
    device_multiply(device, &product);
    EXPECT_THAT(failure(), HasSubstr("B is 4 x 2 with a leading dimension of 3"));
}

TEST_F(StandIn, RefusesASortInPlace) {
    const RowSort sort = {1, 65, values, values, device.allocate<uint32_t>(65)};
    device_sort(device, &sort);
    EXPECT_THAT(failure(), HasSubstr("overlap"));
}

// This step breaks the contract: the recorded call needs more scratch memory than the first did.
TEST_F(StandIn, RefusesAnAllocationInARecording) {
    struct Step {
        Device *device;
        RowSort sort;
    } step = {device,
              {1, 10, device.allocate<double>(5000), device.allocate<double>(5000),
               device.allocate<uint32_t>(5000)}};
    const auto run = [](void *context) {
        auto *self = static_cast<Step *>(context);
        device_sort(self->device, &self->sort);
        self->sort.length = 5000;
    };
    device_repeat(device, 2, run, &step);
    EXPECT_THAT(failure(), HasSubstr("cannot allocate while recording a graph"));
}

TEST_F(StandIn, SaysHowMuchMemoryIsFree) {
    device.allocate<char>(device_traits(device)->info.memory_bytes);
    EXPECT_THAT(failure(), HasSubstr("4.29 GB free: out of memory; make the job smaller"));
}

TEST_F(StandIn, HasNoStandardHeaders) {
    Program *program = nullptr;
    EXPECT_FAILS(device_compile(device, "#include <math.h>\n", {32, 1}, &program, &error),
                 KC_FAILED, "math.h");
}

TEST_F(StandIn, RefusesAHugeStack) {
    const char *source = R"(#include "kernels/portable.h"
        KERNEL(deep, int64_t) {
            volatile double tape[20000];
            tape[*args] = tape[block];
        })";
    Program *program = nullptr;
    EXPECT_EQ(device_compile(device, source, {32, 1}, &program, &error), KC_FAILED);
    EXPECT_THAT(error.message, testing::ContainsRegex("bytes of stack|larger-than"));
}

TEST_F(StandIn, UnfitMachinesAreToldWhatToChange) {
    for (const auto &[oddity, advice] : std::vector<std::pair<const char *, const char *>>{
             {"no-driver", "there is no NVIDIA driver; install one"},
             {"old-driver", "supports CUDA 11.4 and this build needs"},
             {"no-card", "check nvidia-smi"},
             {"old-card", "compute capability 7.0, and kilochain needs 7.5"}}) {
        const Setting machine(MACHINE, oddity);
        kc_device_info info;
        EXPECT_FAILS(kc_device_describe(KC_DEVICE_CUDA, &info, &error), KC_FAILED, advice);
        g_autoptr(Device) chosen = nullptr;
        ASSERT_OK(device_open({KC_DEVICE_AUTO, 0}, 1e9, &chosen, &error));
        EXPECT_EQ(device_traits(chosen)->info.kind, KC_DEVICE_CPU);
    }
}

TEST_F(StandIn, AutoTakesAGpuOnlyWhereItPays) {
    const auto choice = [](auto open, kc_device_kind kind, double cpu_seconds) {
        g_autoptr(Device) chosen = nullptr;
        TestDevice::require(open({kind, 0}, cpu_seconds, &chosen, &error));
        return device_traits(chosen)->info.kind;
    };
    EXPECT_EQ(choice(device_open, KC_DEVICE_AUTO, 1), KC_DEVICE_CPU);
    EXPECT_EQ(choice(device_open, KC_DEVICE_AUTO, 1e9), KC_DEVICE_CUDA);
    const Setting machine(MACHINE, "consumer-card");
    EXPECT_EQ(choice(device_open, KC_DEVICE_AUTO, 1e9), KC_DEVICE_CPU);
    EXPECT_EQ(choice(device_open, KC_DEVICE_CUDA, 1), KC_DEVICE_CUDA);
    EXPECT_EQ(choice(device_open_for_float32, KC_DEVICE_AUTO, 1e9), KC_DEVICE_CUDA);
}

TEST_F(StandIn, OnlyANewProgramNeedsNvrtc) {
    ASSERT_EQ(failure_of("write"), "");
    const Setting machine(MACHINE, "no-nvrtc");
    TestDevice later({KC_DEVICE_CUDA, 0});
    Program *program = nullptr;
    EXPECT_OK(device_compile(later, KERNELS, {32, 1}, &program, &error));
    EXPECT_FAILS(device_compile(later, "never compiled", {32, 1}, &program, &error), KC_FAILED,
                 "the Python package nvidia-cuda-nvrtc");
}

TEST_F(StandIn, OnlyAProductNeedsCublas) {
    const Setting machine(MACHINE, "no-cublas");
    EXPECT_EQ(failure_of("write"), "");
    const MatrixProduct product = {false,  false,      false, 1, 1, 1, values,
                                   values, values + 1, 1,     1, 1, 0};
    device_multiply(device, &product);
    EXPECT_THAT(failure(), HasSubstr("the Python package nvidia-cublas"));
}

TEST_F(StandIn, ACardNewerThanNvrtcGetsPtx) {
    const Setting machine(MACHINE, "future-card");
    TestDevice future({KC_DEVICE_CUDA, 0});
    Program *program = nullptr;
    EXPECT_OK(device_compile(future, KERNELS, {32, 1}, &program, &error));
}

// With the toolkit, the stand-in has the real NVRTC compile each one for sm_90 as well.
TEST_F(StandIn, EveryBuiltInProgramCompilesWithoutSpills) {
    const Setting report("KILOCHAIN_STAND_IN_RESOURCES", "1");
    for (const Source *file = embedded_files; file->name; file++) {
        if (!g_str_has_prefix(file->name, "kernels/") || !g_str_has_suffix(file->name, ".c"))
            continue;
        const std::string source = std::string("#include \"") + file->name + "\"\n";
        Program *program = nullptr;
        testing::internal::CaptureStderr();
        const kc_status status = device_compile(device, source.c_str(), {32, 1}, &program, &error);
        const std::string resources = testing::internal::GetCapturedStderr();
        EXPECT_OK(status);
        EXPECT_THAT(resources, testing::Not(testing::ContainsRegex("[1-9][0-9]* bytes spilled")));
    }
}

} // namespace
