// Tables, JSON data, numbers and written files.
#include <zlib.h>

#include <cmath>
#include <filesystem>
#include <memory>
#include <random>

#include "tests/support/support.h"

extern "C" {
#include "host/base/decimal.h"
#include "host/formats/csv.h"
#include "host/formats/data.h"
#include "host/formats/output_file.h"
#include "host/formats/table.h"
#include "host/formats/text_file.h"
}
#include "kilochain/columns.h"

namespace {

namespace fs = std::filesystem;
using std::string;
using std::vector;
using testing::ElementsAre;
using testing::HasSubstr;

string repeated(const string &text, int count) {
    string all;
    while (count-- > 0)
        all += text;
    return all;
}

string joined(const double *values, int64_t count) {
    string text;
    for (int64_t i = 0; i < count; i++) {
        char number[32];
        snprintf(number, sizeof number, "%s%.10g", i > 0 ? " " : "", values[i]);
        text += number;
    }
    return text;
}

// --- Tables.

// A column's values with spaces between them, or the message of the failure.
string column_of_file(const string &path, const char *name, TableOptions options = {}) {
    g_autoptr(Table) table = nullptr;
    int column;
    if (table_read(path.c_str(), options, &table, &error) != KC_OK ||
        table_find_column(table_header(table), name, &column, &error) != KC_OK)
        return error.message;
    vector<double> values(table_row_count(table));
    if (table_numbers(table, column, MISSING_IS_NAN, values.data(), &error) != KC_OK)
        return error.message;
    return joined(values.data(), (int64_t)values.size());
}

string column_of(const string &text, const char *name, TableOptions options = {}) {
    return column_of_file(Scratch().write("t.csv", text), name, options);
}

TEST(Table, ReadsAFileHoweverItWasSaved) {
    const char *const files[] = {
        "name,x\nAnn Lee,1.5\nBo,-2\nCy,1234.25\n",
        "\uFEFFx,name\r\n1.5,Ann\r\n-2,Bo\r\n1234.25,Cy",
        "name,x\rAnn,1.5\rBo,-2\rCy,1234.25\r",
        "name\tx\nLee, Ann\t1.5\n\t-2\nC y\t1234.25\n",
        "name;x\nLee, Ann;1,5\nBo;-2\nCy;1.234,25\n",
        "sep=;\nname;x\nAnn;1,5\nBo;\u22122\nCy;1\u202F234,25\n",
        "name|x\nAnn|1.5\nBo|-2\nCy|1'234.25\n",
        "  name   x\n\"Ann Lee\" 1.5\n Bo\t -2 \nCy 1.23425e3\n",
        "w\t\tx\n1\t\t1.5\n1000000000\t-2\n3\t\t1234.25\n",
        "w x\n0,5 1,5\n0,5 -2\n1,5 1234,25\n",
        "name, X \nAnn, 1.5\nBo, \"-2\"\nCy, 1234.25\u00A0\n",
        "name,x\n\"A \"\"1\"\",\n# b\",\"1.5\"\n5'11\",-2\nCy,\"1,234.25\"\n",
        "name,x\nAnn,\"1,5\"\nBo,-2\nCy,\"1234,25\"\n",
        "name,x\na;b,1.5\nc;d,-2\ne;f,1234.25\n",
        "\n,\nname,x,\n\nAnn,1.5,\n,,\nBo,-2,\n  \nCy,1234.25,\n\n\n",
        "Results, final\nRows: 3\n\nname;w;x\nAnn;1;1,5\nBo;1;-2\nCy;1;1234,25\n",
        "Results,,,\nRows,3,,\nname,v,w,x\nAnn,1,1,1.5\nBo,1,1,-2\nCy,1,1,1234.25\n",
        "Who,,Size,\nname,v,w,x\nAnn,1,1,1.5\nBo,1,1,-2\nCy,1,1,1234.25\n",
        "# it's \"open\nname,x\n# 1 seed,1.5\n# a note\n#2,-2\nCy,1234.25\n",
        "# w x\n1 1.5\n2 -2\n3 1234.25\n",
        "\"\",\"x\"\n\"1\",1.5\n\"2\",-2\n\"3\",1234.25\n",
        "\"w\" \"x\"\n\"1\" 0 1.5\n\"2\" 0 -2\n\"3\" 0 1234.25\n",
        "\"x\",\"w\"\n\"a\",1.5,0\n\"b\",-2,0\n\"c\",1234.25,0\n",
        "x\n1 1.5\n2 -2\n3 1234.25\n",
        "x,2020,2021\n1.5,1,1\n-2,1,1\n1234.25,1,1\n",
        "x\n1.5\n-2\n1234.25\n",
        "x\n1,5\n-2\n1234,25\n",
        "x,name\n1.5,site 1\n-2,site 2\n1234.25,site 3\n",
        "t,x,name\n2020-01-01 10:00,1.5,a 1\n2020-01-02 10:00,-2,a 2\n2020-01-03 10:00,1234.25,a 3",
        "Sizes of things\nx\n1.5\n-2\n1234.25\n",
    };
    for (const char *file : files)
        EXPECT_EQ(column_of(file, "x"), "1.5 -2 1234.25") << file;
}

TEST(Table, KeepsTheFirstRowWithoutAHeader) {
    EXPECT_EQ(column_of("  44.7\t 2616.9\n 45.8\t 3417\n", "2"), "2616.9 3417");
    EXPECT_EQ(column_of("1,2\n3,4\n", "2"), "2 4");
    EXPECT_EQ(column_of("9,5\n10\n11,25\n", "1"), "9.5 10 11.25");
    EXPECT_EQ(column_of("7\n", "1"), "7");
    EXPECT_EQ(column_of("a,1\nb,2\n", "2"), "1 2");
    EXPECT_EQ(column_of("NA,NA\n1,2\n", "2"), "nan 2");
    EXPECT_EQ(column_of("2020-01-01 00:00,\n2020-01-01 01:00,2\n", "2"), "nan 2");
    EXPECT_EQ(column_of("A title\n1,2,3\n4,5,6\n", "3"), "3 6");
}

TEST(Table, FindsAHeaderOfNumbers) {
    EXPECT_EQ(column_of(",0,1\n2020-01-01,5,6\n2020-01-02,7,8\n", "0"), "5 7");
    EXPECT_EQ(column_of("id,2020-01-01,2020-01-02\na,5,6\nb,7,8\n", "2"), "5 7");
}

TEST(Table, ReadsMissingValuesAndWords) {
    EXPECT_EQ(column_of("w,x\n1,\n1,NA\n1,#N/A\n1,null\n1,NaN\n1,.\n1,-Inf\n1,TRUE\n", "x"),
              "nan nan nan nan nan nan -inf 1");
}

TEST(Table, SettlesThreeDigitsByTheOtherNumbers) {
    EXPECT_EQ(column_of("x\n1.234\n", "x"), "1.234");
    EXPECT_EQ(column_of("x;y\n1,234;0,5\n", "x"), "1.234");
    EXPECT_EQ(column_of("x;y\n1.234;0.5\n", "x"), "1.234");
    EXPECT_EQ(column_of("x;y\n1.234;1.000,5\n", "x"), "1234");
    EXPECT_EQ(column_of("x\ty\n1,234\t1,000,000\n", "x"), "1234");
    EXPECT_EQ(column_of("x,code\n1.234,1.000.000\n", "x"), "1.234");
    for (const char *file : {"x;y\n1,234;5\n", "x;y\n1.234;5\n", "x;y\n1.234;0,5\n",
                             "x,y\n\"1,234\",5\n", "x,y\n\"1,234\",0.5\n", "x\n1,234\n"})
        EXPECT_THAT(column_of(file, "x"), testing::ContainsRegex(":2: .*234\" is ambiguous"))
            << file;
}

TEST(Table, NamesTheLineAndTheCause) {
    const std::pair<string, const char *> cases[] = {
        {"", "has no rows of data"},
        {"w,x\n", "has no rows of data"},
        {"w,x\n\"a\nb\",1\n2,3kg\n", "t.csv:4: column 2 (x): \"3kg\" is not a number"},
        {"w,x\nm,kg\n1,2\n", ":2: column 2 (x): \"kg\" is not a number"},
        {"x\nerror\n1\n2\n", ":2: column 1 (x): \"error\" is not a number"},
        {"x\n1\n-\n", ":3: column 1 (x): \"-\" is not a number"},
        {"x\n1e999\n", "is too large"},
        {"w,x\n1,2\n3,4\n5\n", ":4: this row has 1 cell, but the table has 2"},
        {"w,x\n1,2\n3,4,5\n6,7\n", ":3: this row has 3 cells"},
        {"x\n3 500\n1 250\n", ":2: this row has 2 cells"},
        {"w,x\n1,2,5\n2,4,5\n", ":2: this row has 3 cells"},
        {"w,x\n\"a,1\nb,2\n", ":2: a quote opens here and never closes"},
        {"\"w,x\n1,2\n", ":1: a quote opens here and never closes"},
        {"w,x\nJos\xE9,1\n", ":2: this is not UTF-8"},
        {string("x\0\n\0", 4), ":1: this is not UTF-8"},
        {"w,x\na,1\nb,2\nTotal,3\n", ":4: column 2 (x): \"3\" is the total"},
        {"w,x\na,1\nb,2\nTotal,3\nSource: us,\n", ":4: column 2 (x): \"3\" is the total"},
        {"w,x\nTotal,3\na,1\nb,2\n", ":2: column 2 (x): \"3\" is the total of the rows below"},
        {"w,x\na,1\nb,3\nAverage,2\n", ":4: column 2 (x): \"2\" is the average"},
        {"w,x\n" + repeated("a,20\nb,21\n", 3) + "Summe,123\n", "\"123\" is the total"},
        {"w,x\na,$1.50\n", "\"$1.50\" is not a number; save it without its symbol"},
        {"x,x\n1,2\n", "could be column 1, \"x\", or column 2"},
        {"v,w\n1,2\n", "t.csv (v, w)"},
        {"1,2\n", "(2 columns, no header)"},
        {"x\n" + string(17 << 20, ','), ":2: this line is longer than 16 MiB"},
    };
    for (const auto &[file, message] : cases)
        EXPECT_THAT(column_of(file, "x"), HasSubstr(message)) << file.substr(0, 80);
}

TEST(Table, FindsColumnsExactlyThenLooselyThenByNumber) {
    const char file[] = "At-Bats,n,N,1\u00C9,2\n10,20,30,40,50\n11,21,31,41,51\n";
    EXPECT_EQ(column_of(file, "at_bats"), "10 11");
    EXPECT_EQ(column_of(file, "N"), "30 31");
    EXPECT_EQ(column_of(file, "1e\u0301"), "40 41");
    EXPECT_EQ(column_of(file, "2"), "50 51");
    EXPECT_EQ(column_of(file, "3"), "30 31");
    EXPECT_THAT(column_of(file, "n_"), HasSubstr("could be column 2"));
    EXPECT_THAT(column_of(file, "0"), HasSubstr("no column 0"));
    EXPECT_THAT(column_of(file, "6"), HasSubstr("no column 6"));
}

TEST(Table, TakesNoObservationForATotalOrAnAverage) {
    EXPECT_EQ(column_of("w,x\naverage,1\ngood,3\naverage,2\n", "x"), "1 3 2");
    EXPECT_EQ(column_of("w,x\naverage,2\ngood,3\npoor,1\n", "x"), "2 3 1");
    EXPECT_EQ(column_of("w,x\npoor,2019\ngood,2021\naverage,2021\n", "x"), "2019 2021 2021");
    EXPECT_EQ(column_of("x\n0\n" + repeated("1\n", 6) + "6\n", "x"), "0 1 1 1 1 1 1 6");
    EXPECT_EQ(column_of("w,x\ncontrol,300\n" + repeated("arm,50\n", 6), "x"),
              "300 50 50 50 50 50 50");
    EXPECT_EQ(column_of("d,x\n" + repeated("2020-01,20\n2020-02,21\n", 3) + "2020-03,123\n", "x"),
              "20 21 20 21 20 21 123");
}

TEST(Table, KeepsTheEmptyRowsOfASeries) {
    TableOptions series{};
    series.is_series = true;
    EXPECT_EQ(column_of("1,2\n,\n\n3,4\n,\n", "2", series), "2 nan 4");
    EXPECT_EQ(column_of("x\n\"\"\n1\n\"\"\n3\n\n", "x", series), "nan 1 nan 3");
    EXPECT_EQ(column_of("t,x\n2020-01-01,1\n,\n2020-01-02,3\n", "x", series), "1 3");
    EXPECT_THAT(column_of("x\n1\n\n3\n", "x", series), HasSubstr(":3: this blank line could be"));
    EXPECT_EQ(column_of("x\n1\n\n3\n", "x"), "1 3");
}

// Every column of numbers in a series, then any warning; or the message of the failure.
string series_of(const string &text) {
    kc_columns *columns = nullptr;
    if (kc_columns_read(Scratch().write("t.csv", text).c_str(), nullptr, true, &columns, &error))
        return error.message;
    const char *warning = kc_columns_warning(columns);
    string result = joined(columns->values, columns->count * columns->rows) +
                    (warning ? strstr(warning, "t.csv") + strlen("t.csv") : "");
    kc_columns_free(columns);
    return result;
}

TEST(Columns, AreThoseThatHoldData) {
    EXPECT_EQ(series_of(",Unnamed: 0,y\n0,0,5\n1,1,7\n"), "5 7");
    EXPECT_EQ(series_of("index,y\n100,5\n101,7\n"), "100 101 5 7");
    EXPECT_EQ(series_of("y\n1\n2\n3\n"), "1 2 3"); // A sum, but by chance.
    for (const string cell : {"$5", "5 €", "5%", "<5", "-"})
        EXPECT_THAT(series_of("n,y\n" + repeated("1," + cell + "\n", 2) + "4,6\n"),
                    HasSubstr(":2: column 2 (y)"));
}

TEST(Columns, OfASeriesFollowItsDates) {
    EXPECT_EQ(series_of("d,y\n2020-03-01,4\n2020-01-01,1\n2020-02-01,2\n"), "1 2 4");
    EXPECT_EQ(series_of("year,y\n1991,2\n1990,1\n"), "1990 1991 1 2");
    EXPECT_EQ(series_of("year,y\n1990,2\n1990.5,1\n"), "1990 1990.5 2 1");
    EXPECT_EQ(series_of("t,y\n21,2\n20,1\n"), "21 20 2 1");
    EXPECT_EQ(series_of("d,time,y\n2020-01-02,00:00,2\n2020-01-01,23:00,1\n"), "1 2");
    EXPECT_EQ(series_of("d,at,y\n2020-01-01,10:00,2\n2020-01-01,11:00,1\n"), "2 1");
    EXPECT_THAT(series_of("d,y\n2020-01-04,4\n2020-01-02,2\n2020-01-01,1\n"),
                HasSubstr("1 2 4:2: this time is not one step after that on line 3"));
    EXPECT_EQ(series_of("d,y\nFeb-20,2\nMar-20,4\nJan-20,1\n"), "1 2 4");
    EXPECT_THAT(series_of("d,y\nApr-20,4\nFeb-20,2\nJan-20,1\n"), HasSubstr("1 2 4:2: "));
    EXPECT_EQ(series_of("d,y\nJan-69,4\nNov-68,1\nDec-68,2\n"), "1 2 4");
    EXPECT_THAT(series_of("d,y\nDec-30,1\nDec-31,2\nJan-01,4\n"), // Days, with no years.
                HasSubstr("1 2 4: its dates have no year of four digits"));
    EXPECT_THAT(series_of("d,y\n2020-01-02,4\n2020-01-01,2\n2020-01-02,1\n"),
                HasSubstr("4 2 1:4: this time repeats that on line 2"));
    EXPECT_THAT(series_of("d,y\n2020-01-01,1\n2020-01-02,2\nSource: us,\n"),
                HasSubstr("1 2 nan:4: column 1 (d): \"Source: us\" is not a time"));
}

TEST(Table, ReadsRaggedRowsWhereAllowed) {
    TableOptions ragged{};
    ragged.is_ragged = true;
    g_autoptr(Table) table = nullptr;
    ASSERT_OK(table_read(Scratch().write("t", "V1,V2,V3\nH1,1\nH2,2,\nH3,3,4,5\n").c_str(), ragged,
                         &table, &error));
    EXPECT_EQ(table_header(table)->columns, 3);
    EXPECT_EQ(table_header(table)->kinds[0], CELL_TEXT);
    EXPECT_STREQ(table_row(table, 0).cells[2], "");
    EXPECT_EQ(table_row(table, 1).filled, 2);
    EXPECT_STREQ(table_row(table, 2).cells[3], "5");
}

// Rows of five bytes put a CRLF astride one of the reads, whatever power of two they take.
TEST(Table, StreamsALongGzippedFile) {
    const Scratch scratch;
    const string path = scratch.path("t.gz"), text = repeated("1;2\r\n", 270000) + "1;2,5\r\n1;x";
    gzFile file = gzopen(path.c_str(), "w");
    gzwrite(file, text.data(), text.size());
    gzclose(file);
    struct Sum {
        TableReader *reader;
        double total;
    } sum{};
    const auto add = [](void *context, const TableRow *row, kc_error *failure) {
        double value = 0;
        auto *self = static_cast<Sum *>(context);
        const kc_status status = table_reader_number(self->reader, row, 1, &value, failure);
        self->total += value;
        return status;
    };
    ASSERT_OK(table_reader_open(path.c_str(), {}, &sum.reader, &error));
    EXPECT_FAILS(table_reader_each_row(sum.reader, add, &sum, &error), KC_BAD_INPUT, ":270002:");
    EXPECT_EQ(sum.total, 540002.5);
    table_reader_free(sum.reader);
    fs::resize_file(path, fs::file_size(path) - 5);
    EXPECT_THAT(column_of_file(path, "1"), HasSubstr("cut short"));
    EXPECT_THAT(column_of_file(scratch.path(""), "1"), HasSubstr("Is a directory"));
    EXPECT_THAT(column_of_file(scratch.path("absent"), "1"), HasSubstr("No such file"));
}

// --- Data.

using Data = std::unique_ptr<kc_data, decltype(&kc_data_free)>;

Data data_from(const string &name, const string &text) {
    kc_data *data = nullptr;
    kc_data_read(Scratch().write(name, text).c_str(), &data, &error);
    return {data, kc_data_free};
}

// "int[2,1] 5 6", or the message of the failure.
string array_in(const Data &data, const char *name) {
    const kc_array *array;
    if (!data || data_find(data.get(), name, &array, &error) != KC_OK)
        return error.message;
    if (!array)
        return "absent";
    string text = array->is_integer ? "int[" : "real[";
    int64_t count = 1;
    for (int d = 0; d < array->rank; count *= array->dims[d++])
        text += (d > 0 ? "," : "") + std::to_string(array->dims[d]);
    return text + "] " + joined(array->values, count);
}

string json_value(const string &value) {
    return array_in(data_from("d.json", "{\"x\": " + value + "}"), "x");
}

vector<string> labels_in(const Data &data, const char *name) {
    const char *const *labels;
    int64_t count;
    if (kc_data_labels(data.get(), name, &labels, &count, &error) != KC_OK)
        return {error.message};
    return {labels, labels + count};
}

TEST(JsonData, FollowsCmdStan) {
    EXPECT_EQ(json_value("-2147483648"), "int[] -2147483648");
    EXPECT_EQ(json_value("2147483648"), "real[] 2147483648");
    EXPECT_EQ(json_value("3.0"), "real[] 3");
    EXPECT_EQ(json_value("[1, 1e3]"), "real[2] 1 1000");
    EXPECT_EQ(json_value("[[1, 2, 3],\r\n [4, 5, 6]]"), "int[2,3] 1 2 3 4 5 6");
    EXPECT_EQ(json_value("[]"), "int[0] ");
    EXPECT_EQ(json_value("[[], []]"), "int[2,0] ");
    EXPECT_EQ(json_value(R"([NaN, Inf, -Infinity, "NaN", "-Inf", "Infinity", "+inf"])"),
              "real[7] nan inf -inf nan -inf inf inf");
    EXPECT_EQ(json_value("[[[[[[[[7]]]]]]]]"), "int[1,1,1,1,1,1,1,1] 7");
}

TEST(JsonData, NamesTheVariableAndTheLine) {
    const std::pair<string, const char *> cases[] = {
        {"[[1, 2],\n[3]]", ":2: \"x\": the array is ragged: this list has length 1"},
        {"[[], [1]]", "ragged"},
        {"[1,\n\n[2]]", ":3: \"x\": the array mixes numbers and lists"},
        {"[[1], 2]", "mixes"},
        {"[[], [[]]]", "mixes"},
        {"[1,\nnull]", ":2: \"x\": null is not a number"},
        {"true", "true is not a number"},
        {"[\"3\"]", "\"3\" is text"},
        {"{\"1\": 2}", "tuples"},
        {"1e999", "too large"},
        {"1,\n\"x\": 2", ":2: \"x\": the name is given twice"},
        {"[1\n2]", ":2: \"x\": expected a comma or ], but found \"2]}\""},
        {"[1,]", "expected a value"},
        {"1,5", "expected a name in double quotes"},
        {"\"open", "never closes"},
        {"1}\n{", ":2: expected nothing after the object"},
        {"[[[[[[[[[7]]]]]]]]]", "at most 8 dimensions"},
        {string(100000, '['), "nest more than 64 deep"},
        {repeated("{\"a\":", 100000), "too deep"},
    };
    for (const auto &[value, message] : cases)
        EXPECT_THAT(json_value(value), HasSubstr(message)) << value.substr(0, 80);
    EXPECT_THAT(array_in(data_from("d.json", "[1]"), "x"), HasSubstr("expected one object"));
    EXPECT_THAT(array_in(data_from("d.json", "{\"x\": [1,\n2"), "x"),
                HasSubstr(":2: \"x\": expected a comma or ], but found the end of the file"));
}

TEST(JsonData, IgnoresWhatIsNotUsed) {
    const Data data = data_from("d.JSON", "\uFEFF"
                                          R"({"a b": null, "r": [[1], [2, true]], "r": 1,
        "o": {"k": [1, "}"]}, "who": ["Zo\u00eb", "Nan"], "year": [1970, 1971], "N": 2})");
    EXPECT_EQ(array_in(data, "N"), "int[] 2");
    EXPECT_EQ(array_in(data, "n"), "absent");
    EXPECT_EQ(data_table_rows(data.get()), -1);
    EXPECT_THAT(labels_in(data, "who"), ElementsAre("Zoë", "Nan"));
    EXPECT_THAT(labels_in(data, "year"), ElementsAre("1970", "1971"));
    EXPECT_THAT(labels_in(data, "N"), ElementsAre(HasSubstr("must be one list of strings")));
    EXPECT_THAT(labels_in(data, "z"), ElementsAre(HasSubstr("(a b, r, o, who, year, N)")));
}

