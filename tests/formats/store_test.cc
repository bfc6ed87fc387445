// Storing fits: what is written comes back, and nothing else is lost on the way.
#include <sys/resource.h>

#include <cmath>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <sstream>

#include "tests/support/support.h"

extern "C" {
#include "host/fit/fit.h"
}

namespace {

namespace fs = std::filesystem;
using Fit = std::unique_ptr<kc_fit, decltype(&kc_fit_free)>;
using std::string;
using std::vector;
using testing::ElementsAre;
using testing::HasSubstr;

// Every value is its own place in the fit's table, [column][chain][draw]; `diverging` alternates.
Fit numbered_fit(int chains, int draws, const vector<kc_variable> &variables) {
    const TestDevice device;
    const kc_run run = {KC_DEVICE_CPU,
                        "",
                        chains,
                        1,
                        150,
                        draws,
                        2,
                        UINT64_MAX - 1,
                        5000000000,
                        3,
                        0.85,
                        10,
                        {0.1, 0.2, 0.3, 0, 0.7}};
    Fit fit(fit_new(device, &run), kc_fit_free);
    vector<double> values;
    for (const kc_variable &info : variables) {
        const int64_t count = fit_add_variable(fit.get(), &info)->columns * chains * draws;
        for (int64_t i = 0; i < count; i++)
            values.push_back(strcmp(info.name, "diverging") == 0 ? i % 2 : (int64_t)values.size());
    }
    TestDevice::require(fit_allocate(fit.get(), &error));
    device_upload(device, fit->values, values.data(), values.size() * sizeof(double));
    return fit;
}

// fixtures/versionN.zarr is this fit, as kc_fit_write stored it in version N of the format.
Fit small_fit() {
    Fit fit = numbered_fit(2, 3,
                           {{"L", KC_PARAMETER, 2, {2, 3}, false, true},
                            {"diverging", KC_STATISTIC, 0, {}, true, false},
                            {"count", KC_GENERATED, 0, {}, true, false}});
    const char *const labels[] = {"Zoë \"Z\"", "../b"};
    kc_fit_set_labels(fit.get(), labels, 2);
    fit_warn(fit.get(), "a warning");
    return fit;
}

Fit read_fit(const string &path) {
    kc_fit *fit = nullptr;
    TestDevice::require(kc_fit_read(path.c_str(), tested_device(), &fit, &error));
    return {fit, kc_fit_free};
}

kc_status try_reading(const string &path) {
    kc_fit *fit = nullptr;
    const kc_status status = kc_fit_read(path.c_str(), tested_device(), &fit, &error);
    kc_fit_free(fit);
    return status;
}

// As bits, so that NaN equals NaN.
vector<uint64_t> table_of(const Fit &fit) {
    vector<uint64_t> bits(fit->columns * fit_length(fit.get()));
    TestDevice::require(
        device_download(fit->device, bits.data(), fit->values, 8 * bits.size(), &error));
    return bits;
}

// All but the draws and the device.
string description_of(const Fit &fit) {
    std::ostringstream text;
    const kc_run &run = fit->run;
    text.precision(17);
    for (const double number : std::initializer_list<double>{
             run.adapt_delta, run.seconds.compile, run.seconds.warmup, run.seconds.sampling,
             run.seconds.diagnostics, run.seconds.total})
        text << number << ' ';
    for (const int number : {run.chains, run.superchain_size, run.warmup, run.draws, run.thin,
                             run.restarts, run.max_depth})
        text << number << ' ';
    text << run.seed << ' ' << run.gradients << '\n';
    for (int i = 0; i < kc_fit_variable_count(fit.get()); i++) {
        const kc_variable *info = kc_fit_variable(fit.get(), i);
        text << info->name << info->role << info->is_integer << info->is_judged
             << testing::PrintToString(vector<int64_t>(info->dims, info->dims + info->rank));
    }
    for (const GPtrArray *strings : {fit->labels, fit->warnings})
        for (guint i = 0; i < strings->len; i++)
            text << '\n' << static_cast<const char *>(strings->pdata[i]);
    return text.str();
}

void expect_equal(const Fit &actual, const Fit &expected) {
    EXPECT_EQ(description_of(actual), description_of(expected));
    EXPECT_TRUE(table_of(actual) == table_of(expected));
}

string contents_of(const string &path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
}

class Store : public testing::Test {
  protected:
    Scratch scratch;
    string path = scratch.path("fit.zarr");

    kc_status write(const Fit &fit, bool overwrite = false) {
        return kc_fit_write(fit.get(), path.c_str(), overwrite, &error);
    }

    void expect_round_trip(const Fit &fit) {
        ASSERT_OK(write(fit, true));
        expect_equal(read_fit(path), fit);
    }

    void edit(const string &name, const string &from, const string &to) {
        string text = contents_of(path + "/" + name);
        scratch.write("fit.zarr/" + name, text.replace(text.find(from), from.size(), to));
    }

