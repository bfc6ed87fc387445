// Reading series in every form, and the times that their forecasts get.
#include <sstream>

#include "tests/forecast/forecasting.h"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

kc_series_options timed(const char *frequency, const char *start = nullptr) {
    return {frequency, start, KC_LAYOUT_AUTO, nullptr, nullptr, nullptr};
}

kc_series_options laid_out(kc_series_layout layout, const char *id, const char *value) {
    return {nullptr, nullptr, layout, id, nullptr, value};
}

// "frequency; name@first time:value,value; ...", or the error's message.
std::string describe(const std::string &path, const kc_series_options &options = {}) {
    kc_series *read = nullptr;
    if (kc_series_read(path.c_str(), &options, &read, &error) != KC_OK)
        return error.message;
    const SeriesSet set(read, kc_series_free);
    std::ostringstream text;
    text << set->frequency_name;
    for (int64_t i = 0; i < kc_series_count(read); i++) {
        char time[TIME_TEXT];
        int64_t length = 0;
        const float *values = kc_series_values(read, i, &length);
        text << "; " << kc_series_name(read, i) << '@'
             << calendar_format(&set->calendar, series_at(read, i)->start, 0, time);
        for (int64_t t = 0; t < length; t++)
            text << (t ? ',' : ':') << values[t];
    }
    return text.str();
}

std::string read_text(const std::string &contents, const kc_series_options &options = {},
                      const char *name = "a.csv") {
    return describe(Scratch().write(name, contents), options);
}

TEST(Series, ColumnsWithAndWithoutHeaderAndTimes) {
    EXPECT_EQ(read_text("1,2\n3,\n-5,6\n"), "; 1@1:1,3,-5; 2@1:2,nan,6");
    EXPECT_EQ(read_text("a,b\n1,2\n3,4\n", timed("60min", "2020-01-01")),
              "h; a@2020-01-01 00:00:00:1,3; b@2020-01-01 00:00:00:2,4");
    EXPECT_EQ(read_text("2020-01-04,4\n2020-01-01,1\n2020-01-02,2\n"), "D; 1@2020-01-01:1,2,nan,4");
    EXPECT_EQ(read_text(",date,a\n0,2020-01,1\n1,2020-02,2\n"), "M; a@2020-01-01:1,2");
    EXPECT_EQ(read_text("Year,a\n1990,1\n1992,3\n1993,4\n"), "; a@1990:1,nan,3,4");
}

TEST(Series, RemarksAreLeftOut) {
    EXPECT_EQ(read_text("date,a,note\n2020-01-01,1,ok\n2020-01-02,2,late\n"),
              "D; a@2020-01-01:1,2");
    EXPECT_EQ(read_text("V1,V2,id,note\n1,2,x,ok\n3,,y,late\n"), "; x@1:1,2; y@1:3");
    EXPECT_THAT(read_text("about 1.5,2.5\n1,2\n3,4\n"), HasSubstr("neither a header nor data"));
    // A title is either dropped or refused, but never names a series.
    EXPECT_THAT(read_text("Report,,\n,,\n1,2,3\n4,5,6\n"), testing::Not(HasSubstr("Report@")));
}

TEST(Series, PartsOfTheTimeAreLeftOut) {
    EXPECT_EQ(read_text("hour,load\n22,5\n23,7\n0,4\n1,9\n"), "; load@1:5,7,4,9");
    EXPECT_EQ(read_text("ds,Hour,day_of_week,y\n2020-01-02 00:00,0,3,4\n2020-01-01 22:00,22,2,5\n"
                        "2020-01-01 23:00,23,2,7\n"),
              "h; y@2020-01-01 22:00:00:5,7,4");
    EXPECT_EQ(read_text(",Unnamed: 0,X,y\n0,0,1,5\n1,1,2,7\n"), "; y@1:5,7");
    EXPECT_EQ(read_text("X,Y\n1,5\n1,7\n"), "; X@1:1,1; Y@1:5,7");
    EXPECT_EQ(read_text("t,day,night\n1,12,3\n2,17,4\n3,11,2\n"),
              "; day@1:12,17,11; night@1:3,4,2");
    EXPECT_EQ(read_text("hour,load\n1,5\n2,7\n", laid_out(KC_LAYOUT_AUTO, nullptr, "hour")),
              "; hour@1:1,2");
}

TEST(Series, ARowOfTotalsIsRefused) {
    const std::string parts = "id,V1,V2,V3\na,1,2,3\nb,4,,6\n";
    EXPECT_THAT(read_text(parts + "\nTotal,5,2,9\n"), HasSubstr("a.csv:5: this row is the total"));
    EXPECT_THAT(read_text(parts + "Total,5,2,1\n"), HasSubstr("; Total@1:5,2,1"));
    EXPECT_THAT(read_text(parts + "All,5,2,9\n"), HasSubstr("; All@1:5,2,9"));
}