TEST(TableData, ConvertsOnlyTheColumnsThatAreUsed) {
    const Data data = data_from("d.csv", "Player,Hits,rate,gap\nAnn,3.0,0.5,1\n\"B, o\",4,1,\n");
    EXPECT_EQ(data_table_rows(data.get()), 2);
    EXPECT_EQ(array_in(data, "hits"), "int[2] 3 4");
    EXPECT_EQ(array_in(data, "rate"), "real[2] 0.5 1");
    EXPECT_EQ(array_in(data, "N"), "absent");
    EXPECT_THAT(array_in(data, "Rate"), HasSubstr("column 3 matches both rate and Rate"));
    EXPECT_THAT(array_in(data, "gap"), HasSubstr("d.csv:3: column 4 (gap): \"\" is a missing"));
    EXPECT_THAT(labels_in(data, "player"), ElementsAre("Ann", "B, o"));
}

TEST(Data, CopiesAndReplacesArrays) {
    const Data data = data_from("d.csv", "x\n1\n");
    double values[] = {1, 2.5};
    kc_array array = {"x", 2, {1, 2}, false, values};
    ASSERT_OK(kc_data_set(data.get(), &array, &error));
    values[0] = 7;
    EXPECT_EQ(array_in(data, "x"), "real[1,2] 1 2.5");
    ASSERT_OK(kc_data_set(data.get(), &array, &error));
    EXPECT_EQ(array_in(data, "x"), "real[1,2] 7 2.5");
    array.is_integer = true;
    EXPECT_FAILS(kc_data_set(data.get(), &array, &error), KC_BAD_INPUT, "marked as integer");
    array.dims[1] = -2;
    EXPECT_FAILS(kc_data_set(data.get(), &array, &error), KC_BAD_OPTION, "dimension 2");
    array.rank = 9;
    EXPECT_FAILS(kc_data_set(data.get(), &array, &error), KC_BAD_OPTION, "9 dimensions");
}

