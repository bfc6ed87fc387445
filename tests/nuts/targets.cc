#include "tests/nuts/targets.h"

#include <cmath>
#include <numeric>

namespace {

const char *const SOURCE = R"(
enum { NORMAL, CORRELATED, STUDENT, FUNNEL, HALF_SPACE, WALLED, TWO_MODES, TWO_WIDTHS, FLAT };

// Replaces u with the gradient there.
COLD double standard_density(int kind, int n, double shape, double *u, double *rejection) {
    double lp = 0, sum = 0, squares = 0;
    for (int i = 0; i < n; i++) {
        sum += u[SLOT(i) * WIDTH];
        squares += u[SLOT(i) * WIDTH] * u[SLOT(i) * WIDTH];
    }
    const double first = n > 0 ? u[0] : 0;
    double slope = -1, offset = 0, first_gradient = NAN;
    if (kind == STUDENT) {
        for (int i = 0; i < n; i++) {
            const double x = u[SLOT(i) * WIDTH];
            lp -= 0.5 * (shape + 1) * log1p(x * x / shape);
            u[SLOT(i) * WIDTH] = -(shape + 1) * x / (shape + x * x);
        }
        return lp;
    } else if (kind == CORRELATED) {
        slope = -1 / (1 - shape);
        offset = -slope * shape * sum / (1 + (n - 1) * shape);
        lp = 0.5 * (slope * squares + offset * sum);
    } else if (kind == FUNNEL) {
        slope = -exp(-first);
        lp = 0.5 * slope * (squares - first * first);
        first_gradient = -lp - 0.5 * (n - 1) - first / (shape * shape);
        lp -= 0.5 * (n - 1) * first + 0.5 * first * first / (shape * shape);
    } else if (kind == TWO_MODES || kind == TWO_WIDTHS) {
        const double width = kind == TWO_WIDTHS ? shape : 1, precision = 1 / (width * width);
        const double left = -0.5 * (squares + 12 * first + 36);
        const double right = (kind == TWO_MODES ? shape : -n * log(width)) -
                             0.5 * precision * (squares - 12 * first + 36);
        // A wall of zero weight between the modes, so that even a negligible one traps chains.
        lp = first < 0 ? left : right;
        slope = first < 0 ? -1 : -precision;
        first_gradient = slope * (first < 0 ? first + 6 : first - 6);
    } else if (kind == FLAT) {
        slope = 0;
    } else {
        lp = kind == HALF_SPACE && first < 0 ? NAN : -0.5 * squares;
        if (kind == WALLED)
            *rejection = u[SLOT(1) * WIDTH] < -1.9 ? 1 : first < shape ? 2 : 0;
    }
    for (int i = 0; i < n; i++)
        u[SLOT(i) * WIDTH] = slope * u[SLOT(i) * WIDTH] + offset;
    if (first_gradient == first_gradient)
        u[0] = first_gradient;
    return *rejection ? -INFINITY : lp;
}

// The team's first member does all the work.
DEVICE real model_gradient(const ModelContext *model, const real *position, real *gradient,
                           real *rejection) {
    const int kind = model->data.ints[0], n = model->data.ints[1];
    const double *mean = model->data.reals + 1, *scale = mean + n;
    real lp = splat(0), cause = splat(0);
    if (team_rank() == 0) {
        for (int i = 0; i < n; i++)
            gradient[SLOT(i)] = (position[SLOT(i)] - mean[i]) / scale[i];
        FOR_LANES (l)
            lane_of(lp, l) = standard_density(kind, n, model->data.reals[0],
                                              (double *)gradient + l, (double *)&cause + l);
        for (int i = 0; i < n; i++)
            gradient[SLOT(i)] /= scale[i];
    }
    *rejection = team_sum(cause);
    return team_sum(lp);
})";

const char *const CAUSES[] = {"the rare wall", "the common wall"};

// Puts each chain's draws together as they come.
struct Collector {
    const Run *run;
    int64_t dimension;
    std::vector<double> positions; // [chain][draw][dimension]

    static kc_status take(void *context, const double *from, int count, double, kc_error *failure) {
        auto *self = static_cast<Collector *>(context);
        const kc_fit *fit = self->run->fit;
        const int64_t length = count * self->dimension;
        for (int64_t c = 0; c < fit->run.chains; c++)
            TRY(device_download(fit->device,
                                self->positions.data() +
                                    (c * self->run->goal + fit->run.draws) * self->dimension,
                                from + c * length, length * sizeof(double), failure));
        return KC_OK;
    }
};

} // namespace

TargetDensity::TargetDensity(const Target &target)
    : reals_{target.shape}, ints_{target.kind, target.dimension} {
    for (int i = 0; i < target.dimension; i++)
        reals_.push_back(target.means.empty() ? 0 : target.means[i]);
    for (int i = 0; i < target.dimension; i++)
        reals_.push_back(target.scales.empty() ? 1 : target.scales[i]);
    const ModelCode code = {
        SOURCE, reals_.data(), ints_.data(), int64_t(reals_.size()), 2, 0, 0, "", 2, CAUSES};
    density_ = {target.dimension, code, code, 20.0 * target.dimension, 0};
}

std::vector<double> Draws::coordinate(int i) const {
    std::vector<double> values(length());
    for (size_t n = 0; n < length(); n++)
        values[n] = positions[n * (positions.size() / length()) + i];
    return values;
}

std::vector<double> Draws::statistic(int which) const {
    const double *first = statistics.data() + which * length();
    return {first, first + length()};
}

kc_sample_options test_options(int chains, int warmup, int draws) {
    kc_sample_options options = kc_sample_defaults();
    options.chains = {chains, warmup, draws, 1, 20240229, tested_device(), {}};
    return options;
}

kc_status sample(const Target &target, const kc_sample_options &asked, Draws *draws) {
    const TargetDensity density(target);
    kc_sample_options options = asked;
    TestDevice device(options.chains.device);
    kc_run plan;
    Run *run = nullptr;
    TRY(run_open(device.arena(), "test", &options.chains, &run, &error));
    TRY(nuts_plan(density, device_traits(device), &options, &plan, &error));
    TRY(run_plan(run, device, &plan, &error));
    nuts_add_statistics(run);
    TRY(run_allocate(run, &error));
    Nuts *nuts = nullptr;
    TRY(nuts_open(device.arena(), density, &options, &plan, run, &nuts, &error));
    TRY(nuts_warm_up(nuts, &error));
    Collector collector = {run, target.dimension};
    collector.positions.resize(size_t(plan.chains) * plan.draws * target.dimension);
    TRY(nuts_draw(nuts, {Collector::take, &collector}, &error));
    nuts_warn(nuts);
    const kc_fit *fit = run->fit;
    const auto warnings = reinterpret_cast<char **>(fit->warnings->pdata);
    *draws = {fit->run,
              collector.positions,
              device.download(fit->values, fit->columns * fit_length(fit)),
              {warnings, warnings + fit->warnings->len}};
    return KC_OK;
}

double mean(const std::vector<double> &values) {
    double sum = 0; // Of differences, since a mean may be far larger than the spread.
    for (double value : values)
        sum += value - values[0];
    return values[0] + sum / double(values.size());
}

double sd(const std::vector<double> &values) {
    const double center = mean(values);
    double sum = 0;
    for (double value : values)
        sum += (value - center) * (value - center);
    return std::sqrt(sum / double(values.size()));
}
