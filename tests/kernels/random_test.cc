// Philox against published and recorded streams, and each variate against its distribution.
#include <algorithm>

#include "tests/kernels/formulas.h"

namespace {

// Element i of a formula's result belongs to chain i.
const char *const PREAMBLE = R"(
#include "kernels/random/lanes.h"
#include "kernels/random/variates.h"
#define SEED 0x0123456789abcdefULL
#define EACH_CHAIN(...)                                                     \
    FOR_LANES (l) {                                                         \
        Random r = random_stream(SEED, RANDOM_DATA, first + l, 1000);       \
        const double a = lane_of(x, l), b = lane_of(y, l);                  \
        lane_of(x, l) = __VA_ARGS__;                                        \
    }                                                                       \
    return x
#define ALL_CHAINS LaneRandom r = lane_random_stream(SEED, RANDOM_DATA, first, 1000)

DEVICE double word_of_block(int index, uint32_t fill) {
    const PhiloxBlock counter = {{fill, fill, fill, fill}};
    return philox((uint64_t)fill << 32 | fill, counter).word[index];
}

DEVICE double word_of_stream(Random *random, int index) {
    for (int i = 0; i < index / 2; i++)
        random_bits(random);
    return (uint32_t)(random_bits(random) >> 32 * (index % 2));
}

// Element `index` of 37 normals that `members` fill in turn; elements 37 to 39 must stay zero.
DEVICE double bulk_normal(Random random, int index, int members) {
    double normals[2 * 40] = {0};
    for (int member = 0; member < members; member++)
        fill_share_of_normals(random, normals, 2, 37, member, members);
    return normals[2 * index];
}

DEVICE double word_at(Random random, uint32_t position, int index) {
    random.counter.word[0] = position;
    return philox(random.seed, random.counter).word[index];
}
)";

const Bodies BODIES = {
    {"word_of_block", "EACH_CHAIN(word_of_block(a, b))"},
    {"word_of_stream", "EACH_CHAIN(word_of_stream(&r, a))"},
    {"word_of_normals", "EACH_CHAIN(word_at(r, NORMALS_POSITION + (int)a / 4, b))"},
    {"bulk", "EACH_CHAIN(bulk_normal(r, a, b))"},
    {"uniform", "EACH_CHAIN(random_uniform(&r))"},
    {"normal", "EACH_CHAIN(random_normal(&r))"},
    {"exponential", "EACH_CHAIN(random_exponential(&r))"},
    {"gamma", "EACH_CHAIN(random_gamma(&r, a))"},
    {"log_gamma", "EACH_CHAIN(random_log_gamma(&r, a))"},
    {"von_mises", "EACH_CHAIN(random_von_mises(&r, a))"},
    {"poisson", "EACH_CHAIN(random_poisson(&r, a))"},
    {"binomial", "EACH_CHAIN(random_binomial(&r, a, b))"},
    {"lane_uniform", "ALL_CHAINS; return lane_random_uniform(&r)"},
    {"lane_normal", "ALL_CHAINS; return lane_random_normal(&r)"},
    {"lane_gamma", "ALL_CHAINS; return lane_random_gamma(&r, x)"},
    {"lane_log_gamma", "ALL_CHAINS; return lane_random_log_gamma(&r, x)"},
    // These sums are standard normal only if their terms are independent.
    {"sum_of_lanes", "ALL_CHAINS; x = lane_inv_phi(lane_random_uniform(&r));"
                     "for (int i = 0; i < 6; i++) x += lane_random_normal(&r);"
                     "for (int i = 0; i < 2; i++) x += lane_inv_phi(lane_random_uniform(&r));"
                     "return x / 3"},
    {"sum_of_bulk", "EACH_CHAIN((bulk_normal(r, 0, 1) + bulk_normal(r, 1, 1) + "
                    "bulk_normal(r, 36, 1) + random_normal(&r)) / 2)"},
    {"after_lane_gamma", "ALL_CHAINS; lane_random_gamma(&r, x); return lane_random_normal(&r)"},
};

// The formulas that draw from the distribution of this name in variates.txt.
std::vector<std::string> samplers_of(const std::string &name) {
    std::vector<std::string> samplers = {name};
    if (BODIES.count("lane_" + name))
        samplers.push_back("lane_" + name);
    if (name == "normal")
        samplers.insert(samplers.end(), {"sum_of_lanes", "sum_of_bulk"});
    return samplers;
}