// --- Numbers and written files.

TEST(Decimal, RoundsAsTheCLibraryDoes) {
    vector<string> texts = {
        "9007199254740993", "18446744073709551617", "1e23",
        "4.9e-324",         "1e-99999999999",       "0." + string(400, '0') + "1e400"};
    std::mt19937_64 random(1);
    for (int i = 0; i < 50000; i++) {
        string text = std::to_string(random() >> random() % 64);
        text.insert(random() % (text.size() + 1), ".");
        texts.push_back(i % 2 ? "-" + text : text + "e" + std::to_string(i % 61 - 30));
    }
    for (const string &text : texts) {
        double value;
        ASSERT_EQ(decimal_scan(text.c_str(), '.', &value), text.c_str() + text.size()) << text;
        ASSERT_EQ(value, strtod(text.c_str(), nullptr)) << text;
    }
}

TEST(Decimal, WritesEnoughDigitsToReadBack) {
    std::mt19937_64 random(1);
    std::normal_distribution<double> normal;
    g_autoptr(GString) text = g_string_new(nullptr);
    for (int i = 0; i < 50000; i++) {
        const double value = normal(random) * std::exp(8 * normal(random));
        decimal_append(g_string_truncate(text, 0), (float)value, 9);
        ASSERT_EQ(strtof(text->str, nullptr), (float)value) << text->str;
        decimal_append(g_string_truncate(text, 0), value, 17);
        ASSERT_EQ(strtod(text->str, nullptr), value) << text->str;
    }
}

