// Patterns hold placeholders: $r a real, $v a vector[N], $i an index from 1 to N, $c a condition,
// $x a real variable, $u a vector variable, $s a statement, and # a name new to the statement.
// In a sum over rows, @ is a term of row #.
// Every assignment is bounded, so that finite differences stay accurate.
#include "tests/compiler/random_program.h"

#include <regex>

namespace {

const char *const PREAMBLE = R"(
functions {
  real early(real x, real y) {
    if (x > y) return x * y;
    if (x > -0.5) { if (y > 0.5) return sin(y); }
    return x - y;
  }
  real first_above(vector v, real x) {
    for (n in 1:size(v)) if (v[n] > x) return v[n] * x;
    return x;
  }
  vector either(vector v, real x) {
    if (x > 0) return v * x;
    return reverse(v);
  }
}
data { int N; vector[N] y; array[N] int g; array[N] int length; matrix[N, 3] X; }
parameters { real a; real<lower=0> b; vector[3] beta; vector[N] w; }
)";

const char *const VARIABLES = R"(
  real p = a; real q = 0.5; real t = y[1];
  vector[N] u = w; vector[N] z = y; vector[3] small = beta;
  matrix[2, N] m = rep_matrix(w', 2);
)";

const std::vector<std::string> REAL_LEAVES = {
    "a", "b", "$x", "$x", "0.7", "y[$i]", "w[$i]", "$u[$i]", "$u[$i]", "small[2]", "m[1, $i]"};
const std::vector<std::string> REALS = {"($r + $r)",
                                        "($r - $r)",
                                        "($r * $r)",
                                        "($r / (2 + square($r)))",
                                        "sin($r)",
                                        "exp(sin($r))",
                                        "log(2 + sin($r))",
                                        "($c ? $r : $r)",
                                        "early($r, $r)",
                                        "first_above($v, $r)",
                                        "mean($v)",
                                        "dot_product($v, $v) / N",
                                        "log_sum_exp($v)",
                                        "sum(small)",
                                        "sum($u[1:length[$i]]) / N",
                                        "(-$r)",
                                        "square($r)"};
const std::vector<std::string> VECTOR_LEAVES = {"w", "y", "$u", "$u", "m[2]'"};
const std::vector<std::string> VECTORS = {
    "($v + $v)",         "($v .* $v)",  "($r * $v)",
    "($v - $r)",         "sin($v)",     "$v[g]",
    "(X * small)",       "(X * beta)",  "either($v, $r)",
    "rep_vector($r, N)", "reverse($v)", "(cumulative_sum($v) / N)"};
const std::vector<std::string> CONDITIONS = {"$r > 0.123", "y[$i] > 0", "$r > 0.321 && $r < 0.456",
                                             "g[$i] > 4 || $r < -0.111", "N > 3"};

const std::vector<std::string> SIMPLE_STATEMENTS = {
    "$x = sin($r);",
    "$x += 0.1 * sin($r);",
    "$x *= sin($r);",
    "$u[$i] = sin($r);",
    "$u[$i] += 0.1 * sin($r);",
    "$u = sin($v);",
    "$u += 0.1 * sin($v);",
    "$u[g] = sin($v);",
    "$u[2:N] = $u[1:N - 1];",
    "small[3] = sin($r);",
    "small = sin(X' * $v / N);",
    "m[2, $i] = sin($r);",
    "m[1] = sin($v)';",
    "target += sin($r);",
    "target += sin($r);",
    "target += -0.5 * dot_self(sin($v)) / N;",
    "y ~ normal(sin($v), 2 + b);",
    "target += -0.01 * sum(log(1e-40 * (2 + sin($v))));",
    "{ vector[N] # = sin($v); target += sum(# .* $v) / N; }",
    "{ int k# = length[$i]; vector[k#] # = head($v, k#); $x = sin(sum(#)); }",
    "{ real # = 1 + square(sin($r)); while (# > 0.3) # *= 0.5 + 0.1 * sin($r); $x = #; }",
    "{ int # = 1 + 2 * ($c); for (n# in 1:#) $x = sin($x + w[n#]); }",
    ("{ int k# = 0; for (# in 1:3) k# += w[#] > $x; vector[k#] u# = head($v, k#); $x = "
     "sin(sum(u#)); }"),
    "{ vector[N] #; #[1] = $r; for (n# in 2:N) #[n#] = sin(#[n# - 1] + $u[n#]); $u = sin(#); }",
    ("{ real #; vector[3] e#; for (n# in 1:N) { # = $u[n#]; e# = beta * #; target += sin(e#[2] * "
     "#); } }"),
    "{ array[N] int #; for (n# in 1:N) #[n#] = w[n#] > $x ? g[n#] : n#; $u = sin($v[#]); }",
    "{ vector[N] # = y; if ($c) #[$i] = 0.3; #[g[2]] = 1; target += sin(#[$i] * $r); }",
    "for (# in small) $x = sin($x + #);",
    "m[, $i] = sin(m * $v / N);",
    "{ int # = 0; while (# < length[$i]) { # += 1; $x += 0.1 * w[#]; } }"};
// Sums over rows, which have sufficient statistics or short inner loops.
const std::vector<std::string> ROW_TERMS = {
    "y[#]",
    "X[#, 2]",
    "X[#] * small",
    "w[1 + length[#]]",
    "$x",
    "b",
    "length[#]",
    "0.3",
    "exp(0.1 * length[#] * $x)",
    "sin(y[#])",
    "(length[#] > 2 ? y[#] * a : $x)",
    "(a > 0 ? y[#] : b)",
    "{y[#], X[#, 1]}[1 + (a > 0)]",
    "X[#, 1 + ($x > 0.2)]",
    "fmax(y[#], a)",
    "dot_product(w[1:5], segment(w, 1 + (length[#] > 2), 5))"};