TEST(Philox, GivesTheKnownAnswersOfRandom123) {
    Formulas evaluate(PREAMBLE, BODIES);
    EXPECT_EQ(evaluate("word_of_block", {0, 1, 2, 3}, {0}),
              (Values{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
    EXPECT_EQ(evaluate("word_of_block", {0, 1, 2, 3}, {0xffffffff}),
              (Values{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
}

TEST(Philox, EqualsTheStreamOfCurand) {
    // [chain][word], from fixtures/record_curand.cu.
    const double recorded[3][8] = {
        {0x760af2a1, 0xb38af80f, 0x7891d3dc, 0x76796d27, 0x9eca7850, 0xf49e886a, 0xd55a28a4,
         0x8832c4bd},
        {0x8e1e7a0e, 0x45db02a8, 0xbb591bf8, 0x356406f0, 0xe8b1f3fb, 0xed8c5ea3, 0xebe57f28,
         0xc34e1758},
        {0x6be5ec84, 0x567eb7c0, 0x4877407c, 0xf05664b7, 0xded64358, 0xf2ad6a04, 0x9ad819a2,
         0xf7b1f965},
    };
    Formulas evaluate(PREAMBLE, BODIES);
    for (int word = 0; word < 8; word++)
        EXPECT_EQ(evaluate("word_of_stream", Values(3, word)),
                  (Values{recorded[0][word], recorded[1][word], recorded[2][word]}));
}

TEST(BulkNormals, AreTheBoxMullerTransformOfTheStreamHoweverTheWorkIsSplit) {
    Values index, radius_word, direction_word;
    for (int i = 0; i < 400; i++) {
        index.push_back(i % 40);
        radius_word.push_back(i & 2);
        direction_word.push_back((i & 2) + 1);
    }
    on_each_instruction_set([&] {
        Formulas evaluate(PREAMBLE, BODIES);
        const Values radii = evaluate("word_of_normals", index, radius_word);
        const Values directions = evaluate("word_of_normals", index, direction_word);
        Values expected;
        for (size_t i = 0; i < index.size(); i++) {
            const auto word = uint32_t(directions[i]);
            const double radius = std::sqrt(-2 * std::log((radii[i] + 0.5) * 0x1p-32));
            const double angle = G_PI_2 * ((word % (1U << 30) + 0.5) * 0x1p-30 - 0.5);
            const double side = (word >> 30 ^ i) & 1 ? std::sin(angle) : std::cos(angle);
            expected.push_back(index[i] < 37 ? (word >> 31 ? -radius : radius) * side : 0);
        }
        for (double members : {1, 3, 32})
            EXPECT_TRUE(close_to(evaluate("bulk", index, {members}), expected, 2e-15));
    });
}

TEST(Variates, FollowTheirDistributions) {
    SKIP_ON_STAND_IN();
    const int draws = 200000;
    for (const auto &[name, n] : read_records("variates.txt"))
        for (const std::string &sampler : samplers_of(name)) {
            const Values x = Formulas(PREAMBLE, BODIES)(sampler, Values(draws, n[0]), {n[1]});
            SCOPED_TRACE(testing::Message() << sampler << " of " << n[0] << ", " << n[1]);
            EXPECT_TRUE(std::all_of(x.begin(), x.end(), [](double v) { return std::isfinite(v); }));
            for (size_t i = 2; i < n.size(); i += 2) {
                const double point = n[i], p = n[i + 1];
                const auto below =
                    std::count_if(x.begin(), x.end(), [&](double v) { return v <= point; });
                // Among about 450 counts, one would stray this far once in 300 seeds.
                EXPECT_NEAR(below, draws * p, 4.5 * std::sqrt(draws * p * (1 - p)) + 1) << point;
            }
        }
}

TEST(Variates, AreTheSameOnEveryDeviceAndWidth) {
    Formulas cpu(PREAMBLE, BODIES, {KC_DEVICE_CPU, 1});
    const std::vector<Record> records = read_records("variates.txt");
    on_each_instruction_set([&] {
        Formulas evaluate(PREAMBLE, BODIES);
        for (const auto &[name, n] : records)
            for (const std::string &sampler : samplers_of(name)) {
                const Values a(67, n[0]);
                EXPECT_TRUE(close_to(evaluate(sampler, a, {n[1]}), cpu(sampler, a, {n[1]}), 1e-11))
                    << sampler << " of " << n[0] << ", " << n[1];
            }
    });
}

TEST(Variates, ALaneDoesNotDependOnItsNeighbours) {
    Formulas evaluate(PREAMBLE, BODIES);
    const Values alike(999, 1.2), others = {0.01, 1e6, NAN};
    Values mixed = alike;
    for (size_t i = 1; i < mixed.size(); i += 2)
        mixed[i] = others[i % 3];
    for (const char *name : {"lane_gamma", "lane_log_gamma", "after_lane_gamma"}) {
        const Values before = evaluate(name, alike), after = evaluate(name, mixed);
        for (size_t i = 0; i < mixed.size(); i += 2)
            ASSERT_EQ(before[i], after[i]) << name;
    }
}

TEST(Variates, ReturnFromParametersOutOfRange) {
    Formulas evaluate(PREAMBLE, BODIES);
    for (const char *name : {"gamma", "log_gamma", "lane_gamma", "lane_log_gamma", "von_mises",
                             "poisson", "binomial"}) {
        EXPECT_THAT(evaluate(name, {NAN, -1, -HUGE_VAL}, {0.5}), testing::Each(testing::IsNan()))
            << name;
        EXPECT_THAT(evaluate(name, {1e-300, 1e40, 1e299, 1.7e308}, {0.5}),
                    testing::Each(testing::Not(testing::IsNan())))
            << name;
    }
    EXPECT_THAT(evaluate("binomial", {9, 9, HUGE_VAL}, {NAN, 1.5, 0.5}),
                testing::Each(testing::IsNan()));
    EXPECT_EQ(evaluate("binomial", {9, 9, 0}, {0, 1, 0.5}), (Values{0, 9, 0}));
    EXPECT_EQ(evaluate("poisson", {0, HUGE_VAL}), (Values{0, HUGE_VAL}));
    EXPECT_EQ(evaluate("von_mises", {HUGE_VAL}), Values{0});
    for (const char *name : {"gamma", "lane_gamma"})
        EXPECT_EQ(evaluate(name, {HUGE_VAL}), Values{HUGE_VAL});
}

} // namespace
