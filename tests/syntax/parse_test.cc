// The trees that the parser builds, and its messages.
#include <functional>

#include "tests/support/support.h"

extern "C" {
#include "host/stan/model.h"
#include "host/stan/syntax/parse.h"
#include "host/stan/syntax/text.h"
}

namespace {

using std::string;

// Trees print as S-expressions, with _ for an absent part.
string show(const Expr *expr);
string show(const Stmt *stmt);

template <typename List> string show_each(const List &list) {
    string text;
    for (int i = 0; i < list.count; i++)
        text += " " + show(list.items[i]);
    return text;
}

string show(const Expr *expr) {
    if (!expr)
        return "_";
    const string number = testing::PrintToString(expr->number), args = show_each(expr->args);
    switch (expr->kind) {
    case EXPR_INT: return std::to_string(int64_t(expr->number));
    case EXPR_REAL: return number + "r";
    case EXPR_IMAGINARY: return number + "i";
    case EXPR_STRING: return string("<") + expr->name + ">";
    case EXPR_NAME: return expr->name;
    case EXPR_CALL:
    case EXPR_OPERATOR: return string("(") + expr->name + (expr->has_bar ? "|" : "") + args + ")";
    case EXPR_CONDITIONAL: return "(?" + args + ")";
    case EXPR_INDEX: return "(index" + args + ")";
    case EXPR_RANGE: return "(:" + args + ")";
    case EXPR_ARRAY: return "(array" + args + ")";
    case EXPR_ROW: return "(row" + args + ")";
    case EXPR_TUPLE: return "(tuple" + args + ")";
    case EXPR_MEMBER: return "(." + number + args + ")";
    }
    return "unknown";
}

string show(const TypeSpec &type) {
    string text = type.is_data ? "data " : "";
    if (type.array_rank > 0)
        text += "array" + std::to_string(type.array_rank) + show_each(type.array_sizes) + " ";
    text += (type.base == BASE_GENERIC ? "generic " : "") + (type.name + show_each(type.sizes));
    for (const auto &[word, bound] : {std::pair{" lower=", type.lower},
                                      {" upper=", type.upper},
                                      {" offset=", type.offset},
                                      {" multiplier=", type.multiplier}})
        text += bound ? word + show(bound) : "";
    return text;
}

string show(const Stmt *stmt) {
    if (!stmt)
        return "_";
    const string name = stmt->name ? stmt->name : "", value = show(stmt->value);
    const string range = show(stmt->from) + " " + show(stmt->to), body = show(stmt->body);
    switch (stmt->kind) {
    case STMT_DECLARE: return "(" + show(*stmt->type) + ": " + name + " " + value + ")";
    case STMT_ASSIGN: return "(" + name + "= " + show(stmt->target) + " " + value + ")";
    case STMT_TILDE:
        return "(~ " + show(stmt->target) + " " + value +
               (stmt->is_truncated ? " T " + range : "") + ")";
    case STMT_TARGET: return "(target " + value + ")";
    case STMT_JACOBIAN: return "(jacobian " + value + ")";
    case STMT_CALL: return "(call " + value + ")";
    case STMT_RETURN: return "(return " + value + ")";
    case STMT_BREAK: return "break";
    case STMT_CONTINUE: return "continue";
    case STMT_IF: return "(if " + value + " " + body + " " + show(stmt->otherwise) + ")";
    case STMT_WHILE: return "(while " + value + " " + body + ")";
    case STMT_FOR: return "(for " + name + " " + range + " " + body + ")";
    case STMT_FOR_EACH: return "(each " + name + " " + value + " " + body + ")";
    case STMT_BLOCK: return "(block" + show_each(stmt->statements) + ")";
    }
    return "unknown";
}

string show(const Ast &ast) {
    string text;
    for (const Function *f = ast.functions; f < ast.functions + ast.function_count; f++) {
        text += " (" + show(f->result) + ": " + f->name;
        for (int i = 0; i < f->argument_count; i++)
            text += " (" + show(f->arguments[i].type) + ": " + f->arguments[i].name + ")";
        text += " " + show(f->body) + ")";
    }
    for (const StmtList &section : ast.sections)
        text += show_each(section);
    return text.erase(0, 1);
}

// The tree, or else the message.
string outcome(kc_status status, kc_model *model) {
    g_autoptr(kc_model) owned = model;
    EXPECT_THAT(status, testing::AnyOf(KC_OK, KC_BAD_INPUT));
    return status == KC_OK ? show(owned->ast) : error.message;
}

string parse(const string &text) {
    kc_model *model = nullptr;
    const kc_status status = kc_model_parse("m.stan", text.c_str(), &model, &error);
    return outcome(status, model);
}

string parse_file(const string &path) {
    kc_model *model = nullptr;
    const kc_status status = kc_model_read(path.c_str(), &model, &error);
    return outcome(status, model);
}

string repeat(const string &text, int count) {
    string result;
    for (int i = 0; i < count; i++)
        result += text;
    return result;
}

struct Case {
    const char *text, *expected;
};

// The groupings are those of stanc 2.39's --debug-ast.
const Case EXPRESSIONS[] = {
    {"a || b && c == d < e + f * g \\ -h ^ i'",
     "(|| a (&& b (== c (< d (+ e (* f (\\ g (- (^ h (' i))))))))))"},
    {"a ^ b \\ c * d + e < f == g && h || i",
     "(|| (&& (== (< (+ (* (\\ (^ a b) c) d) e) f) g) h) i)"},
    {"a - b + c", "(+ (- a b) c)"},
    {"a / b .* c % d ./ e * f", "(* (./ (% (.* (/ a b) c) d) e) f)"},
    {"a * b %/% c \\ d", "(* a (\\ (%/% b c) d))"},
    {"a != b == c", "(== (!= a b) c)"},
    {"a <= b > c >= d", "(>= (> (<= a b) c) d)"},
    {"a ^ b .^ c", "(^ a (.^ b c))"},
    {"-a ^ 2", "(- (^ a 2))"},
    {"-a \\ b", "(\\ (- a) b)"},
    {"a ^ -b * c", "(* (^ a (- b)) c)"},
    {"a ^ -b ^ c", "(^ a (- (^ b c)))"},
    {"!a == +-b", "(== (! a) (+ (- b)))"},
    {"a<-1", "(< a (- 1))"},
    {"a || b ? c ? d : e : f ? g : h", "(? (|| a b) (? c d e) (? f g h))"},
    {"(a + b)'[1]'", "(' (index (' (+ a b)) 1))"},
    {"a[1, :, 2:, :3, 4:5][, b][]",
     "(index (index (index a 1 (: _ _) (: 2 _) (: _ 3) (: 4 5)) (: _ _) b) (: _ _))"},
    {"a[b ? 1 : 2 : 3]", "(index a (: (? b 1 2) 3))"},
    {"f() + g(a, b) + target()", "(+ (+ (f) (g a b)) (target))"},
    {"f_lpdf(y | a, b) - g_lpdf(y |)", "(- (f_lpdf| y a b) (g_lpdf| y))"},
    {"{[1, 2], []}", "(array (row 1 2) (row))"},
    {"(a, (b,)).2.1", "(.1 (.2 (tuple a (tuple b))))"},
    {"{010, 1_000, 2147483647}", "(array 10 1000 2147483647)"},
    {"{1., .5, 1e3, 2.5E-1, 1.e+2, 1_0.2_5, 2i, 1e1i}",
     "(array 1r 0.5r 1000r 0.25r 100r 10.25r 2i 10i)"},
    {"2.*a./b", "(./ (* 2r a) b)"},
};

TEST(Parse, GroupsExpressionsAsStanDoes) {
    for (const auto &[text, tree] : EXPRESSIONS)
        EXPECT_EQ(parse(string("model { target += ") + text + "; }"),
                  string("(target ") + tree + ")");
}

const Case STATEMENTS[] = {
    {"real a = 1, b;", "(real: a 1) (real: b _)"},
    {"array[N, 2] vector<upper=a+1, lower=-1>[K] v;",
     "(array2 N 2 vector K lower=(- 1) upper=(+ a 1): v _)"},
    {"matrix<multiplier=s, offset=(a > b)>[M, N] m;",
     "(matrix M N offset=(> a b) multiplier=s: m _)"},
    {"cholesky_factor_cov[K] a; cholesky_factor_cov[M, N] b;",
     "(cholesky_factor_cov K: a _) (cholesky_factor_cov M N: b _)"},
    {"tuple(real<lower=0>, tuple(simplex[2],)) t; complex_vector[2] z;",
     "(tuple: t _) (complex_vector 2: z _)"},
    {"a[1] = b; a .*= b; a -= b;", "(= (index a 1) b) (.*= a b) (-= a b)"},
    {"(a, t.1) = f();", "(= (tuple a (.1 t)) (f))"},
    {"log(y) ~ normal(0, 1);", "(~ (log y) (normal 0 1))"},
    {"T ~ d() T[0,]; y ~ d(T) T[, 1];", "(~ T (d) T 0 _) (~ y (d T) T _ 1)"},
    {"{a, b} ~ d(); { {c}[1] ~ d(); }", "(~ (array a b) (d)) (block (~ (index (array c) 1) (d)))"},
    {"{ } [a] ~ d();", "(block) (~ (row a) (d))"},
    {"target += a; jacobian += b;", "(target a) (jacobian b)"},
    {"f(a); print(\"// é \\\", a);", "(call (f a)) (call (print <// é \\> a))"},
    {"reject(a); fatal_error(\"\");", "(call (reject a)) (call (fatal_error <>))"},
    {"if (a) if (b) break; else continue;", "(if a (if b break continue) _)"},
    {"if (a) real b; else if (c) ;", "(if a (block (real: b _)) (if c (block) _))"},
    {"while (a) { return; return b; }", "(while a (block (return _) (return b)))"},
    {"for (i in 1:N-1) for (x in xs) ;", "(for i 1 (- N 1) (each x xs (block)))"},
    {"profile(\"p\") { int i; }", "(block (int: i _))"},
};

TEST(Parse, ReadsEveryStatement) {
    for (const auto &[text, tree] : STATEMENTS)
        EXPECT_EQ(parse(string("transformed parameters { ") + text + " }"), tree);
}

TEST(Parse, ReadsFunctions) {
    EXPECT_EQ(parse("functions { void f(); array[,] real g(data array[] int a, tuple(real, int) t) "
                    "{ return a; } }"),
              "(void: f _) (array2 real: g (data array1 int: a) (tuple: t) (block (return a)))");
}

TEST(Parse, KeepsEachBlockApart) {
    g_autoptr(kc_model) model = nullptr;
    ASSERT_OK(kc_model_parse("m.stan",
                             "data { int a; } transformed data { int b; } parameters { real c; } "
                             "transformed parameters { real d; } model { real e; } "
                             "generated quantities { real f; }",
                             &model, &error));
    for (int section = 0; section < SECTION_COUNT; section++) {
        ASSERT_EQ(model->ast.sections[section].count, 1);
        EXPECT_EQ(model->ast.sections[section].items[0]->name, string(1, "abcdef"[section]));
    }
    EXPECT_EQ(parse(" // Nothing."), "");
}

TEST(Parse, GivesTheLibraryGenericTypesAndItsOwnNames) {
    g_autoptr(Arena) arena = arena_new();
    const Source source = {"library.stan", "real f__(reals y, array[] T x) { return g__(y); }"};
    Ast ast;
    ASSERT_OK(stan_parse_library(arena, &source, &ast, &error));
    EXPECT_EQ(show(ast),
              "(real: f__ (generic reals: y) (array1 generic T: x) (block (return (g__ y))))");
}

TEST(Parse, PointsAtTheError) {
    EXPECT_EQ(parse("model {\n\t/* é */ x = (1 + );\n}"),
              "m.stan:2:19: expected an expression, found ')'\n"
              "  \t/* é */ x = (1 + );\n"
              "  \t                 ^");
    EXPECT_EQ(parse("data {\r\n  int N\r\n  real y;\r\n}"),
              "m.stan:2:8: expected ';', found 'real'\n    int N\n         ^");
    EXPECT_EQ(parse("model {\n\n"),
              "m.stan:1:8: expected '}', found the end of the file\n  model {\n         ^");
}

const Case ERRORS[] = {
    {"data { real<lower=0> y[N, 2]; }", "write array[N, 2] real<lower=0> y\n"},
    {"model { vector[K] v[N + 1]; }", "write array[N + 1] vector[K] v\n"},
    {"functions { real f(int[,] y); }", "write array[,] int\n"},
    {"model { x[1] <- a + b; }", "1:14: assignment with <- was removed from Stan; write ="},
    {"model { x <- a || b ? c : d; }", "write ="},
    {"model { real x <- 1; }", "write ="},
    {"model { increment_log_prob(1); }", "write target += ...;"},
    {"model { x = get_lp(); }", "write target()"},
    {"model { x = if_else(a, b, c); }", "write condition ? a : b"},
    {"# A comment\nmodel {}", "start them with //"},
    {"model { lp__ = lp__ + 1; }", "target += ...;"},

    {"data { real offset; }", "'offset' is a reserved word"},
    {"model { for (var in 1:2) ; }", "'var' is a reserved word"},
    {"functions { real simplex(); }", "'simplex' is a reserved word"},
    {"model { x = true; }", "found the reserved word 'true'"},
    {"data { real x__; }", "names that end in __ are reserved"},
    {"model { x = f__(1); }", "names that end in __ are reserved"},
    {"data { real _x; }", "a name starts with a letter"},

    {"model {} parameters {}", "the parameters block is out of order"},
    {"parameters {} transformed data {}", "the transformed data block is out of order"},
    {"data {} functions {}", "the functions block is out of order"},
    {"model {} model {}", "each block comes once"},
    {"parameter {}", "expected a block (functions, data,"},
    {"data { int N; model {}", "expected '}', found 'model'"},
    {"data { int N; N = 1; }", "the data and parameters blocks cannot hold statements"},
    {"parameters { real a; a ~ normal(0, 1); }", "cannot hold statements"},
    {"parameters { real a = 1; }", "cannot be given values"},
    {"data { double x; }", "expected a type, found 'double'"},
    {"model { float x; }", "expected a type or a statement, found 'float'"},

    {"model { real<lower=0> x; }", "local variables cannot have constraints"},
    {"transformed data { { simplex[2] x; } }", "declare this as a vector, not a simplex"},
    {"functions { void f(real<lower=0> x); }", "signature cannot have constraints"},
    {"functions { void f(vector[3] x); }", "signature have no sizes"},
    {"functions { void f(reals x); }", "expected a type, found 'reals'"},
    {"data { int<offset=1> x; }", "an int cannot have an offset"},
    {"data { simplex<lower=0>[2] x; }", "simplex cannot have bounds"},
    {"data { real<lower=0, offset=1> x; }", "expected 'upper', found 'offset'"},
    {"data { vector x; }", "expected '[' and the size of the vector"},
    {"data { matrix[2] x; }", "matrix takes two sizes"},
    {"data { array[2] array[2] real x; }", "expected the type of the array's elements"},
    {"data { tuple(real) x; }", "expected ','"},

    {"model { x = -2147483648; }", "does not fit in 32 bits"},
    {"model { x = f(a b); }", "expected ',' or ')', found 'b'"},
    {"model { x = \"a\"; }", "expected an expression, found a string"},
    {"model { x + 1; }", "expected '=', '~' or an assignment"},
    {"model { x + 1 = 2; }", "only a variable, or a part of one, can be assigned to"},
    {"model { target = 1; }", "expected '+='"},
    {"model { x = target; }", "target()"},
    {"model { y ~ normal(y | 0, 1); }", "with no |"},

    {"model { print(\"a); }", "this string has no closing"},
    {"model { /* }", "this comment has no closing"},
    {"model { print(“a”); }", "1:15: unexpected character U+201C: it is a smart quote"},
    {"model { x = y’; }", "smart quote"},
    {"model { x = −1; }", "typeset dash"},
    {"model {\u00a0}", "non-breaking"},
    {"data { real σ; }", "Stan programs are ASCII"},
    {"model {}\n// caf\xE9", "m.stan:2:7: this is not UTF-8 text"},
    {"#include\nmodel {}", "expected the name of a file"},
};

TEST(Parse, NamesTheCauseOfEachError) {
    for (const auto &[text, message] : ERRORS)
        EXPECT_THAT(parse(text), testing::HasSubstr(message)) << text;
}

TEST(Parse, LetsAProgramDefineARemovedFunction) {
    EXPECT_EQ(parse("functions { void f() { get_lp(); } void get_lp(); }"),
              "(void: f (block (call (get_lp)))) (void: get_lp _)");
}

TEST(Parse, ReadsSourceAsPeopleSaveIt) {
    const Scratch scratch;
    const string clean = parse("data { int N; }");
    for (const char *text : {"\xEF\xBB\xBF"
                             "data { int N; }",
                             "data { // σ²\r\n int N; /* “N” */\r\n}\r\n", "data { //\rint N;\r}"})
        EXPECT_EQ(parse_file(scratch.write("m.stan", text)), clean);
    EXPECT_THAT(parse_file(scratch.write("utf16.stan", string("d\0a\0t\0a\0", 8))),
                testing::HasSubstr("save the file as UTF-8"));
    EXPECT_THAT(parse_file(scratch.path("absent.stan")), testing::HasSubstr("No such file"));
    EXPECT_THAT(parse_file(scratch.path("")), testing::HasSubstr("Is a directory"));
}

TEST(Include, IsRelativeToTheIncludingFile) {
    const Scratch scratch;
    g_mkdir_with_parents(scratch.path("parts").c_str(), 0700);
    scratch.write("parts/a.stan", "a +\n#include b.stan");
    scratch.write("parts/b.stan", "b");
    for (const char *path :
         {"parts/a.stan", R"("parts/a.stan")", "'parts/a.stan'", "<parts/a.stan>"}) {
        const string twice = repeat(string("#include ") + path + " // Once more.\r\n*", 2);
        EXPECT_EQ(parse_file(scratch.write("m.stan", "model { x = " + twice + " c; }")),
                  "(= x (+ (+ a (* b a)) (* b c)))");
    }
}

TEST(Include, PlacesErrorsInTheirOwnFile) {
    const Scratch scratch;
    const string model = scratch.write("m.stan", "model {\n#include part.stan\n}");
    EXPECT_THAT(parse_file(model), testing::ContainsRegex("m.stan:2:1: cannot read .*part.stan"));
    scratch.write("part.stan", "\n\nx = ;");
    EXPECT_THAT(parse_file(model), testing::HasSubstr("part.stan:3:5: expected an expression"));
    scratch.write("part.stan", "#include ./m.stan");
    EXPECT_THAT(parse_file(model), testing::HasSubstr("m.stan includes itself"));
}

TEST(Limits, AllowLongChainsAndRefuseDeeperTrees) {
    const std::function<string(int)> programs[] = {
        [](int n) { return "x = a" + repeat(" + a * b[1]", n) + ";"; },
        [](int n) { return "x = a" + repeat(" ^ a", n) + ";"; },
        [](int n) { return "x = a" + repeat("'", n) + ";"; },
        [](int n) { return "x = a" + repeat("[1]", n) + ";"; },
        [](int n) { return "x = " + repeat("-", n) + "a;"; },
        [](int n) { return "x = " + repeat("a ? b : ", n) + "c;"; },
        [](int n) { return "x = " + repeat("f(", n) + repeat(")", n) + ";"; },
        [](int n) { return repeat("if (a) ; else ", n) + ";"; },
        [](int n) { return repeat("{", n) + repeat("}", n); },
        [](int n) { return repeat("tuple(", n) + "real" + repeat(",)", n) + " t;"; },
    };
    for (const auto &program : programs) {
        g_autoptr(kc_model) model = nullptr;
        EXPECT_OK(kc_model_parse("m", ("model {" + program(2000) + "}").c_str(), &model, &error));
        EXPECT_THAT(parse("model {" + program(100000) + "}"),
                    testing::HasSubstr("nested more than 2500 deep"));
    }
}

TEST(Limits, AddUpChainsInsideChains) {
    const string chain = repeat(" + a", 1500);
    EXPECT_THAT(parse("model { x = (a" + chain + ")" + chain + "; }"),
                testing::HasSubstr("nested more than"));
}

TEST(Limits, BoundTheSizeOfAProgramWithItsIncludes) {
    const Scratch scratch;
    EXPECT_THAT(parse_file(scratch.write("large.stan", string(MAX_SOURCE_BYTES + 1, ' '))),
                testing::HasSubstr("limit of 8 MB"));
    scratch.write("half.stan", "//" + string(MAX_SOURCE_BYTES / 2, ' '));
    EXPECT_THAT(parse_file(scratch.write("m.stan", repeat("#include half.stan\n", 2))),
                testing::HasSubstr("limit of 8 MB"));
    scratch.write("empty.stan", "");
    EXPECT_THAT(parse_file(scratch.write("m.stan", repeat("#include empty.stan\n", 1001))),
                testing::HasSubstr("at most 1000 files"));
}

TEST(Parse, SurvivesEveryTruncationOfAProgram) {
    string program = "functions { real f(data array[] int a); } transformed data { ";
    for (const Case &statement : STATEMENTS)
        program += statement.text;
    for (const Case &expression : EXPRESSIONS)
        program += string("x = ") + expression.text + ";";
    for (size_t length = program.find("transformed") + 1; length <= program.size(); length++)
        ASSERT_THAT(parse(program.substr(0, length)), testing::StartsWith("m.stan:1:"));
}

} // namespace
