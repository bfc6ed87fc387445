// Runs that are stopped, resumed, extended or too large for memory give the draws of a plain one.
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <utility>

#include "tests/support/gibbs.h"
#include "tests/support/stan.h"

extern "C" {
#include "host/base/memory.h"
}

namespace {

namespace fs = std::filesystem;
using std::string;
using testing::ElementsAre;
using testing::HasSubstr;
using Sampler = std::function<kc_status(const kc_chain_options &, kc_fit **)>;

// Correlated, so that the metric has directions, and with a mode that strays must be moved from.
const char *const PROGRAM = R"(
data { real centre; }
parameters { real mu; vector[5] x; }
model {
  target += log_sum_exp(normal_lpdf(mu | centre, 0.1), normal_lpdf(mu | -centre, 0.1) - 50);
  x[1] ~ normal(mu, 1);
  x[2:5] ~ normal(x[1:4], 0.05);
}
generated quantities {
  array[2, 3] real y;
  for (i in 1:2) for (j in 1:3) y[i, j] = normal_rng(x[i + j], 1);
  int heads = binomial_rng(10, 0.5);
  vector[30] log_lik = rep_vector(-square(x[1]), 30) + linspaced_vector(30, 0, 1);
})";

const char *const MILD_FUNNEL = R"(
parameters { real v; vector[4] x; }
model { v ~ normal(0, 1.5); x ~ normal(0, exp(v / 2)); })";

Sampler stan(const char *source, double target_ess = 0, const char *json = R"({"centre": 1})") {
    const auto program = std::make_shared<StanProgram>(source, json);
    return [=](const kc_chain_options &chains, kc_fit **fit) {
        kc_sample_options options = kc_sample_defaults();
        options.chains = chains;
        options.target_ess = target_ess;
        return kc_sample(program->model(), program->data(), &options, fit, &error);
    };
}

Values wavy_values(int count) {
    Values values(count);
    for (int i = 0; i < count; i++)
        values[i] = 3 * std::sin(0.2 * i) + std::sin(i * i);
    return values;
}

Sampler mixture(int count, int truncation = 6) {
    return [=](const kc_chain_options &chains, kc_fit **fit) {
        kc_mixture_options options = kc_mixture_defaults();
        options.chains = chains;
        options.truncation = truncation;
        options.sweeps = 2;
        return kc_mixture(wavy_values(count).data(), count, &options, fit, &error);
    };
}

Sampler dlm(int length, double state_rate = 1) {
    return [=](const kc_chain_options &chains, kc_fit **fit) {
        const Values values = wavy_values(length);
        const char *const name = "y";
        const kc_columns series = {1, length, &name, values.data()};
        const kc_dlm_model model = {2};
        kc_dlm_options options = kc_dlm_defaults();
        options.chains = chains;
        options.state_prior = {1, state_rate};
        options.horizon = 3;
        options.keeps_states = true;
        return kc_dlm(&model, &series, &options, fit, &error);
    };
}

Values draws_of(const Fit &fit, const string &name) {
    const Variable *variable = fit_variable(fit.get(), name.c_str());
    Values values(fit_length(fit.get()) * (variable ? variable->columns : 1));
    TestDevice::require(kc_fit_draws(fit.get(), name.c_str(), values.data(), &error));
    return values;
}

// That each chain of `whole` begins with that of `part`, in every variable of `part`.
void expect_beginning(const Fit &part, const Fit &whole) {
    ASSERT_LE(part->run.draws, whole->run.draws);
    for (int i = 0; i < kc_fit_variable_count(part.get()); i++) {
        const char *name = kc_fit_variable(part.get(), i)->name;
        const Values some = draws_of(part, name), all = draws_of(whole, name);
        const size_t chains = part->run.chains, length = some.size() / chains;
        for (size_t c = 0; c < chains; c++)
            ASSERT_TRUE(std::equal(&some[c * length], &some[c * length] + length,
                                   &all[c * all.size() / chains]))
                << name << " in chain " << c;
    }
}

void expect_same(const Fit &actual, const Fit &expected) {
    EXPECT_FALSE(actual->run.is_partial);
    EXPECT_EQ(actual->columns, expected->columns);
    EXPECT_EQ(actual->run.draws, expected->run.draws);
    EXPECT_EQ(actual->run.warmup, expected->run.warmup);
    EXPECT_EQ(actual->run.restarts, expected->run.restarts);
    EXPECT_EQ(actual->run.adapt_delta, expected->run.adapt_delta);
    expect_beginning(actual, expected);
}

struct Summary : std::unique_ptr<kc_summary, decltype(&kc_summary_free)> {
    explicit Summary(const Fit &fit) : unique_ptr(nullptr, kc_summary_free) {
        kc_summary *summary = nullptr;
        TestDevice::require(kc_fit_summarise(fit.get(), nullptr, &summary, &error));
        reset(summary);
    }