TEST(Series, RawFileOfUci) {
    EXPECT_EQ(read_text("\"\";\"MT_001\";\"MT_002\"\n\"2011-01-01 00:15:00\";0;3,5\n"
                        "\"2011-01-01 00:30:00\";1,25;0\n"),
              "15min; MT_001@2011-01-01 00:15:00:0,1.25; MT_002@2011-01-01 00:15:00:3.5,0");
}

TEST(Series, RowsOfAnyLength) {
    const char *expected = "; H1@1:1,2; H2@1:3,nan,5";
    EXPECT_EQ(read_text("\"V1\",\"V2\",\"V3\",\"V4\"\n\"H1\",\"1\",\"2\",\n\"H2\",\"3\",,\"5\"\n"),
              expected);
    EXPECT_EQ(read_text("Market 1,1,2\nMarket 2,3,4\n"), "; Market 1@1:1,2; Market 2@1:3,4");
    EXPECT_THAT(read_text("Tag,a,b\n1. März 2020,1,2\n"), HasSubstr("is not a time"));
    EXPECT_EQ(read_text("H1,1,2\nH2,3,NA,5\n"), expected);
    EXPECT_EQ(read_text("id,0,1,2\nH1,1,2,NA\nH2,3,NA,5\n"), "; H1@0:1,2,nan; H2@0:3,nan,5");
    EXPECT_EQ(read_text("Page,2020-01-01,2020-01-02\nx,1,2\ny,3,\n"),
              "D; x@2020-01-01:1,2; y@2020-01-01:3,nan");
    EXPECT_EQ(read_text("1,2,3\n4,5\n", laid_out(KC_LAYOUT_ROWS, nullptr, nullptr)),
              "; 1@1:1,2,3; 2@1:4,5");
}

TEST(Series, LongFormatInAnyOrder) {
    const char *expected = "D; 7@2020-01-01:1,nan,3; 9@2020-01-04:5,6";
    const std::string rows =
        "7,2020-01-03,3,0\n9,2020-01-04,5,0\n7,2020-01-01,1,0\n9,2020-01-05,6,0\n";
    EXPECT_EQ(read_text("unique_id,ds,y,price\n" + rows), expected);
    EXPECT_EQ(read_text("shop,when,sold,price\n" + rows, laid_out(KC_LAYOUT_AUTO, "shop", "sold")),
              expected);
    EXPECT_THAT(read_text("id,when,sold,price\n" + rows), HasSubstr("--value-column"));
}

TEST(Series, AreNotCutUpByAColumnOfLabels) {
    const std::string table = "date,open,y\n2020-01-01,no,1\n2020-01-02,yes,2\n2020-01-03,no,3\n";
    EXPECT_THAT(read_text(table), HasSubstr("column 2 may not be the names of series"));
    EXPECT_EQ(read_text(table, laid_out(KC_LAYOUT_COLUMNS, nullptr, nullptr)),
              "D; y@2020-01-01:1,2,3");
    EXPECT_EQ(read_text(table, laid_out(KC_LAYOUT_LONG, nullptr, nullptr)),
              "2D; no@2020-01-01:1,3; yes@2020-01-02:2");
    EXPECT_THAT(read_text("id,date,y\n1,2020-01-01,5\n2,2020-01-02,6\n"),
                HasSubstr("column 1 may not be"));
}

TEST(Series, JsonLinesAndMonash) {
    EXPECT_EQ(read_text(R"({"start": "2020-01-01 00:00:00", "target": [1, "NaN", null, NaN, 2.5]})"
                        "\n\n"
                        R"({"item_id": "b", "start": "2020-03-01", "target": []})",
                        timed("MS"), "a.jsonl"),
              "M; 1@2020-01-01:1,nan,nan,nan,2.5; b@2020-03-01");
    EXPECT_EQ(read_text("# x\n@attribute series_name string\n@attribute start_timestamp date\n"
                        "@frequency half_hourly\n@data\nT1:2010-07-01 00-30-00:1,?,3\n",
                        {}, "a.tsf"),
              "30min; T1@2010-07-01 00:30:00:1,nan,3");
}

std::string table_of(const std::string &first, const std::string &second) {
    return "date,y\n" + first + ",1\n" + second + ",2\n";
}

