#include "host/formats/series/timestamp.h"

#include <string.h>
#include <time.h>

// Tried in turn, so a date is taken with the day first only where the month cannot be.
static const struct {
    const char *format;
    DateOrder order;
} DATES[] = {
    {"%Y-%m-%d", ORDER_PLAIN},       {"%Y/%m/%d", ORDER_PLAIN},       {"%Y.%m.%d", ORDER_PLAIN},
    {"%m/%d/%Y", ORDER_MONTH_FIRST}, {"%d/%m/%Y", ORDER_DAY_FIRST},   {"%d.%m.%Y", ORDER_PLAIN},
    {"%m-%d-%Y", ORDER_MONTH_FIRST}, {"%d-%m-%Y", ORDER_DAY_FIRST},   {"%d.%m.%y", ORDER_PLAIN},
    {"%m/%d/%y", ORDER_MONTH_FIRST}, {"%d/%m/%y", ORDER_DAY_FIRST},   {"%d %b %Y", ORDER_PLAIN},
    {"%d-%b-%Y", ORDER_PLAIN},       {"%d-%b-%y", ORDER_PLAIN},       {"%b %d, %Y", ORDER_PLAIN},
    {"%b %Y", ORDER_PLAIN},          {"%b %d %Y", ORDER_PLAIN},       {"%b-%Y", ORDER_PLAIN},
    {"%b-%y", ORDER_PLAIN},          {"%Y %b", ORDER_PLAIN},          {"%Y-%m", ORDER_PLAIN},
    {"%Y/%m", ORDER_PLAIN},          {"%YM%m", ORDER_PLAIN},          {"%m/%Y", ORDER_PLAIN},
    {"%a, %b %d, %Y", ORDER_PLAIN},  {"%a, %d %b %Y", ORDER_PLAIN},   {"%Y年%m月%d日", ORDER_PLAIN},
    {"%Y年%m月", ORDER_PLAIN},       {"%Y년 %m월 %d일", ORDER_PLAIN},
};

// Monash's files have dashes in their times.
static const char *const CLOCKS[] = {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M", "%H-%M-%S"};

// strptime lets a year have two digits, and any month 31 days.
static bool is_date(const struct tm *parts) {
    return parts->tm_year >= 1000 - 1900 &&
           g_date_valid_dmy(parts->tm_mday, parts->tm_mon + 1, parts->tm_year + 1900);
}

static const char *read_date(const char *text, const char *format, struct tm *parts) {
    *parts = (struct tm){.tm_mday = 1};
    const char *rest = strptime(text, format, parts);
    return rest && strchr("T ,", *rest) && is_date(parts) ? rest : NULL;
}

// What follows a date: nothing, or a time of day and perhaps a zone.
static bool read_clock(const char *text, struct tm *parts, Timestamp *timestamp) {
    const char *rest = *text ? NULL : text;
    text += strspn(text, "T ,");
    for (size_t i = 0; i < G_N_ELEMENTS(CLOCKS) && !rest; i++) {
        parts->tm_sec = 0;
        rest = strptime(text, CLOCKS[i], parts);
    }
    if (!rest)
        return false;
    if (*rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    rest += strspn(rest, " ");
    struct tm zone = {0};
    const char *end = !*rest || g_str_equal(rest, "UTC") ? "" : strptime(rest, "%z", &zone);
    timestamp->kind = *rest ? KC_TIMES_UTC : KC_TIMES_LOCAL;
    timestamp->offset = (int32_t)zone.tm_gmtoff;
    timestamp->time = timegm(parts);
    return end && !*end;
}

// 2024Q1, 2024-Q1 and 2024 Q1.
static bool read_quarter(const char *text, struct tm *parts) {
    *parts = (struct tm){.tm_mday = 1};
    const char *rest = strptime(text, "%Y", parts);
    if (!rest)
        return false;
    rest += *rest == '-' || *rest == ' ';
    if (g_ascii_toupper(rest[0]) != 'Q' || rest[1] < '1' || rest[1] > '4' || rest[2])
        return false;
    parts->tm_mon = 3 * (rest[1] - '1');
    return is_date(parts);
}

static bool read_digits(const char *text, struct tm *parts) {
    const size_t digits = strspn(text, "0123456789");
    return !text[digits] && (digits == 6 || digits == 8) &&
           read_date(text, digits == 6 ? "%Y%m" : "%Y%m%d", parts) == text + digits &&
           parts->tm_year >= -100 && parts->tm_year < 300;
}

bool timestamp_parse_number(const char *text, Timestamp *timestamp) {
    char *rest = NULL;
    *timestamp = (Timestamp){.time = g_ascii_strtoll(text, &rest, 10), .kind = KC_TIMES_NUMBERED};
    const bool has_digits = rest != text;
    if (*rest == '.')
        rest += 1 + strspn(rest + 1, "0");
    return has_digits && !*rest && timestamp->time > -(INT64_MAX / 4) &&
           timestamp->time < INT64_MAX / 4;
}

bool timestamp_parse(const char *text, Timestamp *timestamp) {
    struct tm parts;
    *timestamp = (Timestamp){0};
    if (read_digits(text, &parts) || read_quarter(text, &parts))
        return read_clock("", &parts, timestamp);
    for (size_t i = 0; i < G_N_ELEMENTS(DATES); i++) {
        const char *rest = read_date(text, DATES[i].format, &parts);
        if (!rest || !read_clock(rest, &parts, timestamp))
            continue;
        timestamp->order = DATES[i].order;
        timestamp->has_short_year = strstr(DATES[i].format, "%y") != NULL;
        if (timestamp->order == ORDER_MONTH_FIRST && parts.tm_mday <= 12)
            timestamp->order = parts.tm_mday == parts.tm_mon + 1 ? ORDER_PLAIN : ORDER_AMBIGUOUS;
        return true;
    }
    return timestamp_parse_number(text, timestamp);
}

int64_t swap_day_and_month(int64_t time) {
    struct tm parts = split_time(time);
    const int month = parts.tm_mday - 1;
    parts.tm_mday = parts.tm_mon + 1;
    parts.tm_mon = month;
    return timegm(&parts);
}
