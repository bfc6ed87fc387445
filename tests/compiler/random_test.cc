// Gradients and generated quantities of random programs. $KILOCHAIN_FUZZ multiplies their number.
#include <memory>

#include "tests/compiler/random_program.h"
#include "tests/support/stan.h"

namespace {

unsigned programs(unsigned count) {
    const char *factor = g_getenv("KILOCHAIN_FUZZ");
    return factor ? count * unsigned(std::stoi(factor)) : count;
}

// An instrumented CPU takes fewer.
unsigned interpreted_programs(unsigned count) {
    return programs(on_stand_in() ? count / 4 : count);
}

#define SKIP_ON_CUDA()                                                                             \
    if (tested_device().kind != KC_DEVICE_CPU)                                                     \
    GTEST_SKIP() << "no device takes part"

std::string trace_of(unsigned seed, const std::string &source) {
    return "seed " + std::to_string(seed) + source.substr(source.find("rep_matrix"));
}

// Rounding in a difference grows with the density, so compare slopes in units of its size. Long
// recurrences can curve sharply, which shows as a disagreement between two steps.
testing::AssertionResult matches_differences(StanProgram &program, const Point &at,
                                             const Evaluation &actual) {
    const auto direction = [](size_t i) { return std::sin(double(7 * i + 1)) + 1.5; };
    const auto moved = [&](double step) {
        Point point = at;
        for (size_t i = 0; i < at.size(); i++)
            point[i] += step * direction(i);
        return program.interpreted(point);
    };
    const double lp = moved(0), size = std::fmax(1, std::fabs(lp));
    if (auto result = close_to(actual.lp, lp, 1e-9); !result)
        return result << " in the log density";
    double slope = 0;
    for (size_t i = 0; i < at.size(); i++)
        slope += direction(i) * actual.gradient[i] / size;
    const auto difference = [&](double step) {
        return (moved(step) - moved(-step)) / (2 * step * size);
    };
    const double near = difference(1e-7), doubt = std::fabs(difference(2e-7) - near);
    return close_to(slope, near, 1e-6 + doubt / std::fmax(1, std::fabs(near)));
}

TEST(RandomPrograms, KeepTheirValueAndGradientThroughEveryPass) {
    SKIP_ON_CUDA();
    for (unsigned seed = 0; seed < interpreted_programs(200); seed++) {
        RandomProgram random(seed, 1 + int(seed % 5));
        SCOPED_TRACE(trace_of(seed, random.source));
        StanProgram program(random.source, random.data);
        const Point at = random.point(program.dimension());
        EXPECT_TRUE(matches_differences(program, at, program.optimised(at)));
    }
}

TEST(RandomPrograms, KeepTheirGeneratedQuantitiesThroughEveryPass) {
    SKIP_ON_CUDA();
    for (unsigned seed = 0; seed < interpreted_programs(100); seed++) {
        RandomProgram random(seed, 1 + int(seed % 5));
        SCOPED_TRACE(trace_of(seed, random.generating));
        StanProgram program(random.generating, random.data);
        const Point at = random.point(program.dimension());
        EXPECT_TRUE(close_to(program.generated_optimised(at), program.generated(at), 1e-10));
    }
}

TEST(RandomPrograms, CompileToTheSameGeneratedQuantities) {
    const size_t chains = 11; // Each at its own point, so that lanes take different branches.
    size_t compared = 0;
    for (unsigned seed = 0; seed < programs(1); seed++) {
        RandomProgram random(2001 + seed, on_stand_in() ? 4 : 12);
        SCOPED_TRACE(trace_of(seed, random.generating));
        StanProgram program(random.generating, random.data);
        kc_sample_options options = kc_sample_defaults();
        options.chains = {chains, 0, 1, 1, 7, tested_device(), {}};
        options.max_depth = 1;
        kc_fit *fit = nullptr;
        TestDevice::require(kc_sample(program.model(), program.data(), &options, &fit, &error));
        const std::unique_ptr<kc_fit, decltype(&kc_fit_free)> owner(fit, kc_fit_free);

        const size_t count = program.dimension() - 5;
        const std::pair<const char *, size_t> variables[] = {
            {"a", 1}, {"b", 1}, {"beta", 3},  {"w", count}, {"total", 1}, {"p", 1},
            {"q", 1}, {"t", 1}, {"u", count}, {"z", count}, {"small", 3}};
        std::vector<Point> rows(chains);
        for (const auto &[name, size] : variables) {
            Point draws(chains * size);
            TestDevice::require(kc_fit_draws(fit, name, draws.data(), &error));
            for (size_t i = 0; i < draws.size(); i++)
                rows[i / size].push_back(draws[i]);
        }
        for (const Point &row : rows) {
            Point at(row.data(), row.data() + program.dimension());
            at[1] = std::log(at[1]);
            Point expected = program.generated(at), nudged = at;
            for (double &value : nudged)
                value *= 1 + 1e-14;
            if (!close_to(program.generated(nudged), expected, 1e-8))
                continue; // A chaotic recurrence, where rounding decides the result.
            expected.resize(row.size());
            ASSERT_TRUE(close_to(row, expected, 1e-8));
            compared++;
        }
    }
    EXPECT_GT(compared, chains * programs(1) / 2);
}

TEST(RandomPrograms, CompileToTheSameGradientInEveryShape) {
    for (unsigned seed = 0; seed < programs(on_stand_in() ? 1 : 4); seed++) {
        RandomProgram random(1000 + seed, on_stand_in() ? 5 : 8);
        SCOPED_TRACE(trace_of(seed, random.source));
        StanProgram program(random.source, random.data);
        // Different points make the lanes take different branches.
        std::vector<Point> points(5);
        for (Point &point : points)
            point = random.point(program.dimension());
        for (const char *shape : tested_shapes()) {
            const std::vector<Evaluation> results = program.compiled(points, shape);
            ASSERT_TRUE(matches_differences(program, points[0], results[0])) << shape;
            for (size_t i = 0; i < points.size(); i++)
                ASSERT_TRUE(close_to(results[i], program.optimised(points[i]), 1e-8)) << shape;
        }
    }
}

} // namespace