    vector<string> entries() {
        vector<string> names;
        for (const auto &entry : fs::directory_iterator(scratch.path("")))
            names.push_back(entry.path().filename());
        return names;
    }
};

TEST(Draws, HaveTheLastIndexFastest) {
    const Fit fit = numbered_fit(5, 13, {{"a", KC_PARAMETER, 3, {3, 4, 5}, false, true}});
    vector<double> draws(5 * 13 * 60), expected;
    ASSERT_OK(kc_fit_draws(fit.get(), "a", draws.data(), &error));
    for (int row = 0; row < 65; row++)
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 4; j++)
                for (int k = 0; k < 5; k++)
                    expected.push_back((i + 3 * j + 12 * k) * 65 + row);
    EXPECT_EQ(draws, expected);
    EXPECT_FAILS(kc_fit_draws(fit.get(), "b", draws.data(), &error), KC_BAD_OPTION, "named b");
}

TEST(Draws, ReachAStatisticThatAVariableHides) {
    const Fit fit = numbered_fit(1, 1,
                                 {{"energy", KC_STATISTIC, 0, {}, false, false},
                                  {"energy", KC_PARAMETER, 0, {}, false, true}});
    double variable, statistic;
    ASSERT_OK(kc_fit_draws(fit.get(), "energy", &variable, &error));
    ASSERT_OK(kc_fit_draws(fit.get(), "energy__", &statistic, &error));
    EXPECT_EQ(variable, 1);
    EXPECT_EQ(statistic, 0);
}

TEST_F(Store, GivesBackTheSameFit) {
    const Fit fit = small_fit();
    fit->run.device = KC_DEVICE_CUDA;
    g_strlcpy(fit->run.device_name, "another machine's card", sizeof fit->run.device_name);
    expect_round_trip(fit);
    EXPECT_EQ(read_fit(path)->run.device, KC_DEVICE_CUDA);
    EXPECT_STREQ(read_fit(path)->run.device_name, "another machine's card");
    EXPECT_EQ(contents_of(path + "/sample_stats/diverging/c.0.0").substr(0, 6), // [draw][chain]
              string("\0\1\1\0\0\1", 6));
    EXPECT_THAT(contents_of(path + "/posterior/count/zarr.json"), HasSubstr("int64"));
}

TEST_F(Store, ReadsVersion1) {
    expect_equal(read_fit(source_path("tests/formats/fixtures/version1.zarr")), small_fit());
}

TEST_F(Store, ReadsVersion2) {
    expect_equal(read_fit(source_path("tests/formats/fixtures/version2.zarr")), small_fit());
}

TEST_F(Store, KeepsAwkwardVariables) {
    const vector<kc_variable> variables = {
        {"none", KC_PARAMETER, 2, {3, 0}, false, true},
        {"draw", KC_PARAMETER, 1, {2}, false, true},
        {"draw_dim_0", KC_TRANSFORMED, 0, {}, false, false},
        {"lp", KC_STATISTIC, 0, {}, false, false},
        {"lp", KC_GENERATED, 8, {1, 2, 1, 2, 1, 2, 1, 2}, true, false},
        {"y_log_lik", KC_GENERATED, 1, {33}, false, false}};
    expect_round_trip(numbered_fit(1, 1, variables));
    expect_round_trip(numbered_fit(3, 0, variables));
    expect_round_trip(numbered_fit(7, 31, variables));
    EXPECT_TRUE(fs::exists(path + "/log_likelihood/y_log_lik/c.0.0.0"));
    EXPECT_TRUE(fs::exists(path + "/posterior/draw__/c.0.0.0"));
    expect_round_trip(numbered_fit(2, 2, {}));
}

TEST_F(Store, KeepsAnIntegerThatIsNaN) {
    const Fit fit = small_fit();
    const double failed = NAN;
    device_upload(fit->device, fit_values(fit.get(), fit_variable(fit.get(), "count")) + 4, &failed,
                  sizeof failed);
    expect_round_trip(fit);
}

TEST_F(Store, CutsLargeVariablesIntoChunks) {
    SKIP_ON_STAND_IN();
    const vector<kc_variable> wide = {{"x", KC_PARAMETER, 2, {100, 11}, true, true}};
    expect_round_trip(numbered_fit(101, 11, wide));
    EXPECT_EQ(fs::file_size(path + "/posterior/x/c.0.1.0.0"), 101 * 6 * 1100 * 8);
    fs::remove_all(path);
    expect_round_trip(numbered_fit(2, 1001, wide));
    EXPECT_EQ(fs::file_size(path + "/posterior/x/c.0.2.0.0"), 2 * 334 * 1100 * 8);
}

TEST_F(Store, ReplacesAFitOnlyWhenAsked) {
    const Fit other = numbered_fit(1, 2, {{"z", KC_PARAMETER, 0, {}, false, true}});
    ASSERT_OK(kc_fit_check_output(path.c_str(), false, &error));
    EXPECT_THAT(entries(), ElementsAre());
    ASSERT_OK(write(small_fit()));
    EXPECT_FAILS(kc_fit_check_output(path.c_str(), false, &error), KC_BAD_INPUT, "--overwrite");
    EXPECT_FAILS(write(other), KC_BAD_INPUT, "already exists");
    expect_equal(read_fit(path), small_fit());
    path += "/";
    expect_round_trip(other);
    EXPECT_FALSE(fs::exists(path + "posterior/L"));
    EXPECT_THAT(entries(), ElementsAre("fit.zarr"));
}

