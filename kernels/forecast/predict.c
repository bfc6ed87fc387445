#include "kernels/forecast/predict.h"
#include "kernels/forecast/float_math.h"
#include "kernels/forecast/window.h"
#include "kernels/math/student.h"
#include "kernels/random/variates.h"

#define GREATEST_COUNT 1e15
enum { SUMMED_COUNTS = 32 };

KERNEL(forecast_tabulate, TabulateArgs) {
    QuantileTable *table = args->tables + block;
    const double normal = normal_quantile(table->level);
    FOR_BLOCK (node, FREEDOM_NODES + 1) {
        const double quantile = student_t_quantile(table->level, 2.0 * FREEDOM_NODES / node);
        table->log_ratios[node] = normal == 0 ? 0 : log(quantile / normal);
    }
    if (thread_rank() == 0)
        table->normal = normal;
}

// Lagrange's cubic through the four nearest nodes.
DEVICE double standard_quantile(const QuantileTable *table, double inverse_freedom) {
    const double place = inverse_freedom * 2 * FREEDOM_NODES;
    const int64_t second = max_index(1, min_index((int64_t)place, FREEDOM_NODES - 2));
    const double *y = table->log_ratios + second - 1, t = place - second;
    return table->normal * exp(t * (t - 1) * ((t + 1) * y[3] - (t - 2) * y[0]) / 6 +
                               (t + 1) * (t - 2) * ((t - 1) * y[1] - t * y[2]) / 2);
}

// The chance of at most `count`.
DEVICE double count_cdf(Distribution d, double count) {
    if (count < 0)
        return 0;
    const double odds = (double)d.location * d.scale;
    return exp(log_incomplete_beta(dual(1.0 / d.scale, 0), dual(count + 1, 0), 1 / (1 + odds),
                                   odds / (1 + odds))
                   .value);
}

// The least count whose cdf reaches the level: by summing the chances of the first few, or else by
// widening from the mean and then bisecting.
DEVICE double count_quantile(Distribution d, double level) {
    const double odds = (double)d.location * d.scale, size = 1.0 / d.scale;
    double chance = exp(-size * log1p(odds)), sum = 0;
    for (int count = 0; count < SUMMED_COUNTS; count++) {
        sum += chance;
        if (sum >= level)
            return count;
        chance *= (count + size) * odds / ((count + 1) * (1 + odds));
    }
    double below = SUMMED_COUNTS - 1, reached = fmax(floor((double)d.location), below + 1);
    while (reached < GREATEST_COUNT && count_cdf(d, reached) < level) {
        below = reached;
        reached = 2 * reached + 1;
    }
    while (reached - below > 1 && reached < GREATEST_COUNT) {
        const double middle = floor(0.5 * (below + reached));
        if (count_cdf(d, middle) < level)
            below = middle;
        else
            reached = middle;
    }
    return reached;
}

// E max(T - z, 0) for a standard t or normal T, and z >= 0.
DEVICE double expected_excess(double z, double inverse_freedom) {
    if (inverse_freedom == 0)
        return exp(-0.5 * z * z - LOG_ROOT_TWO_PI) - 0.5 * z * erfc(z * sqrt(0.5));
    const double freedom = 1 / inverse_freedom, total = freedom + z * z;
    const double log_density = half_step_log_gamma((float)(freedom / 2)).value - LOG_ROOT_TWO_PI -
                               0.5 * (freedom + 1) * log1p(z * z / freedom);
    const Dual log_tails =
        log_incomplete_beta(dual(freedom / 2, 0), dual(0.5, 0), freedom / total, z * z / total);
    return total / (freedom - 1) * exp(log_density) - 0.5 * z * exp(log_tails.value);
}

DEVICE double continuous_mean(Distribution d) {
    const double mode = fmaxf(d.location, d.floor);
    if (d.floor < 0 || d.scale == 0)
        return mode;
    return mode + d.scale * expected_excess(fabs((double)d.location / d.scale), d.inverse_freedom);
}

DEVICE float from_standard(Distribution d, double standard) {
    return fmaxf((float)(d.location + d.scale * standard), d.floor);
}

KERNEL(forecast_quantiles, PredictArgs) {
    const bool is_counts = args->family == FAMILY_NEGATIVE_BINOMIAL;
    FOR_BLOCK (h, args->horizon) {
        const int64_t step = block * args->horizon + h;
        const Distribution d = args->distributions[step];
        args->means[step] = is_counts ? d.location : (float)continuous_mean(d);
        for (int l = 0; l < args->levels; l++)
            args->quantiles[step * args->levels + l] =
                is_counts
                    ? (float)count_quantile(d, args->tables[l].level)
                    : from_standard(d, standard_quantile(args->tables + l, d.inverse_freedom));
    }
}

