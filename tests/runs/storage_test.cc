// Runs spare what is on the disk, survive its faults, and keep within the memory.
#include <sys/resource.h>

#include <csignal>
#include <fstream>

#include "tests/runs/runs.h"

extern "C" {
#include "host/base/memory.h"
}

namespace {

TEST_F(Runs, ReplaceAFitOnlyOnceTheyAreWhole) {
    SKIP_ON_STAND_IN();
    const Fit earlier = finish(dlm(20), stored(fixed_chains(4, 20, 10)));
    kc_chain_options options = stored(fixed_chains(4, 20, 200), false);
    options.storage.overwrite = true;
    for (int i = 0; i < 2; i++)
        EXPECT_FAILS(stop(nuts, options, {9, "sampling"}), KC_INTERRUPTED,
                     "fit.zarr.partial holds");
    EXPECT_THAT(entries(), ElementsAre("fit.zarr", "fit.zarr.partial"));
    expect_same(read(), earlier);
    finish(nuts, stored(fixed_chains(4, 20, 200)));
    EXPECT_THAT(entries(), ElementsAre("fit.zarr"));
    expect_same(read(), finish(nuts, fixed_chains(4, 20, 200)));
}

TEST_F(Runs, ThatAreResumedReplaceOnlyTheFitThatTheyWereToldTo) {
    const string other = scratch.path("other.zarr");
    kc_chain_options options = stored(fixed_chains(2, 2, 2));
    const Fit first = finish(dlm(20), options);
    ASSERT_OK(
        kc_fit_write(finish(dlm(21), fixed_chains(2, 2, 2)).get(), other.c_str(), false, &error));
    fs::copy(path, path + ".partial", fs::copy_options::recursive);
    EXPECT_FAILS(attempt(dlm(20), options), KC_BAD_INPUT, "add --overwrite");

    options.draws = 4;
    options.storage.overwrite = true;
    ASSERT_EQ(stop(dlm(20), options, {1, "sampling"}), KC_INTERRUPTED);
    options.storage.overwrite = false;
    fs::remove_all(path);
    fs::rename(other, path);
    EXPECT_FAILS(attempt(dlm(20), options), KC_BAD_INPUT, "add --overwrite");
    EXPECT_EQ(fit_observed(read().get(), "y")->dims[1], 21);

    options.storage.overwrite = true;
    finish(dlm(20), options);
    expect_beginning(first, read());
    EXPECT_FALSE(fs::exists(path + "/replaces"));
}

TEST_F(Runs, TakeOverTheirOwnLitterAndNothingElse) {
    const kc_chain_options options = stored(fixed_chains(2, 2, 2), false);
    fs::create_directories(path + ".partial/posterior/half_written");
    scratch.write("fit.zarr.partial/notes.txt", "mine");
    EXPECT_FAILS(attempt(dlm(20), options), KC_BAD_INPUT, "holds notes.txt");
    ASSERT_TRUE(fs::remove(path + ".partial/notes.txt"));
    finish(dlm(20), options);
    EXPECT_THAT(entries(), ElementsAre("fit.zarr"));
    EXPECT_FALSE(fs::exists(path + "/posterior/half_written"));
}

TEST_F(Runs, SpareAFitThatWasSetAside) {
    kc_chain_options options = stored(fixed_chains(2, 2, 2), false);
    options.storage.overwrite = true;
    finish(dlm(20), options);
    fs::copy(path, path + ".replaced", fs::copy_options::recursive);
    finish(dlm(20), options);
    EXPECT_THAT(entries(), ElementsAre("fit.zarr", "fit.zarr.replaced"));
}

TEST_F(Runs, DoNotShareAnOutput) {
    kc_chain_options options = stored(fixed_chains(2, 2, 2));
    options.progress = {[](void *output, const char *, double) {
                            EXPECT_FAILS(
                                kc_fit_check_output(static_cast<char *>(output), true, &error),
                                KC_BAD_INPUT, "another run is writing");
                            return true;
                        },
                        const_cast<char *>(path.c_str())};
    EXPECT_OK(attempt(dlm(20), options));
}

TEST_F(Runs, SurviveAFullDisk) {
    SKIP_ON_STAND_IN();
    kc_chain_options options = stored(fixed_chains(8, 60, 600));
    options.storage.returns_partial = true;
    ASSERT_EQ(stop(nuts, options, {30, "sampling"}), KC_INTERRUPTED);
    const int saved = read()->run.draws;
    rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tight = {300000, usual.rlim_max};
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tight);
    EXPECT_FAILS(attempt(nuts, options), KC_FAILED, "--resume");
    setrlimit(RLIMIT_FSIZE, &usual);
    EXPECT_TRUE(fit); // What is in memory can still be summarised.
    EXPECT_TRUE(read()->run.is_partial && read()->run.draws >= saved);
    finish(nuts, options);
    expect_same(read(), finish(nuts, fixed_chains(8, 60, 600)));
}

TEST_F(Runs, StayReadableIfAFinishedOneFailsToBeWrittenAgain) {
    const kc_chain_options options = stored(fixed_chains(2, 2, 2));
    const Fit first = finish(dlm(20), options);
    const string metadata = path + "/posterior/V/zarr.json";
    ASSERT_TRUE(fs::remove(metadata) && fs::create_directory(metadata));
    EXPECT_FAILS(attempt(dlm(20), options), KC_FAILED, "--resume");
    expect_beginning(first, read());
    fs::remove(metadata);
    finish(dlm(20), options);
    expect_same(read(), first);
}