const std::vector<std::string> ROW_SUMS = {
    "for (# in 1:N) target += sin(@ * log1p((w[1 + length[#]] * w[2 + length[#]])^2));",
    "for (# in 1:N) target += (@ + @ * @ - @) / N;",
    "for (# in 1:N) target += -square(@ - @ * @ - @) / N;",
    "for (# in 1:N) { real r# = @; if (length[#] > 3) r# += @; r# ~ normal(@, 2 + b); }",
    ("for (# in 1:N) { vector[2] e# = [@, @]'; e#[1 + ($x > 0)] += @; target += e#[1] * e#[2] / N; "
     "}"),
    ("for (# in 1:N) { if (a > 0.1 * length[#]) continue; for (k# in 1:length[#]) target += @ * "
     "w[k#] / N; }"),
    ("{ vector[7] s# = zeros_vector(7); for (# in 1:N) s#[1 + length[#]] += @ * @; $x = sin(s#[2] "
     "/ "
     "N); }"),
    "{ real s# = 0; for (# in 1:N) s# += @ * @; $x = sin(s# / N); }",
    ("for (# in 1:N) target += sin(dot_product(w[1:6], y[length[#] > 2 ? {1, 2, 3, 4, 5, #} : "
     "g[1:6]]));")};

const std::vector<std::string> BRANCHES = {"if ($c) { $s $s }", "if ($c) { $s } else { $s $s }"};
const std::vector<std::string> RANGES = {"1:N", "1:N", "2:N", "1:2", "1:3", "1:length[$i]", "$i:N"};
const std::vector<std::string> BODIES = {"$s", "$s $s", "$s $s $s", "$s if ($c) break; $s",
                                         "if ($c) continue; $s"};

} // namespace

RandomProgram::RandomProgram(unsigned seed, int statements) : engine_(seed) {
    std::string body = VARIABLES;
    for (int i = 0; i < statements; i++)
        body += "  " + (below(4) == 0 ? row_sum() : statement(below(4))) + "\n";
    body += expand("  target += $x + mean($u);\n}\n", 0);
    source = PREAMBLE + ("model {" + body);
    body =
        std::regex_replace(body, std::regex(R"((\w+) ~ normal\()"), "target += normal_lpdf($1 | ");
    body = std::regex_replace(body, std::regex("target \\+="), "total +=");
    generating = PREAMBLE + ("generated quantities { real total = 0;" + body);

    const int count = seed % 2 ? 9 : 70; // Long enough, or not, for a team to gather its sums.
    std::string y, g, length, X;
    for (int n = 0; n < count; n++) {
        const std::string comma = n > 0 ? "," : "";
        const std::vector<double> reals = point(4);
        y += comma + std::to_string(reals[0]);
        g += comma + std::to_string(1 + below(count));
        length += comma + std::to_string(below(7));
        X += comma + "[" + std::to_string(reals[1]) + "," + std::to_string(reals[2]) + "," +
             std::to_string(reals[3]) + "]";
    }
    data = "{\"N\":" + std::to_string(count) + ",\"y\":[" + y + "],\"g\":[" + g + "],\"length\":[" +
           length + "],\"X\":[" + X + "]}";
}

std::vector<double> RandomProgram::point(size_t dimension) {
    std::vector<double> values(dimension);
    for (double &value : values)
        value = double(engine_()) / 0x1p31 - 1;
    return values;
}

std::string RandomProgram::of_kind(char kind, int depth) {
    const bool is_leaf = depth <= 0 || below(3) == 0;
    switch (kind) {
    case 'r': return expand(pick(is_leaf ? REAL_LEAVES : REALS), depth - 1);
    case 'v': return expand(pick(is_leaf ? VECTOR_LEAVES : VECTORS), depth - 1);
    case 'c': return expand(pick(CONDITIONS), depth - 1);
    case 'x': return pick({"p", "q", "t"});
    case 'u': return pick({"u", "z"});
    case 's': return statement(depth);
    default:
        const std::string plain =
            counters_.empty() || below(5) == 0 ? pick({"1", "4", "N"}) : pick(counters_);
        return pick({plain, plain, plain, plain, "g[" + plain + "]", "g[" + plain + "]",
                     depth > 0 ? "(w[" + plain + "] > 0 ? 2 : N)" : plain});
    }
}

std::string RandomProgram::expand(const std::string &pattern, int depth) {
    const std::string name = "v" + std::to_string(names_++);
    std::string text;
    for (size_t i = 0; i < pattern.size(); i++) {
        if (pattern[i] == '$')
            text += of_kind(pattern[++i], depth);
        else
            text += pattern[i] == '#' ? name : pattern.substr(i, 1);
    }
    return text;
}

std::string RandomProgram::statement(int depth) {
    if (depth <= 0 || below(4) == 0)
        return expand(pick(SIMPLE_STATEMENTS), counters_.size() > 1 ? 0 : 2);
    if (below(3) == 0 || counters_.size() > 1)
        return expand(pick(BRANCHES), depth - 1);
    const std::string range = expand(pick(RANGES), 0), counter = "i" + std::to_string(names_++);
    counters_.push_back(counter);
    const std::string body = expand(pick(BODIES), depth - 1);
    counters_.pop_back();
    return "for (" + counter + " in " + range + ") { " + body + " }";
}

std::string RandomProgram::row_sum() {
    std::string pattern;
    for (const char c : pick(ROW_SUMS))
        pattern += c == '@' ? pick(ROW_TERMS) : std::string(1, c);
    return expand(pattern, 0);
}
