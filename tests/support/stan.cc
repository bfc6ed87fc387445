#include "tests/support/stan.h"

#include <memory>

extern "C" {
#include "host/ir/compile.h"
#include "host/ir/interpret.h"
#include "host/stan/model.h"
}

static void require(kc_status status) { TestDevice::require(status); }

StanProgram::StanProgram(const std::string &source, const std::string &json) : arena_(arena_new()) {
    std::unique_ptr<Arena, decltype(&arena_free)> until_built(arena_, arena_free);
    require(kc_model_parse("test.stan", source.c_str(), &model_, &error));
    arena_adopt(arena_, model_, reinterpret_cast<GDestroyNotify>(kc_model_free));
    require(kc_data_read(Scratch().write("data.json", json).c_str(), &data_, &error));
    arena_adopt(arena_, data_, reinterpret_cast<GDestroyNotify>(kc_data_free));
    instance_.arena = arena_;
    instance_.ast = &model_->ast;
    require(instance_bind(&instance_, data_, 0, &error));
    require(instance_density(&instance_, &plain_, &error));
    arena_ = until_built.release();
}

StanProgram::~StanProgram() { arena_free(arena_); }

static Point evaluate(Routine *routine, const Point &at) {
    Interpreter interpreter = {};
    interpreter.arena = routine->arena;
    require(ir_evaluate(&interpreter, routine, at.data(), &error));
    return {routine->output->values, routine->output->values + routine->output->size};
}

double StanProgram::interpreted(const Point &at) {
    evaluate(plain_, at);
    return plain_->target->values[0];
}

Evaluation StanProgram::differenced(const Point &at) {
    const double step = 1e-6;
    Evaluation result = {interpreted(at), {}};
    for (size_t i = 0; i < at.size(); i++) {
        Point up = at, down = at;
        up[i] += step;
        down[i] -= step;
        result.gradient.push_back((interpreted(up) - interpreted(down)) / (2 * step));
    }
    return result;
}

// With nothing varying, the interpreter evaluates all of a routine.
static void forget_varying(Routine *routine) {
    FOR_NODES (node, routine) {
        node->is_varying = false;
        if (node->var)
            node->var->is_varying = false;
    }
}

Evaluation StanProgram::optimised(const Point &at) {
    if (!optimised_) {
        Density density;
        require(instance_density(&instance_, &optimised_, &error));
        require(ir_compile_density(optimised_, nullptr, &density, &error));
        forget_varying(optimised_);
    }
    Point gradient = evaluate(optimised_, at);
    return {optimised_->target->values[0], std::move(gradient)};
}

std::vector<Evaluation> StanProgram::compiled(const std::vector<Point> &points, const char *shape,
                                              kc_device_options device) {
    kc_density *density = nullptr;
    g_setenv("KILOCHAIN_SHAPE", shape, true);
    const kc_status status = kc_density_new(model_, data_, device, &density, &error);
    g_unsetenv("KILOCHAIN_SHAPE");
    require(status);
    const std::unique_ptr<kc_density, decltype(&kc_density_free)> owner(density, kc_density_free);
    Point rows, lp(points.size()), gradients(points.size() * dimension());
    for (const Point &point : points)
        rows.insert(rows.end(), point.begin(), point.end());
    require(kc_density_evaluate(density, rows.data(), int64_t(points.size()), lp.data(),
                                gradients.data(), &error));
    std::vector<Evaluation> results;
    for (size_t i = 0; i < points.size(); i++)
        results.push_back({lp[i], Point(gradients.data() + i * dimension(),
                                        gradients.data() + (i + 1) * dimension())});
    return results;
}

Point StanProgram::generated(const Point &at) {
    Generator generator;
    require(instance_generator(&instance_, false, &generator, &error));
    return evaluate(generator.routine, at);
}

Point StanProgram::generated_optimised(const Point &at) {
    Generator generator;
    ModelCode code;
    require(instance_generator(&instance_, false, &generator, &error));
    require(ir_compile_generator(generator.routine, nullptr, &code, &error));
    forget_varying(generator.routine);
    return evaluate(generator.routine, at);
}

std::vector<const char *> tested_shapes() {
    if (tested_device().kind == KC_DEVICE_CPU)
        return {""};
    return {"32x1", "32x3", "1x32"};
}

testing::AssertionResult close_to(const Evaluation &actual, const Evaluation &expected,
                                  double tolerance) {
    if (auto result = close_to(actual.lp, expected.lp, tolerance); !result)
        return result << " in the log density";
    return close_to(actual.gradient, expected.gradient, tolerance);
}
