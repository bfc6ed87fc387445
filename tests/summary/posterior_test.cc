// The statistics of a summary, against R's `posterior` and closed forms.
#include <json-c/json.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "tests/summary/draws.h"

namespace {

const double inf = INFINITY;

double reshape(const std::string &form, double x, int chain) {
    using Form = double (*)(double, double);
    static const std::map<std::string, Form> forms = {
        {"plain", [](double x, double) { return x; }},
        {"apart", [](double x, double chain) { return x + 4 * std::fmod(chain, 2); }},
        {"wider", [](double x, double chain) { return x * chain; }},
        {"frozen", [](double, double chain) { return chain; }},
        {"cubed", [](double x, double) { return x * x * x; }},
        {"reciprocal", [](double x, double) { return 1 / (x + 0x1p-21); }},
        {"ties", [](double x, double) { return std::floor(16 * x); }},
        {"counts", [](double x, double) { return std::floor(std::fabs(2 * x)); }},
        {"binary", [](double x, double) { return double(x > 0); }},
        {"rare", [](double x, double) { return double(x > 1.25); }},
        {"far", [](double x, double) { return x + 1e9; }},
        {"infinite", [](double x, double) { return x > 1.25 || x < -1.5 ? x * inf : x; }},
        {"mostly_infinite", [](double x, double) { return x > -0.5 ? inf : x; }},
        {"nan", [](double x, double) { return x > 1.25 ? NAN : x; }},
    };
    return forms.at(form)(x, chain + 1);
}

// The draws of fixtures/record.R, bit for bit: autoregressive, with correlation memory / 1024.
std::vector<double> recorded_draws(int chains, int draws, int memory, const std::string &form) {
    std::minstd_rand random(chains + 7 * draws);
    const auto noise = [&] { return double(random() % (1 << 20)) - (1 << 19); };
    std::vector<double> values;
    for (int chain = 0; chain < chains; chain++) {
        double level = noise();
        for (int draw = 0; draw < draws; draw++) {
            level = std::floor(level * memory / 1024) + noise();
            values.push_back(reshape(form, level / (1 << 19), chain));
        }
    }
    return values;
}

const kc_summary_options five_quantiles = {5, {0, 0.05, 0.333, 0.95, 1}, {}};

std::vector<double> statistics(const kc_summary_row &row) {
    const double *q = row.quantiles;
    return {row.mean,
            row.median,
            row.sd,
            row.mad,
            q[0],
            q[1],
            q[2],
            q[3],
            q[4],
            row.rhat,
            row.nested_rhat,
            row.ess_bulk,
            row.ess_tail,
            row.ess_chain_means,
            row.mcse_mean,
            row.mcse_sd};
}

// NaN must stand exactly where it is expected.
void expect_statistics(const kc_summary_row &row, const std::vector<double> &expected) {
    const std::vector<double> actual = statistics(row);
    ASSERT_EQ(actual.size(), expected.size());
    for (size_t i = 0; i < actual.size(); i++)
        if (std::isnan(expected[i]))
            EXPECT_TRUE(std::isnan(actual[i])) << "statistic " << i << " is " << actual[i];
        else
            EXPECT_TRUE(close_to(actual[i], expected[i], 1e-8)) << "statistic " << i;
}

TEST(Summary, EqualsPosteriorOnRecordedDraws) {
    json_object *cases =
        json_object_from_file(source_path("tests/summary/fixtures/posterior.json").c_str());
    ASSERT_NE(cases, nullptr);
    for (size_t i = 0; i < json_object_array_length(cases); i++) {
        const auto field = [&](const char *key) {
            return json_object_object_get(json_object_array_get_idx(cases, i), key);
        };
        const int chains = json_object_get_int(field("chains"));
        const int length = json_object_get_int(field("draws"));
        const std::string form = json_object_get_string(field("form"));
        SCOPED_TRACE(form + " " + std::to_string(chains) + " x " + std::to_string(length));
        std::vector<double> expected;
        for (size_t k = 0; k < json_object_array_length(field("values")); k++)
            expected.push_back(g_ascii_strtod(
                json_object_get_string(json_object_array_get_idx(field("values"), k)), nullptr));

        Draws draws(chains, length, json_object_get_int(field("superchain_size")));
        draws.add("x", recorded_draws(chains, length, json_object_get_int(field("memory")), form));
        expect_statistics(summarise(draws, &five_quantiles)->rows[0], expected);
    }
    json_object_put(cases);
}

TEST(Summary, LabelsConstants) {
    for (const double value : {0.0, 0.1, -1e9, inf})
        for (const int length : {1, 2, 3, 50}) {
            const Summary summary = summarise(
                Draws(3, length).add("x", std::vector<double>(3 * length, value)), &five_quantiles);
            EXPECT_TRUE(summary->rows[0].is_constant);
            expect_statistics(summary->rows[0], {value, value, 0, 0, value, value, value, value,
                                                 value, NAN, NAN, NAN, NAN, NAN, NAN, NAN});
        }
}

TEST(Summary, DescribesChainsTooShortToSplit) {
    const Summary summary = summarise(Draws(2, 3).add("x", {1, 2, 6, 3, 4, 5}), &five_quantiles);
    expect_statistics(summary->rows[0],
                      {3.5, 3.5, std::sqrt(3.5), 1.4826 * 1.5, 1, 1.25, 2.665, 5.75, 6, NAN,
                       std::sqrt(1 + 0.5 / 4), NAN, NAN, 14, NAN, NAN});
}

TEST(Summary, DoesNotDependOnTheScale) {
    std::vector<double> values = recorded_draws(4, 50, 512, "plain");
    Draws draws(4, 50);
    draws.add("x", values);
    for (double &value : values)
        value *= 0x1p-100;
    const Summary summary = summarise(draws.add("tiny", values));
    EXPECT_FALSE(summary->rows[1].is_constant);
    EXPECT_EQ(summary->rows[1].ess_tail, summary->rows[0].ess_tail);
    EXPECT_EQ(summary->rows[1].mcse_sd, summary->rows[0].mcse_sd * 0x1p-100);
}

// Many kinds of column, with a sampler's statistics among them.
Draws assorted_draws(int chains, int length) {
    Draws draws(chains, length, 2);
    draws.add("diverging", recorded_draws(chains, length, 0, "rare"), KC_STATISTIC);
    draws.add("acceptance_rate", recorded_draws(chains, length, 1, "rare"), KC_STATISTIC);
    int memory = 0;
    for (const char *form : {"plain", "ties", "nan", "apart", "infinite", "counts", "log_lik"})
        draws.add(form,
                  recorded_draws(chains, length, memory += 145, *form == 'l' ? "plain" : form));
    return draws.add("energy", recorded_draws(chains, length, 600, "far"), KC_STATISTIC);
}

void expect_same_summary(const Draws &draws, Device *a, Device *b) {
    const Summary actual = summarise(draws.fit(a), &five_quantiles);
    const Summary expected = summarise(draws.fit(b), &five_quantiles);
    for (int64_t row = 0; row < expected->row_count; row++)
        expect_statistics(actual->rows[row], statistics(expected->rows[row]));
    EXPECT_EQ(actual->divergences, expected->divergences);
    EXPECT_TRUE(close_to(actual->ebfmi, expected->ebfmi, 1e-8));
    EXPECT_TRUE(close_to(actual->predictives[0].joint, expected->predictives[0].joint, 1e-8));
    EXPECT_STREQ(actual->verdict, expected->verdict);
    ASSERT_EQ(actual->warning_count, expected->warning_count);
    for (int i = 0; i < expected->warning_count; i++)
        EXPECT_STREQ(actual->warnings[i], expected->warnings[i]);
}

TEST(Summary, CudaEqualsTheCpu) {
    SKIP_ON_CPU();
    const TestDevice cpu({KC_DEVICE_CPU, 0});
    for (const auto &[chains, length] : {std::pair{4, 50}, {2, 701}, {600, 15}})
        expect_same_summary(assorted_draws(chains, length), shared_device(), cpu);
}

TEST(Summary, DoesNotDependOnThreadsOrBatches) {
    const Draws draws = assorted_draws(8, 1001);
    const TestDevice one({KC_DEVICE_CPU, 1}), three({KC_DEVICE_CPU, 3});
    expect_same_summary(draws, one, three);
    EXPECT_EQ(statistics(summarise(draws.fit(one), &five_quantiles)->rows[6]),
              statistics(summarise(draws.fit(three), &five_quantiles)->rows[6]));
}

TEST(Summary, ListsLpAndThenTheModelsVariables) {
    Draws draws(1, 2);
    draws.add("energy", {7, 8}, KC_STATISTIC).add("phi", {1, 2, 3, 4}).add("none", {});
    draws.add("lp", {-1, -2}, KC_STATISTIC).add("energy", {5, 6}, KC_GENERATED);
    Fit fit = draws.fit(shared_device());
    const char *labels[] = {"Clemente", "Robinson"};
    kc_fit_set_labels(fit.get(), labels, 2);
    fit_warn(fit.get(), "From the sampler.");
    const Summary summary = summarise(fit);
    fit.reset();

    std::vector<std::string> rows;
    for (const kc_summary_row *row = summary->rows; row < summary->rows + summary->row_count; row++)
        rows.push_back(row->name + std::string(" ") + (row->label ? row->label : "-") + " " +
                       std::to_string(int(2 * row->mean)));
    EXPECT_THAT(rows, testing::ElementsAre("lp__ - -3", "phi[1] Clemente 3", "phi[2] Robinson 7",
                                           "energy - 11"));
    EXPECT_STREQ(summary->warnings[0], "From the sampler.");
    EXPECT_EQ(summary->quantiles[1], 0.95);
}

TEST(Summary, RefusesBadQuantilesAndCanBeInterrupted) {
    const Fit fit = Draws(1, 2).add("x", {1, 2}).fit(shared_device());
    kc_summary *summary = nullptr;
    const auto run = [&](const kc_summary_options &options) {
        return kc_fit_summarise(fit.get(), &options, &summary, &error);
    };
    EXPECT_FAILS(run({1, {95}, {}}), KC_BAD_OPTION, "between 0 and 1");
    EXPECT_FAILS(run({1, {NAN}, {}}), KC_BAD_OPTION, "between 0 and 1");
    EXPECT_FAILS(run({17, {}, {}}), KC_BAD_OPTION, "up to 16");
    const auto stop = [](void *, const char *, double) { return false; };
    EXPECT_FAILS(run({0, {}, {stop, nullptr}}), KC_INTERRUPTED, "diagnostics");
    EXPECT_EQ(summary, nullptr);
}

TEST(Summary, CountsTheSamplersTroubles) {
    Draws draws(2, 3);
    draws.run.max_depth = 5;
    draws.add("diverging", {0, 1, 0, 0, 0, 1}, KC_STATISTIC);
    draws.add("tree_depth", {5, 4, 5, 1, 5, 2}, KC_STATISTIC);
    const Summary summary = summarise(draws.add("energy", {1, 2, 3, 6, 4, 5}, KC_STATISTIC));
    EXPECT_EQ(summary->divergences, 2);
    EXPECT_EQ(summary->max_depth_hits, 3);
    EXPECT_TRUE(close_to(summary->ebfmi, (1 + 1 + 4 + 1) / 4.0 / 3.5, 1e-12));
    EXPECT_TRUE(std::isnan(summarise(Draws(1, 2).add("x", {1, 2}))->ebfmi));
}

TEST(Summary, GivesPredictiveDensitiesOfLogLikelihoods) {
    std::vector<double> logs;
    for (const double density : {0.1, 0.2, 0.3, 0.0, 0.5, 0.25, 0.5, 0.75})
        logs.push_back(std::log(density) - 1000);
    Draws draws(2, 2);
    draws.add("season_log_lik", logs, KC_GENERATED).add("log_likely", logs, KC_GENERATED);
    const Summary summary = summarise(draws.add("log_lik", std::vector(4, -inf), KC_GENERATED));
    ASSERT_EQ(summary->predictive_count, 2);
    const kc_predictive &season = summary->predictives[0];
    EXPECT_STREQ(season.name, "season_log_lik");
    EXPECT_TRUE(close_to(
        {season.joint, season.pointwise_sum, season.pointwise[1]},
        {std::log(0.25 / 4) - 2000, std::log(0.15 * 0.5) - 2000, std::log(0.5) - 1000}, 1e-14));
    EXPECT_EQ(summary->predictives[1].joint, -inf);
}

void expect_sorted(const std::vector<double> &keys, int64_t rows) {
    TestDevice device;
    const int64_t length = int64_t(keys.size()) / rows;
    const RowSort sort = {rows, length, device.upload(keys), device.allocate<double>(keys.size()),
                          device.allocate<uint32_t>(keys.size())};
    device_sort(device, &sort);
    std::vector<uint32_t> order;
    std::vector<double> sorted;
    for (const double *row = keys.data(); row < keys.data() + keys.size(); row += length) {
        std::vector<uint32_t> expected(length);
        std::iota(expected.begin(), expected.end(), 0);
        std::stable_sort(expected.begin(), expected.end(),
                         [&](uint32_t a, uint32_t b) { return row[a] < row[b]; });
        for (const uint32_t position : expected) {
            order.push_back(position);
            sorted.push_back(row[position]);
        }
    }
    EXPECT_EQ(device.download(sort.order, keys.size()), order);
    EXPECT_EQ(device.download(sort.sorted, keys.size()), sorted);
}

TEST(Sort, IsStableOnValuesOfEveryScale) {
    std::mt19937 random(1);
    std::normal_distribution<double> normal;
    const double extremes[] = {-inf, -1e308, -0.0, 0.0, 5e-324, inf};
    for (const int length : {1, 7, 33, 1000, 20000}) {
        std::vector<double> keys;
        for (int row = 0; row < 5; row++)
            for (int i = 0; i < length; i++) {
                const double x = normal(random), extreme = extremes[random() % 6];
                // The last two crowd many values into what the leading bits cannot separate.
                const double kinds[] = {x, std::round(x), std::exp(100 * x),
                                        i % 3 ? 1e9 + x : extreme,
                                        i % 50 ? 1 + std::ldexp(x, -8 * (i % 7)) : extreme};
                keys.push_back(kinds[row]);
            }
        expect_sorted(keys, 5);
    }
}

} // namespace
