// Hand-written densities with known moments, and a way to sample them.
#ifndef KILOCHAIN_TESTS_NUTS_TARGETS_H
#define KILOCHAIN_TESTS_NUTS_TARGETS_H

#include "tests/support/support.h"

extern "C" {
#include "host/nuts/nuts.h"
}

// All share one source, so that each dimension is compiled once.
enum Kind {
    NORMAL,     // Independent.
    CORRELATED, // Normal, each pair with the correlation `shape`.
    STUDENT,    // Independent, with `shape` degrees of freedom.
    FUNNEL,     // The first is normal with the sd `shape`, and is the log variance of the others.
    HALF_SPACE, // Normal, but NaN where the first is negative.
    WALLED,     // Normal, but rejected where the first is below `shape`, or the second below -1.9.
    TWO_MODES,  // Normals at -6 and 6 on the first axis, the latter with the log weight `shape`...
    TWO_WIDTHS, // ...or with equal weights, and the latter `shape` times as wide.
    FLAT,
};

struct Target {
    Kind kind;
    int dimension;
    double shape = 0;
    std::vector<double> means = {}, scales = {}; // Applied last. Empty means zeros and ones.
};

// A Density that owns its data.
class TargetDensity {
  public:
    explicit TargetDensity(const Target &target);
    TargetDensity(const TargetDensity &) = delete;
    TargetDensity &operator=(const TargetDensity &) = delete;
    operator const Density *() const { return &density_; }

  private:
    std::vector<double> reals_;
    std::vector<int32_t> ints_;
    Density density_;
};

struct Draws {
    kc_run run;
    std::vector<double> positions;  // [chain][draw][dimension]
    std::vector<double> statistics; // [statistic][chain][draw]
    std::vector<std::string> warnings;

    size_t length() const { return size_t(run.chains) * run.draws; }
    std::vector<double> coordinate(int i) const;
    std::vector<double> statistic(int which) const;
};

// The defaults, with a fixed seed, on the device under test.
kc_sample_options test_options(int chains = KC_AUTOMATIC, int warmup = KC_AUTOMATIC,
                               int draws = KC_AUTOMATIC);

kc_status sample(const Target &target, const kc_sample_options &options, Draws *draws);

double mean(const std::vector<double> &values);
double sd(const std::vector<double> &values);

#endif
