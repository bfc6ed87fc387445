// Arrays and numbers are scanned here, straight into their values, and json-c reads the rest. Its
// tree would take a hundred bytes a number, and it knows neither a bare Inf nor a value's line.
#include "host/formats/json_data.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "host/base/decimal.h"
#include "host/base/memory.h"
#include "host/formats/json_c.h"
#include "host/formats/text_file.h"

enum { MAX_NESTING = 64 };

typedef struct {
    const char *path;
    const char *at, *end;
    int64_t line;
    json_tokener *tokener;
    Arena *arena;
    Growth growth; // Of the arena and the values.
    kc_error *error;
    // The member being read.
    DataEntry *entry;
    GArray *values;
    bool has_rank;
} Parser;

static const char *describe(const Parser *parser, const char *problem) {
    g_autofree char *name = parser->entry ? text_quoted(parser->entry->array.name) : NULL;
    return arena_printf(parser->arena, "%s:%" PRId64 ": %s%s%s", parser->path, parser->line,
                        name ? name : "", name ? ": " : "", problem);
}

static kc_status fail(const Parser *parser, const char *problem) {
    return FAIL(parser->error, KC_BAD_INPUT, "%s", describe(parser, problem));
}

static kc_status grow(Parser *parser, size_t bytes) {
    return growth_add(&parser->growth, bytes, parser->path, parser->error);
}

static kc_status fail_expecting(const Parser *parser, const char *expected) {
    g_autofree char *line = g_strndup(parser->at, MIN(strcspn(parser->at, "\n"), 200));
    g_autofree char *found = *line ? text_quoted(line) : g_strdup("the end of the file");
    return fail(parser, arena_printf(parser->arena, "expected %s, but found %s", expected, found));
}

// Notes the first reason why the member is not an array of numbers.
static void note_problem(Parser *parser, const char *problem) {
    if (!parser->entry->problem)
        parser->entry->problem = describe(parser, problem);
}

static void skip_space(Parser *parser) {
    for (; g_ascii_isspace(*parser->at); parser->at++)
        parser->line += *parser->at == '\n' && parser->at + 1 < parser->end;
}

static bool accept(Parser *parser, char token) {
    skip_space(parser);
    if (*parser->at != token)
        return false;
    parser->at++;
    return true;
}

// Has json-c read the string or object that starts here.
static kc_status parse_with_library(Parser *parser, json_object **value) {
    json_tokener_reset(parser->tokener);
    *value = json_tokener_parse_ex(parser->tokener, parser->at, (int)(parser->end - parser->at));
    const enum json_tokener_error code = json_tokener_get_error(parser->tokener);
    if (code == json_tokener_continue)
        return fail(parser, "a string or an object opens here and never closes");
    if (code == json_tokener_success && !*value) // So json-c 0.16 reports a failed allocation.
        return fail(parser, "there is not enough memory for this value");
    const char *end = parser->at + json_tokener_get_parse_end(parser->tokener);
    while (end > parser->at && g_ascii_isspace(end[-1]))
        end--;
    for (; parser->at < end; parser->at++)
        parser->line += *parser->at == '\n';
    return code == json_tokener_success ? KC_OK : fail(parser, json_tokener_error_desc(code));
}

// Reads NaN, Inf or Infinity with any sign and case, and returns its end or NULL.
static const char *scan_non_finite(const char *text, double *value) {
    const char *word = text + (*text == '-' || *text == '+');
    static const char *const WORDS[] = {"nan", "infinity", "inf"};
    for (size_t i = 0; i < G_N_ELEMENTS(WORDS); i++) {
        if (g_ascii_strncasecmp(word, WORDS[i], strlen(WORDS[i])) == 0) {
            *value = i == 0 ? NAN : *text == '-' ? -INFINITY : INFINITY;
            return word + strlen(WORDS[i]);
        }
    }
    return NULL;
}

static void add_value(Parser *parser, double value, bool is_integer) {
    parser->entry->array.is_integer &= is_integer;
    if (!parser->entry->problem)
        g_array_append_val(parser->values, value);
}

// As in CmdStan, 3.0 and 1e3 are real, and so is a whole number beyond 32 bits.
static bool accept_number(Parser *parser) {
    double value;
    const char *end = decimal_scan(parser->at, '.', &value);
    const bool is_integer = end && parser->at + strspn(parser->at, "+-0123456789") >= end &&
                            value >= INT32_MIN && value <= INT32_MAX;
    if (end && isinf(value))
        note_problem(parser, "a number is too large");
    if (!end && !(end = scan_non_finite(parser->at, &value)))
        return false;
    add_value(parser, value, is_integer);
    parser->at = end;
    return true;
}

static kc_status parse_string(Parser *parser, int depth) {
    g_autoptr(json_object) string = NULL;
    TRY(parse_with_library(parser, &string));
    const char *text = json_object_get_string(string);
    TRY(grow(parser, NAME_BYTES + strlen(text)));
    if (depth == 1) {
        if (!parser->entry->strings)
            parser->entry->strings = arena_list(parser->arena);
        g_ptr_array_add(parser->entry->strings,
                        arena_adopt(parser->arena, g_utf8_make_valid(text, -1), g_free));
    }
    double value;
    const char *end = scan_non_finite(text, &value);
    if (end && *end == '\0') {
        add_value(parser, value, false);
    } else if (!parser->entry->problem) {
        g_autofree char *quoted = text_quoted(text);
        note_problem(parser, arena_printf(parser->arena, "%s is text, not a number", quoted));
    }
    return KC_OK;
}

