// Products and sorts against plain references, and the kernel cache, on the device under test.
#include <sys/stat.h>

#include <cmath>
#include <filesystem>
#include <random>
#include <set>
#include <thread>

#include "tests/support/support.h"

namespace {

namespace fs = std::filesystem;

// --- Products.

// Small whole numbers, so that every product is exact in either precision and in any order.
template <typename T> std::vector<T> small_integers(size_t count, unsigned seed) {
    std::minstd_rand random(seed);
    std::vector<T> values(count);
    for (T &value : values)
        value = T(int(random() % 17) - 8);
    return values;
}

// Every matrix has spare columns, which must be left alone.
template <typename T> void check_product(TestDevice &device, MatrixProduct p) {
    p.is_float = sizeof(T) == sizeof(float);
    p.a_stride = (p.transpose_a ? p.rows : p.depth) + 1;
    p.b_stride = (p.transpose_b ? p.depth : p.columns) + 2;
    p.c_stride = p.columns + 3;
    const auto a = small_integers<T>((p.transpose_a ? p.depth : p.rows) * p.a_stride, 1);
    const auto b = small_integers<T>((p.transpose_b ? p.columns : p.depth) * p.b_stride, 2);
    auto c = small_integers<T>(p.rows * p.c_stride, 3), expected = c;
    for (int i = 0; i < p.rows; i++)
        for (int j = 0; j < p.columns; j++) {
            T &sum = expected[i * p.c_stride + j] *= T(p.beta);
            for (int k = 0; k < p.depth; k++)
                sum += a[p.transpose_a ? k * p.a_stride + i : i * p.a_stride + k] *
                       b[p.transpose_b ? j * p.b_stride + k : k * p.b_stride + j];
            if (p.beta == 0) // Then c is not read.
                c[i * p.c_stride + j] = NAN;
        }
    p.a = device.upload(a);
    p.b = device.upload(b);
    p.c = device.upload(c);
    device_multiply(device, &p);
    EXPECT_TRUE(device.download(static_cast<T *>(p.c), c.size()) == expected)
        << p.rows << " x " << p.columns << " x " << p.depth << ", transposes " << p.transpose_a
        << p.transpose_b << ", beta " << p.beta << ", " << sizeof(T) << " bytes";
}

TEST(Multiply, EqualsThePlainLoop) {
    TestDevice device;
    const int sizes[][3] = {{1, 1, 1}, {7, 33, 31}, {33, 1, 7},
                            {0, 3, 2}, {3, 2, 0},   {131, 70, 65}};
    for (const auto &[rows, columns, depth] : sizes)
        for (int variant = 0; variant < 8; variant++) {
            MatrixProduct product = {};
            product.transpose_a = variant & 1;
            product.transpose_b = variant & 2;
            product.beta = variant & 4 ? -0.5 : 0;
            product.rows = rows;
            product.columns = columns;
            product.depth = depth;
            check_product<double>(device, product);
            check_product<float>(device, product);
        }
}

// A GPU can round factors to 11 bits for speed, which would lose the last 1 of each.
TEST(Multiply, KeepsEveryBitOfAFloat) {
    TestDevice device;
    const int n = 64;
    std::vector<float> identity(n * n), values(n * n, 1 + 0x1p-23F);
    for (int i = 0; i < n; i++)
        identity[i * n + i] = 1;
    float *c = device.allocate<float>(n * n);
    const MatrixProduct product = {
        true, false, false, n, n, n, device.upload(values), device.upload(identity), c, n, n, n, 0};
    device_multiply(device, &product);
    EXPECT_TRUE(device.download(c, n * n) == values);
}

// --- Sorts.

struct Sorted {
    std::vector<double> values;
    std::vector<uint32_t> order;
};

Sorted sort_rows(TestDevice &device, const std::vector<double> &keys, int64_t rows,
                 int64_t length) {
    const RowSort sort = {rows, length, device.upload(keys), device.allocate<double>(keys.size()),
                          device.allocate<uint32_t>(keys.size())};
    device_sort(device, &sort);
    return {device.download(sort.sorted, keys.size()), device.download(sort.order, keys.size())};
}

// With ties, both zeros, both infinities, and values that differ only in their last bit.
std::vector<double> awkward_keys(size_t count) {
    const double special[] = {0.0, -0.0, 1, 1 + 0x1p-52, -1, INFINITY, -INFINITY, 5e-324};
    std::minstd_rand random;
    std::cauchy_distribution<double> wide;
    std::vector<double> keys(count);
    for (double &key : keys)
        key = random() % 3 ? wide(random) : special[random() % std::size(special)];
    return keys;
}

// Pairs of key and position that strictly increase are the one stable order.
void check_sort(TestDevice &device, int64_t rows, int64_t length) {
    const std::vector<double> keys = awkward_keys(rows * length);
    const auto [values, order] = sort_rows(device, keys, rows, length);
    for (int64_t i = 0; i < rows * length; i++) {
        const int64_t k = i % length;
        ASSERT_TRUE(
            order[i] < length && values[i] == keys[i - k + order[i]] &&
            (k == 0 || std::tie(values[i - 1], order[i - 1]) < std::tie(values[i], order[i])))
            << "at " << i << " of " << rows << " x " << length;
    }
}

// A GPU has a method for each of short, middling and long rows.
TEST(Sort, IsStableInEveryShape) {
    TestDevice device;
    for (int64_t length : {0, 1, 7, 31, 32, 33, 256, 257, 2048, 2049, 30000})
        for (int64_t rows : {0, 1, 3, 5})
            check_sort(device, rows, length);
    check_sort(device, 70000, 3);
}

TEST(Sort, TakesMoreKeysThanOneBatchHolds) {
    SKIP_ON_CPU();
    SKIP_ON_STAND_IN();
    TestDevice device;
    check_sort(device, 3400, 10007);
    check_sort(device, 9, 4096000);
}

TEST(Sort, PutsNansAtTheEnds) {
    TestDevice device;
    for (int64_t length : {9, 3000, 9000}) {
        std::vector<double> keys = awkward_keys(length);
        keys[2] = keys[7] = NAN;
        keys[5] = -NAN;
        auto [values, order] = sort_rows(device, keys, 1, length);
        const auto first =
            std::find_if_not(values.begin(), values.end(), [](double x) { return std::isnan(x); });
        ASSERT_LE(first - values.begin(), 3);
        EXPECT_TRUE(
            std::none_of(first, first + length - 3, [](double x) { return std::isnan(x); }));
        EXPECT_TRUE(std::is_sorted(first, first + length - 3));
        std::sort(order.begin(), order.end());
        EXPECT_TRUE(std::adjacent_find(order.begin(), order.end()) == order.end() &&
                    order.back() == length - 1);
    }
}

// --- The cache.

class Cache : public testing::Test {
  protected:
    static std::string source(int number) {
        return "#include \"kernels/portable.h\"\n"
               "typedef struct { double *out; } Args;\n"
               "KERNEL(answer, Args) { if (thread_rank() == 0) *args->out = " +
               std::to_string(number) + "; }";
    }

