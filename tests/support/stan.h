// A Stan program under test: through the interpreter, which is the reference, and compiled.
#ifndef KILOCHAIN_TESTS_SUPPORT_STAN_H
#define KILOCHAIN_TESTS_SUPPORT_STAN_H

#include "tests/support/support.h"

extern "C" {
#include "host/ir/ir.h"
#include "host/stan/instance.h"
}

using Point = std::vector<double>;

struct Evaluation {
    double lp;
    Point gradient;
};

// Every method throws the product's message where it fails.
class StanProgram {
  public:
    explicit StanProgram(const std::string &source, const std::string &json = "{}");
    ~StanProgram();
    StanProgram(const StanProgram &) = delete;
    StanProgram &operator=(const StanProgram &) = delete;

    kc_model *model() const { return model_; }
    kc_data *data() const { return data_; }
    const Instance &instance() const { return instance_; }
    size_t dimension() const { return size_t(plain_->input->size); }

    // The routine as lowered, with central differences.
    double interpreted(const Point &at);
    Evaluation differenced(const Point &at);

    // The routine after every pass, still in the interpreter: quick, for it needs no C compiler.
    Evaluation optimised(const Point &at);

    // The generated code on a device. `shape` is a value for $KILOCHAIN_SHAPE.
    std::vector<Evaluation> compiled(const std::vector<Point> &points, const char *shape = "",
                                     kc_device_options device = tested_device());

    // The values that a draw at this point reports, through the interpreter.
    Point generated(const Point &at);
    Point generated_optimised(const Point &at);

  private:
    Arena *arena_;
    kc_model *model_ = nullptr;
    kc_data *data_ = nullptr;
    Instance instance_ = {};
    Routine *plain_ = nullptr, *optimised_ = nullptr;
};

// The tile shapes that the device under test has.
std::vector<const char *> tested_shapes();

testing::AssertionResult close_to(const Evaluation &actual, const Evaluation &expected,
                                  double tolerance);

#endif
