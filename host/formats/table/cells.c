#include "host/formats/table/cells.h"

#include <math.h>
#include <string.h>

#include "host/base/decimal.h"

enum { MAX_NUMBER_BYTES = 400 };

// A dash is not here: spreadsheets write it for zero too.
static bool read_word(const char *cell, double *value) {
    static const struct {
        const char *word;
        double value;
    } WORDS[] = {
        {"", NAN},
        {"na", NAN},
        {"n/a", NAN},
        {"n.a.", NAN},
        {"#n/a", NAN},
        {"<na>", NAN},
        {"nan", NAN},
        {"-nan", NAN},
        {"null", NAN},
        {"none", NAN},
        {"\\n", NAN},
        {".", NAN},
        {"?", NAN},

        {"inf", INFINITY},
        {"+inf", INFINITY},
        {"-inf", -INFINITY},
        {"infinity", INFINITY},
        {"-infinity", -INFINITY},
        {"true", 1},
        {"false", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(WORDS); i++) {
        if (g_ascii_strcasecmp(cell, WORDS[i].word) == 0) {
            *value = WORDS[i].value;
            return true;
        }
    }
    return false;
}

// Copies a cell with its typographic minus as '-' and its kinds of space as ' '. Returns false if
// it has a character that no number has.
static bool copy_as_ascii(const char *cell, char ascii[MAX_NUMBER_BYTES]) {
    int length = 0;
    for (; *cell; cell = g_utf8_next_char(cell)) {
        gunichar character = g_utf8_get_char(cell);
        if (character == 0x2212)
            character = '-';
        else if (character == '\'' || character == 0x2019 || g_unichar_isspace(character))
            character = ' ';
        if (length == MAX_NUMBER_BYTES - 1 || character > 0x7F ||
            !strchr("0123456789.,+-eE ", (int)character))
            return false;
        ascii[length++] = (char)character;
    }
    ascii[length] = '\0';
    return true;
}

typedef struct {
    bool is_valid;
    double value;
    bool has_decimal_mark, has_group_mark;
} Reading;

static size_t count_digits(const char *text) { return strspn(text, "0123456789"); }

// Reads a number with this decimal mark, whose thousands the other mark or spaces may set off.
static Reading read_with_mark(const char *ascii, char mark) {
    const char other = mark == '.' ? ',' : '.';
    const char *first = ascii + (*ascii == '-' || *ascii == '+');
    const size_t leading = count_digits(first);
    const char *at = first + leading, group = *at;
    char plain[MAX_NUMBER_BYTES], *end = mempcpy(plain, ascii, at - ascii);
    if ((group == other || group == ' ') && leading >= 1 && leading <= 3 && *first != '0')
        for (; *at == group && count_digits(at + 1) == 3; at += 4)
            end = mempcpy(end, at + 1, 3);
    g_stpcpy(end, at);
    Reading reading = {.has_decimal_mark = *at == mark, .has_group_mark = group == other};
    const char *rest = decimal_scan(plain, mark, &reading.value);
    // "1," is a cell split at the wrong separator.
    reading.is_valid = rest && *rest == '\0' && rest[-1] != ',';
    return reading;
}

typedef struct {
    Reading point, comma; // By the decimal mark that each assumes.
} Readings;

static Readings read_both_ways(const char *cell) {
    char ascii[MAX_NUMBER_BYTES];
    if (!copy_as_ascii(cell, ascii))
        return (Readings){0};
    return (Readings){read_with_mark(ascii, '.'), read_with_mark(ascii, ',')};
}

// `regex` keeps the compiled pattern, and starts at zero.
static bool matches(gsize *regex, const char *pattern, const char *cell) {
    if (g_once_init_enter(regex))
        g_once_init_leave(regex, (gsize)g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL));
    return g_regex_match((const GRegex *)*regex, cell, 0, NULL);
}

// The end of a time. It holds no separator, or a whole row could pass for one cell.
#define REST "[^,;|\\t]*"
#define MONTH                                                                                      \
    "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t(ember)?)?|"         \
    "oct(ober)?|nov(ember)?|dec(ember)?)"