    static kc_status compile(Device *device, int number, Program **program, kc_error *failure) {
        const TileShape shape = {device_traits(device)->info.lanes, 1};
        return device_compile(device, source(number).c_str(), shape, program, failure);
    }

    static double answer_of(TestDevice &device, Program *program) {
        double *out = device.allocate<double>(1);
        device_launch(device, program_kernel(program, "answer"), {1, 32}, &out);
        return device.download(out, 1)[0];
    }

    // On a device of its own, as a new run would have.
    static double run(int number) {
        TestDevice device;
        Program *program = nullptr;
        TestDevice::require(compile(device, number, &program, &error));
        return answer_of(device, program);
    }

    std::vector<fs::path> entries() const { return {fs::directory_iterator(folder), {}}; }

    // Each writing of an entry makes a new file.
    static ino_t identity(const fs::path &entry) {
        struct stat status = {};
        stat(entry.c_str(), &status);
        return status.st_ino;
    }

    Scratch scratch;
    const std::string folder = scratch.path("a folder/cache");
    Setting setting{"KILOCHAIN_CACHE", folder};
};

TEST_F(Cache, KeepsOneEntryForEachSource) {
    EXPECT_EQ(run(1), 1);
    const fs::path entry = entries().at(0);
    const ino_t first = identity(entry);
    EXPECT_EQ(run(1), 1);
    EXPECT_EQ(identity(entry), first);
    EXPECT_EQ(run(2), 2);
    EXPECT_EQ(entries().size(), 2U);
}

TEST_F(Cache, RebuildsADamagedEntry) {
    run(1);
    const fs::path entry = entries().at(0);
    const uintmax_t size = fs::file_size(entry);
    for (uintmax_t kept : {uintmax_t{0}, size / 2}) {
        fs::resize_file(entry, kept);
        fs::resize_file(entry, kept ? size : 0); // The rest is zeros.
        const ino_t damaged = identity(entry);
        EXPECT_EQ(run(1), 1);
        EXPECT_NE(identity(entry), damaged);
    }
}

TEST_F(Cache, RebuildsEntriesThatWereSwapped) {
    run(1);
    run(2);
    const std::vector<fs::path> both = entries();
    fs::rename(both.at(0), scratch.path("aside"));
    fs::rename(both.at(1), both[0]);
    fs::rename(scratch.path("aside"), both[1]);
    EXPECT_EQ(run(1), 1);
    EXPECT_EQ(run(2), 2);
}

TEST_F(Cache, DropsTheEntriesLongestUnusedAndNothingElse) {
    run(1);
    const fs::path used = entries().at(0);
    const auto plant = [&](const std::string &name, int days) {
        fs::path path = scratch.write("a folder/cache/" + name, "");
        fs::resize_file(path, 200 << 20); // A hole, which takes no room.
        fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(24 * days));
        return path;
    };
    const fs::path recent = plant(std::string(64, 'a'), 1), old = plant(std::string(64, 'b'), 2);
    const fs::path unfinished = plant(std::string(64, 'c') + ".A1B2C3", 3);
    const fs::path foreign = plant("thesis.tex", 4);
    fs::last_write_time(used, fs::last_write_time(foreign));
    run(1);
    run(2);
    EXPECT_TRUE(fs::exists(used) && fs::exists(recent) && fs::exists(foreign));
    EXPECT_FALSE(fs::exists(old) || fs::exists(unfinished));
}

