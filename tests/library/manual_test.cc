// Holds the manual's list of functions, and the tests' coverage, to the library itself.
#include <map>
#include <set>

#include "tests/library/tables.h"

extern "C" {
#include "host/base/embedded.h"
#include "host/ir/ops.h"
#include "host/stan/syntax/parse.h"
}

namespace {

using std::string;
using std::vector;

const char *const PAGE = "docs/stan-functions.md";

const char *const INTRODUCTION = R"(# Stan functions

The functions and distributions that a program may call. They mean what Stan 2.39's Functions Reference says, and take
containers where it does. Calling any other is an error, which names it, before sampling starts.

Where the results differ from Stan's:

- Log densities and cumulative functions stay finite in far tails, where many of Stan's give minus infinity.
- Above its upper bound, `uniform_cdf` is 1, not 0; `uniform_lcdf` and `uniform_lccdf` agree with it.
- `wiener` has its forms of four and five parameters only, and `trigamma` takes only data.

This page is generated from [the library](../host/stan/library/README.md); [its tests](../tests/library/README.md) say how.
)";

// A file's public functions, in order, each with the argument names of its first overload.
struct Group {
    string title;
    vector<std::pair<string, vector<string>>> functions;
};

bool is_public(const char *name) { return name && !strstr(name, "__"); }

Group group_of(const Source &file) {
    g_autoptr(Arena) arena = arena_new();
    Ast ast = {};
    TestDevice::require(stan_parse_library(arena, &file, &ast, &error));
    // The title is the first clause of the opening comment.
    const char *comment = file.text + strlen("// ");
    Group group = {string(comment, strcspn(comment, ".:\n")), {}};
    std::set<string> seen;
    for (int i = 0; i < ast.function_count; i++) {
        const Function &function = ast.functions[i];
        if (!is_public(function.name) || !seen.insert(function.name).second)
            continue;
        auto &arguments = group.functions.emplace_back(function.name, vector<string>()).second;
        for (int k = 0; k < function.argument_count; k++)
            arguments.emplace_back(function.arguments[k].name);
    }
    return group;
}

// The primitives, then each file of the library.
vector<Group> library_groups() {
    vector<Group> groups = {{"Elementary and special functions that are built in", {}}};
    for (int op = 0; op < OP_COUNT; op++)
        if (const char *name = op_info(static_cast<Op>(op))->name; is_public(name))
            groups[0].functions.push_back({name, {}});
    for (const Source *file = embedded_files; file->name; file++)
        if (g_str_has_suffix(file->name, ".stan"))
            groups.push_back(group_of(*file));
    return groups;
}

// Joins the words, in lines of up to 120 characters.
string joined(const vector<string> &words) {
    string text;
    size_t line_start = 0;
    for (const string &word : words) {
        const bool breaks = text.size() - line_start + word.size() + 3 > 120;
        text += text.empty() ? "" : breaks ? ",\n" : ", ";
        line_start = breaks ? text.size() : line_start;
        text += word;
    }
    return text;
}

// The rest of a distribution's function after its name, or nothing for another function.
string form_of(const string &name) {
    const string suffix = name.substr(name.rfind('_') + 1);
    const std::set<string> forms = {"lpdf", "lpmf", "cdf", "lcdf", "lccdf", "rng"};
    return forms.count(suffix) ? "_" + suffix : "";
}

string section_of(const Group &group) {
    vector<string> plain, distributions;
    std::map<string, vector<string>> forms, parameters;
    for (const auto &[name, arguments] : group.functions) {
        const string form = form_of(name), stem = name.substr(0, name.size() - form.size());
        if (form.empty()) {
            plain.push_back("`" + name + "`");
            continue;
        }
        if (!forms.count(stem)) {
            distributions.push_back(stem);
            parameters[stem] = {arguments.begin() + (form != "_rng"), arguments.end()};
        }
        forms[stem].push_back("`" + form + "`");
    }
    std::ostringstream text;
    text << "\n## " << group.title << "\n";
    if (!plain.empty())
        text << "\n" << joined(plain) << "\n";
    if (!distributions.empty())
        text << "\n| Distribution | Forms |\n|---|---|\n";
    for (const string &stem : distributions) {
        std::sort(forms[stem].begin(), forms[stem].end());
        text << "| `" << stem << "(" << joined(parameters[stem]) << ")` | " << joined(forms[stem])
             << " |\n";
    }
    return text.str();
}

TEST(Manual, ListsTheLibrary) {
    string page = INTRODUCTION;
    for (const Group &group : library_groups())
        page += group.functions.empty() ? "" : section_of(group);
    if (g_getenv("KILOCHAIN_REWRITE"))
        std::ofstream(source_path(PAGE)) << page;
    EXPECT_EQ(read_text(PAGE), page) << "KILOCHAIN_REWRITE=1 makes this test rewrite " << PAGE;
}

TEST(Library, HasNoFunctionWithoutACase) {
    vector<string> tables = {"draws.txt"};
    for (const string &name : case_files())
        tables.push_back("cases/" + name + ".txt");
    string expressions;
    for (const string &table : tables)
        for (const Row &row : read_table(table))
            expressions += " " + row.fields[0];
    for (const Group &group : library_groups()) {
        for (const auto &function : group.functions) {
            const string call = "\\b" + function.first + "\\(";
            EXPECT_TRUE(g_regex_match_simple(call.c_str(), expressions.c_str(), {}, {}))
                << "no case calls " << function.first;
        }
    }
}

} // namespace
