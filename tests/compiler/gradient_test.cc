// Gradients of random programs. $KILOCHAIN_FUZZ multiplies their number.
#include "tests/compiler/random_program.h"
#include "tests/support/stan.h"

namespace {

unsigned programs(unsigned count) {
    const char *factor = g_getenv("KILOCHAIN_FUZZ");
    return factor ? count * unsigned(std::stoi(factor)) : count;
}

// Rounding in a difference grows with the density, so compare slopes in units of its size.
testing::AssertionResult matches_differences(StanProgram &program, const Point &at,
                                             const Evaluation &actual) {
    Point direction(at.size()), up = at, down = at;
    const double step = 1e-7;
    double slope = 0;
    for (size_t i = 0; i < at.size(); i++) {
        direction[i] = std::sin(double(7 * i + 1)) + 1.5;
        slope += direction[i] * actual.gradient[i];
        up[i] += step * direction[i];
        down[i] -= step * direction[i];
    }
    const double lp = program.interpreted(at), size = std::fmax(1, std::fabs(lp));
    if (auto result = close_to(actual.lp, lp, 1e-9); !result)
        return result << " in the log density";
    return close_to(slope / size,
                    (program.interpreted(up) - program.interpreted(down)) / (2 * step * size),
                    1e-6);
}

TEST(RandomPrograms, KeepTheirValueAndGradientThroughEveryPass) {
    SKIP_ON_STAND_IN(); // No device takes part.
    for (unsigned seed = 0; seed < programs(200); seed++) {
        RandomProgram random(seed, 1 + int(seed % 5));
        SCOPED_TRACE("seed " + std::to_string(seed) +
                     random.source.substr(random.source.find("rep_matrix")));
        StanProgram program(random.source, random.data);
        const Point at = random.point(program.dimension());
        ASSERT_TRUE(matches_differences(program, at, program.optimised(at)));
    }
}

TEST(RandomPrograms, CompileToTheSameGradientInEveryShape) {
    for (unsigned seed = 0; seed < programs(on_stand_in() ? 2 : 4); seed++) {
        RandomProgram random(1000 + seed, 8);
        SCOPED_TRACE("seed " + std::to_string(seed) +
                     random.source.substr(random.source.find("rep_matrix")));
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