TEST_F(Cache, IsPrivate) {
    run(1);
    EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
    EXPECT_EQ(fs::status(entries().at(0)).permissions(),
              fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Cache, IsNotUsedWhereOthersCanWrite) {
    run(1);
    fs::permissions(folder, fs::perms::others_write, fs::perm_options::add);
    EXPECT_EQ(run(2), 2);
    EXPECT_EQ(entries().size(), 1U);
}

TEST_F(Cache, IsNotNeeded) {
    run(1);
    // A folder in the entry's place stops even the superuser from writing it.
    const fs::path entry = entries().at(0);
    fs::remove(entry);
    fs::create_directory(entry);
    fs::permissions(folder, fs::perms::owner_write, fs::perm_options::remove);
    EXPECT_EQ(run(1), 1);
    fs::permissions(folder, fs::perms::owner_write, fs::perm_options::add);
    EXPECT_EQ(entries().size(), 1U);

    const Setting impossible("KILOCHAIN_CACHE", scratch.write("file", "") + "/cache");
    TestDevice device;
    Program *second = nullptr, *third = nullptr;
    ASSERT_OK(compile(device, 2, &second, &error));
    ASSERT_OK(compile(device, 3, &third, &error));
    EXPECT_EQ(answer_of(device, second), 2);
    EXPECT_EQ(answer_of(device, third), 3);
}

TEST_F(Cache, ServesCompilationsThatRace) {
    TestDevice device;
    Program *programs[4] = {};
    kc_error failures[4] = {};
    std::vector<std::thread> threads;
    threads.reserve(4);
    for (int i = 0; i < 4; i++)
        threads.emplace_back([&, i] { compile(device, i % 2, &programs[i], &failures[i]); });
    for (std::thread &thread : threads)
        thread.join();
    for (int i = 0; i < 4; i++) {
        ASSERT_EQ(failures[i].status, KC_OK) << failures[i].message;
        EXPECT_EQ(answer_of(device, programs[i]), i % 2);
    }
    EXPECT_EQ(entries().size(), 2U);
}

TEST_F(Cache, SparesTheCpuItsCompilerAndSaysWhenOneIsNeeded) {
    TestDevice device({KC_DEVICE_CPU, 0});
    Program *program = nullptr;
    ASSERT_OK(compile(device, 1, &program, &error));
    const Setting no_programs("PATH", folder);
    EXPECT_OK(compile(device, 1, &program, &error));
    EXPECT_FAILS(compile(device, 2, &program, &error), KC_FAILED, "install gcc or clang");
}

// The CPU's compiler is a script here, which the test may rewrite.
class Compiler : public Cache {
  protected:
    void SetUp() override {
        if (tested_device().kind != KC_DEVICE_CPU)
            GTEST_SKIP() << "concerns the CPU";
    }

    void install(const std::string &command) const {
        fs::permissions(scratch.write("cc", "#!/bin/sh\n" + command), fs::perms::owner_all);
    }

    Setting compiler{"KILOCHAIN_CC", scratch.path("cc")};
};

TEST_F(Compiler, IsRunAgainAfterItsUpgrade) {
    install(R"(cc "$@")");
    EXPECT_EQ(run(1), 1);
    install(R"(sed -i 's/out = 1/out = 7/' "$TMPDIR"/program.c && cc "$@")");
    EXPECT_EQ(run(1), 7);
    EXPECT_EQ(entries().size(), 1U);
}

TEST_F(Compiler, IsRunForEachKindOfProcessor) {
    install(R"(cc "$@")");
    std::set<std::string> kinds;
    for (const char *limit : {"baseline", "avx2", ""}) {
        const Setting processor("KILOCHAIN_CPU", limit);
        const TestDevice device;
        kinds.insert(device_traits(device)->info.name);
        EXPECT_EQ(run(1), 1);
    }
    EXPECT_EQ(entries().size(), kinds.size());
}

TEST_F(Compiler, ThatCannotWorkIsToldFromAFaultyProgram) {
    TestDevice device;
    Program *program = nullptr;
    install(R"(cc -nostdinc "$@")");
    EXPECT_FAILS(compile(device, 1, &program, &error), KC_FAILED, "libc6-dev");
    install(R"(cat "$TMPDIR"/program.c >/dev/full)");
    EXPECT_FAILS(compile(device, 1, &program, &error), KC_FAILED, "set TMPDIR");
    install(R"(cc "$@")");
    EXPECT_FAILS(device_compile(device, "nonsense", {2, 1}, &program, &error), KC_FAILED,
                 "failed on the generated code");
}

} // namespace