    Values numbers() const {
        Values values;
        for (const kc_summary_row *row = get()->rows; row < get()->rows + get()->row_count; row++)
            values.insert(values.end(), {row->mean, row->median, row->rhat, row->ess_tail});
        for (int i = 0; i < get()->predictive_count; i++)
            values.insert(values.end(),
                          {get()->predictives[i].joint, get()->predictives[i].pointwise_sum});
        return values;
    }
};

// Asks to stop at the given report of a phase, or of any.
struct Stopper {
    int left;
    string phase;

    kc_progress progress() {
        return {[](void *context, const char *now, double) {
                    auto *self = static_cast<Stopper *>(context);
                    const bool counts =
                        self->phase.empty() ? string(now) != "compiling" : self->phase == now;
                    return !counts || --self->left > 0;
                },
                this};
    }
};

class Runs : public testing::Test {
  protected:
    Scratch scratch;
    const string path = scratch.path("fit.zarr");
    const Setting short_launches{"KILOCHAIN_LAUNCH_STEPS", "20"};
    const Sampler nuts = stan(PROGRAM);
    Fit fit{nullptr, kc_fit_free};

    kc_status attempt(const Sampler &sampler, const kc_chain_options &options) {
        kc_fit *made = nullptr;
        const kc_status status = sampler(options, &made);
        fit.reset(made);
        return status;
    }

    Fit finish(const Sampler &sampler, const kc_chain_options &options) {
        TestDevice::require(attempt(sampler, options));
        return std::move(fit);
    }

    kc_chain_options stored(kc_chain_options options, bool resume = true) const {
        options.storage.output = path.c_str();
        options.storage.resume = resume;
        return options;
    }

    kc_status stop(const Sampler &sampler, kc_chain_options options, Stopper stopper) {
        options.progress = stopper.progress();
        return attempt(sampler, options);
    }

    Fit read(uint64_t memory = 0) const {
        kc_fit *loaded = nullptr;
        TestDevice::require(
            kc_fit_read(path.c_str(), {tested_device().kind, 0, memory}, &loaded, &error));
        return {loaded, kc_fit_free};
    }

    std::vector<string> entries() const {
        std::vector<string> names;
        for (const auto &entry : fs::directory_iterator(scratch.path("")))
            names.push_back(entry.path().filename());
        std::sort(names.begin(), names.end());
        return names;
    }

    // Stops the run again and again, each time later, and changes its threads and its memory.
    Fit expect_resumable(const Sampler &sampler, const kc_chain_options &options, double growth,
                         uint64_t little_memory) {
        Fit unbroken = finish(sampler, options);
        kc_chain_options again = stored(options);
        int stops = 0;
        for (double reports = 1; stop(sampler, again, {int(reports)}) == KC_INTERRUPTED;
             reports = growth * reports + 1) {
            EXPECT_TRUE(read()->run.is_partial);
            again.device.threads = 1 + ++stops % 2;
            again.device.memory_bytes = stops % 3 == 0 ? little_memory : 0;
        }
        if (!fit)
            throw std::runtime_error(error.message);
        EXPECT_GE(stops, 4);
        expect_same(fit, unbroken);
        expect_same(read(), unbroken);
        EXPECT_THAT(entries(), ElementsAre("fit.zarr"));
        return unbroken;
    }
};

TEST_F(Runs, OfNutsResumeOnEveryDevice) { expect_resumable(nuts, fixed_chains(3, 8, 6), 2, 0); }

TEST_F(Runs, OfNutsResumeAnywhereInWarmUpOrAfter) {
    SKIP_ON_STAND_IN();
    kc_chain_options options = fixed_chains(17, KC_AUTOMATIC, 900);
    options.thin = 3;
    EXPECT_GT(expect_resumable(nuts, options, 1.15, 2000000)->run.restarts, 0);
}

TEST_F(Runs, ResumeWithGradientsByMatrixProducts) {
    SKIP_ON_STAND_IN();
    const Setting products("KILOCHAIN_PRODUCTS", "library");
    const char *const regression = R"(
transformed data {
  matrix[60, 20] x;
  array[60] int y;
  for (i in 1:60) { y[i] = i % 2; for (j in 1:20) x[i, j] = sin(i * j); }
}
parameters { vector[20] beta; }
model { beta ~ std_normal(); y ~ bernoulli_logit(x * beta); })";
    expect_resumable(stan(regression), fixed_chains(9, 30, 100), 1.3, 0);
}

