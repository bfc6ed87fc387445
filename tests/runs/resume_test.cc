// Runs that are stopped, resumed or extended give the draws of an unbroken one.
#include <utility>

#include "tests/runs/runs.h"

namespace {

const char *const MILD_FUNNEL = R"(
parameters { real v; vector[4] x; }
model { v ~ normal(0, 1.5); x ~ normal(0, exp(v / 2)); })";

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

} // namespace
