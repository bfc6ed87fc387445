// Seeded random Stan programs that mix every kind of statement, for testing the passes together.
#ifndef KILOCHAIN_TESTS_COMPILER_RANDOM_PROGRAM_H
#define KILOCHAIN_TESTS_COMPILER_RANDOM_PROGRAM_H

#include <random>
#include <string>
#include <vector>

class RandomProgram {
  public:
    RandomProgram(unsigned seed, int statements);

    std::string source, data;
    std::string generating; // The same statements as generated quantities, and no model.
    std::vector<double> point(size_t dimension);

  private:
    int below(size_t count) { return int(engine_() % count); }
    std::string pick(const std::vector<std::string> &choices) {
        return choices[below(choices.size())];
    }

    // Replaces each placeholder of the pattern with something random of its kind.
    std::string expand(const std::string &pattern, int depth);
    std::string of_kind(char kind, int depth);
    std::string statement(int depth);
    std::string row_sum();

    std::mt19937 engine_;
    std::vector<std::string> counters_; // Of the enclosing loops; each is from 1 to N.
    int names_ = 0;
};

#endif