TEST(Series, DatesAsPeopleWriteThem) {
    const char *days = "D; y@2020-01-12:1,2";
    for (const auto &[first, second] : std::vector<std::pair<std::string, std::string>>{
             {"1/12/2020", "1/13/2020"},
             {"12/01/2020", "13/01/2020"},
             {"12.01.2020", "13.01.2020"},
             {"12-Jan-20", "13-Jan-20"},
             {"\"January 12, 2020\"", "\"January 13, 2020\""},
             {"\"Sunday, January 12, 2020\"", "\"Monday, January 13, 2020\""},
             {"2020年1月12日", "2020年1月13日"},
             {"20200112", "20200113"},
             {"1/12/20 12:00 AM", "1/13/20 12:00 AM"},
             {"2020-01-12T00:00:00.000+01:00", "2020-01-13T00:00:00.000+02:00"}})
        EXPECT_EQ(read_text(table_of(first, second)), days) << first;
    EXPECT_EQ(read_text(table_of("12/1/2020", "1/1/2021")), "M; y@2020-12-01:1,2");
    EXPECT_EQ(read_text(table_of("01/12/2020", "01/01/2021")), "M; y@2020-12-01:1,2");
    EXPECT_EQ(read_text("t,y\n2020Q4,1\n2021Q1,2\n"), "Q; y@2020-10-01:1,2");
    EXPECT_EQ(read_text("t,y\n2021-01-31,1\n2021-02-28,2\n2021-04-30,4\n"),
              "M; y@2021-01-31:1,2,nan,4");
    EXPECT_EQ(read_text("t,y\n2020-01-02,1\n2020-01-03,2\n2020-01-06,3\n"),
              "B; y@2020-01-02:1,2,3");
    EXPECT_EQ(read_text("Date;Time;y\n31.12.2020;23:00:00;1\n01.01.2021;00:00:00;2\n"),
              "h; y@2020-12-31 23:00:00:1,2");
    EXPECT_EQ(read_text("t,y\nNov-68,1\nDec-68,2\nJan-69,3\n"), "M; y@1968-11-01:1,2,3");
    EXPECT_EQ(read_text("t,y\nNov-99,1\nDec-99,2\nJan-00,3\n"), "M; y@1999-11-01:1,2,3");
    // The hour that comes twice when the clocks go back.
    EXPECT_EQ(read_text("t,y\n2020-10-25 02:00+02:00,1\n2020-10-25 02:00+01:00,2\n"
                        "2020-10-25 03:00+01:00,3\n"),
              "h; y@2020-10-25 00:00:00Z:1,2,3");
}

TEST(Series, ErrorsNameTheirLine) {
    EXPECT_THAT(
        read_text("id,ds,y\na,2020-01-01,1\nb,2020-01-01,2\na,2020-01-02,3\na,2020-01-01,4\n"),
        HasSubstr("a.csv:5: duplicate timestamp: line 2"));
    EXPECT_THAT(read_text("t,y\n2020-01-01,1\n2020-01-01,2\n"), HasSubstr(":3: duplicate"));
    EXPECT_THAT(read_text("t,y\n01/02/2020,1\n01/03/2020,2\n"),
                HasSubstr(":2: this date is ambig"));
    EXPECT_THAT(read_text("t,y\n2020-01-01,1\n2020-02-30,2\n"), HasSubstr(":3: column 1"));
    EXPECT_THAT(read_text("t,y\n2020-01-01 00:00,1\n2020-01-01 00:15,2\n", timed("h")),
                HasSubstr(":3: this time is not a whole number of steps of h"));
    EXPECT_THAT(read_text("t,y\n2020-01-01,1\n2020-01-02,2\n2200-01-04,3\n"),
                HasSubstr(":4: this time comes"));
    EXPECT_THAT(read_text("1,2\n3,inf\n"), HasSubstr(":2: column 2"));
    EXPECT_THAT(read_text("a,a\n1,2\n"), HasSubstr("two series named"));
    EXPECT_THAT(read_text("{\"target\": [[1]]}", {}, "a.json"), HasSubstr(":1: value 1"));
    EXPECT_THAT(read_text("@data\n1,2x\n", {}, "a.tsf"), HasSubstr(":2: \"2x\" is not a number"));
    EXPECT_THAT(read_text("1\n2\n", timed("fortnightly")), HasSubstr("not a frequency"));
}

// The expected times are pandas'.
TEST(Calendar, StepsAsPandasDoes) {
    const auto after = [](const char *frequency, const char *start, int steps) {
        const SeriesSet set = make_series({}, frequency, start);
        char text[TIME_TEXT];
        return std::string(calendar_format(&set->calendar, set->start, steps, text));
    };
    EXPECT_EQ(after("H", "2012-01-01", 21044), "2014-05-26 20:00:00");
    EXPECT_EQ(after("B", "1990-01-01", 6071), "2013-04-09");
    EXPECT_EQ(after("B", "1969-12-26", 1), "1969-12-29");
    EXPECT_EQ(after("W-SUN", "2020-02-23", 2), "2020-03-08");
    EXPECT_EQ(after("ME", "2019-11-30", 3), "2020-02-29");
    EXPECT_EQ(after("QS", "1750", 5), "1751-04-01");
}

TEST(Calendar, SeasonsAreGluonTSs) {
    std::vector<int> seasons;
    for (const char *name : {"s", "15T", "7min", "2h", "D", "B", "W", "M", "3M", "Y"})
        seasons.push_back(metric_season(make_series({}, name)->calendar.frequency));
    EXPECT_THAT(seasons, ElementsAre(3600, 96, 1, 12, 1, 5, 1, 12, 4, 1));
}

} // namespace