TEST_F(Runs, StreamWhatTheMemoryCannotHold) {
    const bool is_small = on_stand_in();
    const uint64_t memory = is_small ? 1000000 : 700000;
    kc_chain_options options = fixed_chains(is_small ? 32 : 9, 10, is_small ? 24 : 300);
    const Fit plain = finish(nuts, options);
    options.device.memory_bytes = memory;
    const Fit streamed = finish(nuts, stored(options)), opened = read(memory);
    ASSERT_LT(fit_window_columns(streamed.get()), 30);
    ASSERT_LT(fit_window_columns(opened.get()), 30);
    expect_same(streamed, plain);
    expect_same(opened, plain);
    EXPECT_EQ(Summary(streamed).numbers(), Summary(plain).numbers());

    const StanProgram program(PROGRAM, R"({"centre": 1})");
    const auto predict = [&](const Fit &from, const char *output) {
        kc_fit *made = nullptr;
        const kc_predict_options how = {7, {}, {output}};
        TestDevice::require(
            kc_predict(program.model(), program.data(), from.get(), &how, &made, &error));
        return Fit(made, kc_fit_free);
    };
    expect_same(predict(opened, scratch.path("new.zarr").c_str()), predict(plain, nullptr));
    EXPECT_FAILS(kc_fit_write(opened.get(), path.c_str(), true, &error), KC_BAD_OPTION, "already");
    const string copy = scratch.path("copy.zarr");
    ASSERT_OK(kc_fit_write(opened.get(), copy.c_str(), false, &error));
    kc_fit *copied = nullptr;
    ASSERT_OK(kc_fit_read(copy.c_str(), options.device, &copied, &error));
    expect_same(Fit(copied, kc_fit_free), plain);
}

// Draws that were lost on their way to the disk must fail whoever asks next, and for good.
TEST_F(Runs, ThatStreamFailWhenTheirWriterDoes) {
    SKIP_ON_STAND_IN();
    kc_chain_options options = stored(fixed_chains(9, 10, 300));
    options.device.memory_bytes = 700000;
    options.storage.returns_partial = true;
    string chunk = path + ".partial/posterior/state/c.0.0.0.0";
    options.progress = {[](void *blocked, const char *, double) {
                            fs::create_directories(*static_cast<string *>(blocked));
                            return true;
                        },
                        &chunk};
    EXPECT_FAILS(attempt(dlm(20), options), KC_FAILED, "Is a directory");
    EXPECT_FALSE(fit);
    EXPECT_THAT(entries(), ElementsAre());
}

TEST_F(Runs, ThatCannotFitAreRefusedAtTheStart) {
    kc_chain_options options = fixed_chains(100, 10, 1000);
    options.device.memory_bytes = 20000000;
    EXPECT_FAILS(stop(nuts, options, {1}), KC_FAILED, "need 40.0 MB of memory");
    EXPECT_THAT(error.message, HasSubstr("--output"));
    options = stored(fixed_chains(1000000, 10, 1000000000));
    EXPECT_FAILS(stop(nuts, options, {1}), KC_FAILED, "need 400.0 PB of disk");
    EXPECT_THAT(entries(), ElementsAre());
}

TEST_F(Runs, KeepOnlyWhatIsAsked) {
    kc_chain_options options = fixed_chains(5, 10, 8);
    const Fit all = finish(nuts, options), all_of_dlm = finish(dlm(20), options);
    const char *names[] = {"y", "mu", nullptr};
    options.storage.keep = names;
    const Fit some = finish(nuts, options);
    EXPECT_EQ(some->columns, 7 + 1 + 6);
    expect_beginning(some, all);
    EXPECT_TRUE(fit_variable(some.get(), "y")->info.is_judged);
    EXPECT_THAT(Summary(some)->warnings[0], HasSubstr("says nothing of the rest: x."));
    const StanProgram program(PROGRAM, R"({"centre": 1})");
    kc_fit *none = nullptr;
    EXPECT_FAILS(kc_predict(program.model(), program.data(), some.get(), nullptr, &none, &error),
                 KC_BAD_INPUT, "parameter `x`");

    EXPECT_FAILS(attempt(dlm(20), options), KC_BAD_OPTION, "y is none of: V, W, state, forecast");
    names[0] = names[1] = "forecast";
    const Fit forecast = finish(dlm(20), options);
    EXPECT_EQ(forecast->columns, 3);
    expect_beginning(forecast, all_of_dlm);
}

TEST(MemoryLimit, IsTheLeastOfAGroupAndItsAncestors) {
    const Scratch root;
    fs::create_directories(root.path("job/step"));
    fs::create_directories(root.path("memory/old"));
    root.write("job/memory.max", "5000\n");
    root.write("job/step/memory.max", "max\n");
    root.write("memory/old/memory.limit_in_bytes", "7000\n");
    const auto limit = [&](const char *groups) {
        return cgroup_memory_limit(root.path("").c_str(), groups);
    };
    EXPECT_EQ(limit("0::/job/step\n"), 5000);
    EXPECT_EQ(limit("5:cpu:/job\n4:memory:/old\n0::/\n"), 7000);
    EXPECT_EQ(limit("0::/other\n"), UINT64_MAX);
}

} // namespace