// scalar = number | string | object | "null" | "true" | "false"
static kc_status parse_scalar(Parser *parser, int depth) {
    static const struct {
        const char *word, *problem;
    } WORDS[] = {
        {"null", "null is not a number; Stan has no missing values"},
        {"true", "true is not a number; write 1"},
        {"false", "false is not a number; write 0"},
    };
    TRY(grow(parser, sizeof(double)));
    if (accept_number(parser))
        return KC_OK;
    if (*parser->at == '"')
        return parse_string(parser, depth);
    if (*parser->at == '{') {
        note_problem(parser, "an object is not a number, and tuples are not supported");
        g_autoptr(json_object) object = NULL;
        return parse_with_library(parser, &object);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(WORDS); i++) {
        if (strncmp(parser->at, WORDS[i].word, strlen(WORDS[i].word)) == 0) {
            note_problem(parser, WORDS[i].problem);
            parser->at += strlen(WORDS[i].word);
            return KC_OK;
        }
    }
    return fail_expecting(parser, "a value");
}

// The first scalar or empty list fixes the rank.
static void check_rank(Parser *parser, int rank) {
    kc_array *array = &parser->entry->array;
    if (rank > KC_MAX_RANK)
        note_problem(parser, "an array may have at most " G_STRINGIFY(KC_MAX_RANK) " dimensions");
    else if (!parser->has_rank)
        array->rank = rank;
    else if (rank != array->rank)
        note_problem(parser, "the array mixes numbers and lists at one depth");
    parser->has_rank = true;
}

// The first list to end at each depth fixes that dimension.
static void check_length(Parser *parser, int depth, int64_t length) {
    int64_t *dims = parser->entry->array.dims;
    if (depth >= KC_MAX_RANK || parser->entry->problem)
        return;
    if (dims[depth] >= 0 && dims[depth] != length)
        note_problem(parser, arena_printf(parser->arena,
                                          "the array is ragged: this list has length %" PRId64
                                          ", and those before it %" PRId64,
                                          length, dims[depth]));
    dims[depth] = length;
}

// value = scalar | "[" [value {"," value}] "]"
static kc_status parse_value(Parser *parser, int depth) {
    if (!accept(parser, '[')) {
        check_rank(parser, depth);
        return parse_scalar(parser, depth);
    }
    if (depth == MAX_NESTING)
        return fail(parser, arena_printf(parser->arena, "lists nest more than %d deep", depth));
    int64_t length = 0;
    if (!accept(parser, ']')) {
        do {
            TRY(parse_value(parser, depth + 1));
            length++;
        } while (accept(parser, ','));
        if (!accept(parser, ']'))
            return fail_expecting(parser, "a comma or ]");
    }
    check_length(parser, depth, length);
    if (length == 0)
        check_rank(parser, depth + 1);
    if (depth == 0 && parser->entry->strings && parser->entry->strings->len != length)
        parser->entry->strings = NULL;
    return KC_OK;
}

// member = string ":" value
static kc_status parse_member(Parser *parser, GHashTable *by_name, GPtrArray *entries) {
    parser->entry = NULL;
    skip_space(parser);
    if (*parser->at != '"')
        return fail_expecting(parser, "a name in double quotes");
    g_autoptr(json_object) key = NULL;
    TRY(parse_with_library(parser, &key));
    TRY(grow(parser, sizeof(DataEntry) + NAME_BYTES + json_object_get_string_len(key)));
    char *name = arena_printf(parser->arena, "%s", json_object_get_string(key));
    DataEntry *entry = parser->entry = ARENA_NEW(parser->arena, DataEntry, 1);
    entry->array = (kc_array){.name = name, .is_integer = true};
    if (!accept(parser, ':'))
        return fail_expecting(parser, "a colon");

    DataEntry *earlier = g_hash_table_lookup(by_name, name);
    if (earlier) {
        earlier->problem = describe(parser, "the name is given twice");
        earlier->strings = NULL;
    } else {
        g_hash_table_insert(by_name, name, entry);
        g_ptr_array_add(entries, entry);
    }

    g_autoptr(GArray) values = g_array_sized_new(FALSE, FALSE, sizeof(double), 1);
    parser->values = values;
    parser->has_rank = false;
    for (int d = 0; d < KC_MAX_RANK; d++)
        entry->array.dims[d] = -1;
    TRY(parse_value(parser, 0));
    for (int d = entry->array.rank; d < KC_MAX_RANK; d++)
        entry->array.dims[d] = 0;
    entry->array.values = arena_adopt(parser->arena, g_array_steal(values, NULL), g_free);
    return KC_OK;
}

// file = "{" [member {"," member}] "}"
static kc_status parse_file(Parser *parser, GPtrArray *entries) {
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    if (!accept(parser, '{'))
        return fail_expecting(parser, "one object of variables, such as {\"N\": 2, \"y\": [1, 5]}");
    if (!accept(parser, '}')) {
        do
            TRY(parse_member(parser, by_name, entries));
        while (accept(parser, ','));
        if (!accept(parser, '}'))
            return fail_expecting(parser, "a comma or } after its value");
    }
    parser->entry = NULL;
    skip_space(parser);
    return *parser->at ? fail_expecting(parser, "nothing after the object") : KC_OK;
}

kc_status json_data_read(const char *path, Arena *arena, GPtrArray *entries, kc_error *error) {
    g_autofree char *text = NULL;
    TRY(text_file_read_all(path, &text, error));
    Parser parser = {.path = path,
                     .at = text,
                     .end = text + strlen(text),
                     .line = 1,
                     .tokener = json_tokener_new_ex(MAX_NESTING),
                     .arena = arena,
                     .error = error};
    const kc_status status = parse_file(&parser, entries);
    json_tokener_free(parser.tokener);
    return status;
}