TEST(Csv, KeepsTextAsText) {
    g_autoptr(GString) csv = g_string_new(nullptr);
    for (const char *text : {"plain", "", "a,\"b\"\n", "=1+1", " @x", "-3.5", "-a;b"})
        csv_add_text(csv, text);
    csv_end_row(csv);
    for (const double value : {0.0, -0.05, 9.9999996, 1234567.0, 1e-7, -HUGE_VAL, std::nan("")})
        csv_add_number(csv, value, 6);
    csv_end_row(csv);
    EXPECT_STREQ(csv->str, "plain,,\"a,\"\"b\"\"\n\",'=1+1,\"' @x\",-3.5,\"'-a;b\"\n"
                           "0,-0.05,10,1234567,1e-07,-Inf,NaN\n");
}

kc_status write_file(const string &path, bool overwrite, const string &text, bool commit = true) {
    g_autoptr(OutputFile) file = nullptr;
    TRY(output_file_open(path.c_str(), overwrite, &file, &error));
    TRY(output_file_write(file, text.data(), text.size(), &error));
    return commit ? output_file_commit(file, &error) : KC_OK;
}

TEST(OutputFile, ReplacesAFileWholeAndOnlyWhenAsked) {
    const Scratch scratch;
    const string path = scratch.path("out"), link = scratch.path("link");
    ASSERT_OK(write_file(path, false, "1"));
    EXPECT_FAILS(write_file(path, false, "2"), KC_BAD_INPUT, "already exists");
    ASSERT_OK(write_file(path, true, "3", false));
    EXPECT_EQ(column_of_file(path, "1"), "1");
    fs::permissions(path, fs::perms::owner_all);
    fs::create_symlink(path, link);
    ASSERT_OK(write_file(link, true, "4"));
    EXPECT_EQ(column_of_file(path, "1"), "4");
    EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_all);
    EXPECT_EQ(std::distance(fs::directory_iterator(scratch.path("")), {}), 2);
    EXPECT_FAILS(write_file(scratch.path(""), true, "5"), KC_FAILED, "Is a directory");
}

TEST(OutputFile, ReportsAFullDisk) {
    if (!fs::is_character_file("/dev/full"))
        GTEST_SKIP() << "needs /dev/full";
    EXPECT_FAILS(write_file("/dev/full", false, "1"), KC_FAILED, "the disk is full");
}

} // namespace