TEST_F(Runs, ResumeThroughAFunnelsSecondDrawing) {
    SKIP_ON_STAND_IN();
    const Setting longer_launches("KILOCHAIN_LAUNCH_STEPS", "200");
    const Fit unbroken = expect_resumable(
        stan(MILD_FUNNEL), fixed_chains(16, KC_AUTOMATIC, KC_AUTOMATIC), 1.4, 17000000);
    EXPECT_EQ(unbroken->run.adapt_delta, 0.99);
}

TEST_F(Runs, ResumeAFunnelsSecondDrawingToTheDrawsAskedFor) {
    SKIP_ON_STAND_IN();
    const Sampler funnel = stan(MILD_FUNNEL);
    kc_chain_options options = stored(fixed_chains(16, KC_AUTOMATIC, KC_AUTOMATIC));
    bool has_drawn = false;
    options.progress = {[](void *drawn, const char *phase, double) {
                            const bool is_late = *static_cast<bool *>(drawn) |=
                                string(phase) == "sampling";
                            return !is_late || string(phase) != "warm-up";
                        },
                        &has_drawn};
    ASSERT_EQ(attempt(funnel, options), KC_INTERRUPTED);
    const Fit resumed = finish(funnel, stored(fixed_chains(16, KC_AUTOMATIC, 800)));
    EXPECT_EQ(resumed->run.adapt_delta, 0.99);
    EXPECT_EQ(resumed->run.draws, 800);
}

TEST_F(Runs, ResumeOnTheirWayToATargetEss) {
    SKIP_ON_STAND_IN();
    const Fit unbroken =
        expect_resumable(stan(PROGRAM, 6000), fixed_chains(16, KC_AUTOMATIC, 40), 1.3, 4000000);
    EXPECT_GE(Summary(unbroken)->least_ess, 6000);
}

TEST_F(Runs, OfAMixtureResume) {
    SKIP_ON_STAND_IN();
    kc_chain_options options = fixed_chains(5, 10, 600);
    options.thin = 2;
    const Setting odd_launches("KILOCHAIN_LAUNCH_STEPS", "3");
    expect_resumable(mixture(30), options, 1.3, 1000000);
}

TEST_F(Runs, OfAMixtureInSlicesResume) {
    SKIP_ON_STAND_IN();
    const Setting odd_launches("KILOCHAIN_LAUNCH_STEPS", "3");
    expect_resumable(mixture(20000), fixed_chains(4, 12, 12), 1, 0);
}

TEST_F(Runs, OfADlmResume) {
    const Setting odd_launches("KILOCHAIN_LAUNCH_STEPS", "3");
    expect_resumable(dlm(20), fixed_chains(9, 24, on_stand_in() ? 10 : 400), 1.3,
                     on_stand_in() ? 0 : 1000000);
}

TEST_F(Runs, GiveBackTheDrawsSoFarIfAsked) {
    SKIP_ON_STAND_IN();
    for (const Sampler &sampler : {nuts, mixture(30), dlm(20)}) {
        kc_chain_options options = fixed_chains(8, 60, 400);
        const Fit unbroken = finish(sampler, options);
        EXPECT_FAILS(stop(sampler, options, {12, "sampling"}), KC_INTERRUPTED, "during sampling");
        EXPECT_FALSE(fit);
        options.storage.returns_partial = true;
        ASSERT_EQ(stop(sampler, options, {1, "warm-up"}), KC_INTERRUPTED);
        EXPECT_FALSE(fit);
        ASSERT_EQ(stop(sampler, options, {12, "sampling"}), KC_INTERRUPTED);
        ASSERT_TRUE(fit && fit->run.draws > 0 && fit->run.draws < 400);
        expect_beginning(fit, unbroken);
        EXPECT_FALSE(Summary(fit)->converged);
        EXPECT_THAT(Summary(fit)->verdict, HasSubstr("partial"));
    }
}

TEST_F(Runs, GoOnFromTheirEnd) {
    SKIP_ON_STAND_IN();
    for (const Sampler &sampler : {nuts, mixture(30), dlm(20)}) {
        fs::remove_all(path);
        const Fit first = finish(sampler, stored(fixed_chains(8, 60, 30)));
        kc_chain_options rest = stored(kc_chain_defaults());
        expect_same(finish(sampler, rest), first);
        rest.draws = 700;
        const Fit longer = finish(sampler, rest);
        EXPECT_EQ(longer->run.draws, 700);
        expect_beginning(first, longer);
        expect_same(read(), longer);
        if (!fit_statistic(first.get(), "lp")) // NUTS suits its warm-up to the draws first asked.
            expect_same(longer, finish(sampler, fixed_chains(8, 60, 700)));
        rest.draws = 100;
        EXPECT_FAILS(attempt(sampler, rest), KC_BAD_INPUT, "700 draws already");
    }
}