// This takes more than timestamp_parse does, so that a date in a strange form is an error there,
// and not a name.
static bool looks_like_time(const char *cell) {
    static const char PATTERN[] =
        // 2020-01, 2020Q1, 10:00 and 2020年1月5日
        "^(\\d{1,4}[-/.]\\d\\d?|\\d{4}[- ]?[QMW]\\d\\d?|\\d\\d?:\\d\\d" REST "|\\d{4}[年년]" REST
        // 2020-01-05T10:00Z and 5.1.2020, 10:00
        "|\\d{1,4}[-/.]\\d\\d?[-/.]\\d{1,4}((T| |,(?= ?\\d+:))" REST ")?"
        // Sun, 5 Jan 2020 and 5. März 2020
        "|(\\pL+\\.?,? )?\\d\\d?\\.?[- ]\\pL{3,}\\.?[- ](19|20)\\d\\d" REST
        // Jan-20 and Sunday, January 5, 2020
        "|(\\pL+day, |\\d{1,4}[- .]+)?" MONTH "([- .]+|, )\\d" REST "(, " REST "){0,2})$";
    static gsize regex;
    return strpbrk(cell, G_CSET_DIGITS) && matches(&regex, PATTERN, cell);
}

bool is_marked_number(const char *cell) {
    static const char PATTERN[] = "^[-+\u2212(]?(([a-z]{0,2}\\p{Sc}|[<>])\\s?-?\\d[\\d.,'\\s]*"
                                  "|\\d[\\d.,'\\s]*[\\p{Sc}%])\\)?$";
    static gsize regex;
    return strpbrk(cell, G_CSET_DIGITS) && matches(&regex, PATTERN, cell);
}

CellKind cell_kind(const char *cell) {
    double value;
    const char *rest = decimal_scan(cell, '.', &value);
    if (rest && *rest == '\0')
        return CELL_NUMBER;
    if (read_word(cell, &value))
        return isnan(value) ? CELL_MISSING : CELL_NUMBER;
    const Readings readings = read_both_ways(cell);
    if (readings.point.is_valid || readings.comma.is_valid)
        return CELL_NUMBER;
    return looks_like_time(cell) ? CELL_TIME : CELL_TEXT;
}

static void observe(Notation *notation, Readings readings) {
    if (readings.point.is_valid && !readings.comma.is_valid) {
        notation->point.marks_decimals |= readings.point.has_decimal_mark;
        notation->comma.groups_thousands |= readings.point.has_group_mark;
    } else if (readings.comma.is_valid && !readings.point.is_valid) {
        notation->comma.marks_decimals |= readings.comma.has_decimal_mark;
        notation->point.groups_thousands |= readings.comma.has_group_mark;
    }
}

void notation_observe(Notation *notation, const char *cell) {
    if (strpbrk(cell, ".,"))
        observe(notation, read_both_ways(cell));
}

char notation_decimal_mark(const Notation *notation) {
    const MarkUses point = notation->point, comma = notation->comma;
    if (notation->separator == ',' && !comma.marks_decimals)
        return '.';
    const bool is_point = point.marks_decimals || comma.groups_thousands;
    const bool is_comma = comma.marks_decimals || point.groups_thousands;
    if (is_point == is_comma)
        return notation->separator == ';' || point.groups_thousands ? 0 : '.';
    return is_point ? '.' : ',';
}

// Chooses between the readings of a cell such as 1,234. Thousands are believed only where other
// numbers show them, since a stray decimal comma would otherwise pass as a thousand times its size.
static const char *choose(const Notation *notation, Readings readings, double *value) {
    const char mark = notation_decimal_mark(notation);
    const Reading reading = mark == '.' ? readings.point : readings.comma;
    const MarkUses other = mark == '.' ? notation->comma : notation->point;
    if (mark == 0 || (reading.has_group_mark && !other.groups_thousands))
        return readings.point.has_group_mark
                   ? "is ambiguous: its comma could mark decimals or thousands; write the file's "
                     "numbers with decimal points and no thousands separators"
                   : "is ambiguous: its point could mark decimals or thousands; save the file "
                     "with commas between its cells and no thousands separators";
    *value = reading.value;
    return NULL;
}

const char *notation_read(Notation *notation, const char *cell, double *value) {
    if (read_word(cell, value))
        return NULL;
    const Readings readings = read_both_ways(cell);
    if (!readings.point.is_valid && !readings.comma.is_valid)
        return is_marked_number(cell) ? "is not a number; save it without its symbol"
                                      : "is not a number";
    observe(notation, readings);
    *value = readings.point.is_valid ? readings.point.value : readings.comma.value;
    if (readings.point.is_valid && readings.comma.is_valid && *value != readings.comma.value)
        return choose(notation, readings, value);
    return isinf(*value) ? "is too large" : NULL;
}