// A draw from the distribution, given one from the standard normal. Both lie on the same side of
// their medians.
DEVICE float from_score(Random *random, Family family, Distribution d, double score) {
    if (family == FAMILY_NEGATIVE_BINOMIAL)
        return (float)count_quantile(d, 0.5 * erfc(-score * sqrt(0.5)));
    if (family == FAMILY_NORMAL)
        return from_standard(d, score);
    const double half_freedom = 0.5 / d.inverse_freedom;
    return from_standard(d, score * sqrt(half_freedom / random_gamma(random, half_freedom)));
}

KERNEL(forecast_paths, PredictArgs) {
    const uint64_t stream = args->streams[block];
    const double shared = args->dependence.shared, persistence = args->dependence.persistence;
    FOR_BLOCK (path, args->path_count) {
        Random random = random_stream(args->seed ^ (stream >> 32 << 32), RANDOM_GENERATED,
                                      (uint32_t)stream, (uint32_t)path);
        const double lasting = sqrt(shared) * random_normal(&random);
        double passing = random_normal(&random);
        for (int64_t step = block * args->horizon; step < (block + 1) * args->horizon; step++) {
            const double score = lasting + sqrt(1 - shared) * passing;
            args->paths[step * args->path_count + path] =
                from_score(&random, args->family, args->distributions[step], score);
            passing =
                persistence * passing + sqrt(1 - SQUARE(persistence)) * random_normal(&random);
        }
    }
}

// A count takes up a range of levels, so it may be covered in part (Czado, Gneiting and Held,
// "Predictive model assessment for count data", 2009).
DEVICE double covered_share(const PredictArgs *args, Distribution d, double target) {
    if (args->family != FAMILY_NEGATIVE_BINOMIAL) {
        const double z = (target - d.location) / d.scale;
        return standard_quantile(args->tables, d.inverse_freedom) <= z &&
               z <= standard_quantile(args->tables + 1, d.inverse_freedom);
    }
    const double from = count_cdf(d, target - 1), to = count_cdf(d, target);
    const double inside = fmin(to, args->tables[1].level) - fmax(from, args->tables[0].level);
    return inside > 0 ? inside / (to - from) : 0;
}

// All threads call it, each with its own part.
DEVICE void store_total(Total *total, double sum, double count) {
    sum = block_sum(sum);
    count = block_sum(count);
    if (thread_rank() == 0) {
        total->sum = sum;
        total->count = count;
    }
}

KERNEL(forecast_count_covered, PredictArgs) {
    double covered = 0, count = 0;
    FOR_BLOCK (h, args->horizon) {
        const float target = window_target(args->values, args->windows[block], h);
        Distribution d = args->distributions[block * args->horizon + h];
        d.scale *= args->spread;
        if (!isnan(target) && d.scale > 0) {
            covered += covered_share(args, d, target);
            count++;
        }
    }
    store_total(args->totals + block, covered, count);
}

// 1 where a target lies above its median, -1 below, and between them for a count that spans it.
// NaN where there is no telling.
DEVICE double side_of_median(const PredictArgs *args, int64_t window, int64_t h) {
    const float target = window_target(args->values, args->windows[window], h);
    const Distribution d = args->distributions[window * args->horizon + h];
    if (isnan(target) || d.scale == 0 || d.location < d.floor)
        return NAN;
    if (args->family != FAMILY_NEGATIVE_BINOMIAL)
        return (target > d.location) - (target < d.location);
    const double from = count_cdf(d, target - 1), to = count_cdf(d, target);
    return from >= 0.5 ? 1 : to <= 0.5 ? -1 : (from + to - 1) / (to - from);
}

KERNEL(forecast_compare_sides, PredictArgs) {
    double sum = 0, count = 0;
    FOR_BLOCK (h, args->horizon - args->lag) {
        const double product =
            side_of_median(args, block, h) * side_of_median(args, block, h + args->lag);
        sum += isnan(product) ? 0 : product;
        count += !isnan(product);
    }
    store_total(args->totals + block, sum, count);
}

// The value at a position of the history, else the last before it, else the first after, else 0.
DEVICE float carried_value(const float *values, Window window, int64_t position) {
    int64_t found = last_observed(values, window, position + 1);
    if (found >= window.first)
        return values[found];
    for (found = position; found < window.origin; found++)
        if (!isnan(values[found]))
            return values[found];
    return 0;
}

KERNEL(forecast_seasonal_naive, PredictArgs) {
    const Window window = args->windows[block];
    const int64_t length = window.origin - window.first;
    const bool is_short = length < args->season;
    double mean = 0;
    FOR_BLOCK (t, is_short ? length : 0)
        mean += (double)carried_value(args->values, window, window.first + t) / length;
    mean = block_sum(mean);
    FOR_BLOCK (h, args->horizon) {
        const int64_t position = window.origin - args->season + h % args->season;
        const Distribution point = {is_short ? (float)mean
                                             : carried_value(args->values, window, position),
                                    0, 0, -(float)INFINITY};
        args->distributions[block * args->horizon + h] = point;
    }
}
