// Reads the tables of this folder, which README.md describes.
#ifndef KILOCHAIN_TESTS_LIBRARY_TABLES_H
#define KILOCHAIN_TESTS_LIBRARY_TABLES_H

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/support/support.h"

struct Row {
    std::string place; // FILE:LINE
    std::vector<std::string> fields;
};

inline std::string read_text(const std::string &path) {
    std::ostringstream text;
    text << std::ifstream(source_path(path)).rdbuf();
    return text.str();
}

// The lines that are neither blank nor comments, split at semicolons.
inline std::vector<Row> read_table(const std::string &name) {
    std::vector<Row> rows;
    std::istringstream lines(read_text("tests/library/" + name));
    int number = 1;
    for (std::string line; std::getline(lines, line); number++) {
        if (line.empty() || line[0] == '#')
            continue;
        Row &row = rows.emplace_back(Row{name + ":" + std::to_string(number), {}});
        std::istringstream fields(line);
        for (std::string field; std::getline(fields, field, ';');)
            row.fields.emplace_back(g_strstrip(field.data()));
    }
    return rows;
}

// The names of the files in cases/, without their extension.
inline std::vector<std::string> case_files() {
    std::vector<std::string> names;
    for (const auto &file : std::filesystem::directory_iterator(source_path("tests/library/cases")))
        names.push_back(file.path().stem());
    std::sort(names.begin(), names.end());
    return names;
}

inline std::string functions_block() {
    return "functions {\n" + read_text("tests/library/functions.stan") + "}\n";
}

#endif