TEST_F(Runs, TakeWhatIsLeftOutFromTheRunThatTheyResume) {
    SKIP_ON_STAND_IN();
    const char *const labels[] = {"a", "b", "c", "d", "e"};
    kc_chain_options given = stored(fixed_chains(4, 20, 12));
    given.thin = 3;
    given.storage.labels = labels;
    given.storage.label_count = 5;
    const kc_chain_options left_out = stored(kc_chain_defaults());
    const Fit first = finish(nuts, given);
    expect_same(finish(nuts, left_out), first);
    EXPECT_EQ(read()->labels->len, 5U);

    fs::remove_all(path);
    const Fit clusters = finish(mixture(30), given);
    kc_mixture_options options = kc_mixture_defaults();
    options.chains = left_out;
    kc_fit *made = nullptr;
    ASSERT_OK(kc_mixture(wavy_values(30).data(), 30, &options, &made, &error));
    expect_same(Fit(made, kc_fit_free), clusters);
}

// Its first draws are too few to show the funnel, and a finished run must not look for it again.
TEST_F(Runs, KeepTheirDrawsWhenACheckpointFellOnTheLast) {
    SKIP_ON_STAND_IN();
    const Sampler funnel = stan(MILD_FUNNEL);
    kc_chain_options options = stored(fixed_chains(16, KC_AUTOMATIC, 2));
    bool has_paused = false;
    options.progress = {[](void *paused, const char *phase, double done) {
                            if (string(phase) == "sampling" && done == 1 &&
                                !std::exchange(*static_cast<bool *>(paused), true))
                                g_usleep(2100000); // Until a checkpoint is due.
                            return true;
                        },
                        &has_paused};
    const Fit first = finish(funnel, options);
    ASSERT_TRUE(has_paused);
    options.draws = 1000;
    expect_beginning(first, finish(funnel, options));
}

TEST_F(Runs, AreResumedOnlyAsTheyWere) {
    SKIP_ON_STAND_IN();
    const kc_chain_options same = stored(fixed_chains(4, 20, 10));
    const auto with = [&](auto member, auto value) {
        kc_chain_options options = same;
        options.*member = value;
        return options;
    };
    const Fit first = finish(nuts, same);
    EXPECT_OK(attempt(stan((string("// A comment.\n") + PROGRAM).c_str()), same));
    EXPECT_FAILS(attempt(stan(MILD_FUNNEL), same), KC_BAD_INPUT, "another program");
    EXPECT_FAILS(attempt(stan(PROGRAM, 0, R"({"centre": 2})"), same), KC_BAD_INPUT, "other data");
    EXPECT_FAILS(attempt(mixture(30), same), KC_BAD_INPUT, "`kilochain sample`");
    EXPECT_FAILS(attempt(nuts, with(&kc_chain_options::chains, 5)), KC_BAD_INPUT, "--chains 4");
    EXPECT_FAILS(attempt(nuts, with(&kc_chain_options::warmup, 5)), KC_BAD_INPUT, "--warmup 20");
    EXPECT_FAILS(attempt(nuts, with(&kc_chain_options::thin, 2)), KC_BAD_INPUT, "--thin 1");
    EXPECT_FAILS(attempt(nuts, with(&kc_chain_options::seed, 2)), KC_BAD_INPUT, "--seed 2024");
    kc_chain_options fewer = same;
    const char *const names[] = {"mu", nullptr};
    fewer.storage.keep = names;
    EXPECT_FAILS(attempt(nuts, fewer), KC_BAD_INPUT, "--keep");
    EXPECT_FAILS(attempt(nuts, stored(same, false)), KC_BAD_INPUT, "already exists");
    expect_same(read(), first);

    scratch.write("fit.zarr/checkpoint.1", "{}");
    scratch.write("fit.zarr/checkpoint.2", "{}");
    EXPECT_FAILS(attempt(nuts, same), KC_BAD_INPUT, "is missing or damaged");
    ASSERT_OK(kc_fit_write(first.get(), path.c_str(), true, &error));
    EXPECT_FAILS(attempt(nuts, same), KC_BAD_INPUT, "no checkpoint");

    fs::remove_all(path);
    finish(mixture(30), same);
    EXPECT_FAILS(attempt(mixture(31), same), KC_BAD_INPUT, "other data");
    EXPECT_FAILS(attempt(mixture(30, 7), same), KC_BAD_INPUT, "--truncation 6");
    fs::remove_all(path);
    finish(dlm(20), same);
    EXPECT_FAILS(attempt(dlm(21), same), KC_BAD_INPUT, "other data");
    EXPECT_FAILS(attempt(dlm(20, 2), same), KC_BAD_INPUT, "other priors");
}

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