TEST_F(Store, ReplacesNothingButAFit) {
    const Fit fit = small_fit();
    scratch.write("fit.zarr", "notes");
    EXPECT_FAILS(write(fit, true), KC_BAD_INPUT, "is not a fit");
    EXPECT_EQ(contents_of(path), "notes");
    fs::remove(path);
    fs::create_directory(path);
    scratch.write("fit.zarr/zarr.json", R"({"zarr_format": 3, "node_type": "group"})");
    EXPECT_FAILS(write(fit, true), KC_BAD_INPUT, "is not a fit");
    EXPECT_FAILS(try_reading(path), KC_BAD_INPUT, "not a fit that kilochain wrote");
    fs::remove_all(path);
    ASSERT_OK(write(fit));
    scratch.write("fit.zarr/plot.png", "mine");
    EXPECT_FAILS(write(fit, true), KC_BAD_INPUT, "holds plot.png");
    EXPECT_FAILS(kc_fit_check_output((path + "/no/fit").c_str(), false, &error), KC_FAILED,
                 "No such file");
}

TEST_F(Store, ReplacesAFitBehindALink) {
    ASSERT_OK(write(small_fit()));
    fs::rename(path, scratch.path("real"));
    fs::create_directory_symlink("real", path);
    expect_round_trip(numbered_fit(1, 1, {}));
    EXPECT_TRUE(fs::is_symlink(path));
}

TEST_F(Store, KeepsTheEarlierFitWhenWritingFails) {
    const Fit large = numbered_fit(4, 200, {{"x", KC_PARAMETER, 0, {}, false, true}});
    ASSERT_OK(write(small_fit()));
    vector<double> draws(800); // Any kernel is compiled before files are limited.
    ASSERT_OK(kc_fit_draws(large.get(), "x", draws.data(), &error));
    rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tight = {4096, usual.rlim_max};
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tight);
    const kc_status status = write(large, true);
    setrlimit(RLIMIT_FSIZE, &usual);
    EXPECT_EQ(status, KC_FAILED);
    EXPECT_THAT(entries(), ElementsAre("fit.zarr"));
    expect_equal(read_fit(path), small_fit());
}

TEST_F(Store, RefusesChangedMetadata) {
    const struct {
        const char *file, *from, *to, *message;
    } edits[] = {
        {"zarr.json", "format\":2", "format\":3", "upgrade kilochain"},
        {"zarr.json", R"(\"L\")", R"(\"../L\")", "\"name\" in its zarr.json"},
        {"zarr.json", R"(chains\":2)", R"(chains\":-2)", "\"chains\""},
        {"zarr.json", R"(chains\":2)", R"(chains\":2000000000)", "posterior/L does not have"},
        {"zarr.json", "[2,3],\\", "[2000000000,2000000000,9],\\", "\"dims\""},
        {"zarr.json", "parameter", "other", "\"role\""},
        {"posterior/L/zarr.json", "\"bytes\"", "\"zstd\"", "another program"},
        {"posterior/L/zarr.json", "float64", "float32", "another program"},
        {"posterior/L/zarr.json", "chunk_shape\":[2", "chunk_shape\":[0", "another program"},
    };
    const Fit fit = small_fit();
    for (const auto &change : edits) {
        fs::remove_all(path);
        ASSERT_OK(write(fit));
        edit(change.file, change.from, change.to);
        EXPECT_FAILS(try_reading(path), KC_BAD_INPUT, change.message);
    }
}

TEST_F(Store, RefusesDamagedAndUnfinishedFits) {
    ASSERT_OK(write(small_fit()));
    const string chunk = path + "/posterior/L/c.0.0.0.0";
    edit("posterior/L/c.0.0.0.0", "@", "A");
    EXPECT_FAILS(try_reading(path), KC_BAD_INPUT, "the draws in posterior/L have changed");
    fs::resize_file(chunk, 100);
    EXPECT_FAILS(try_reading(path), KC_BAD_INPUT, "has 100 bytes, and should have 16320");
    fs::remove(chunk);
    EXPECT_FAILS(try_reading(path), KC_BAD_INPUT, "it has no posterior/L/c.0.0.0.0");
    fs::resize_file(path + "/zarr.json", 50);
    EXPECT_FAILS(try_reading(path), KC_BAD_INPUT, "zarr.json is not JSON");
    fs::remove(path + "/zarr.json");
    EXPECT_FAILS(try_reading(path), KC_BAD_INPUT, "not a complete fit");
    EXPECT_FAILS(try_reading(path + "2"), KC_BAD_INPUT, "No such file");
}

TEST_F(Store, RefusesANameThatIsAPath) {
    EXPECT_FAILS(write(numbered_fit(1, 1, {{"../../x", KC_PARAMETER, 0, {}, false, true}})),
                 KC_BAD_INPUT, "identifier");
    EXPECT_THAT(entries(), ElementsAre());
}

} // namespace
