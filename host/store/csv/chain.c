#include "host/store/csv/chain.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "host/base/decimal.h"
#include "host/base/memory.h"
#include "host/base/rounding.h"
#include "host/formats/table/splitter.h"

typedef struct {
    CsvChain *chain;
    Splitter *splitter;
    int64_t warmup_left; // Rows to skip.
    int64_t capacity;    // Rows that chain->values has room for.
} Reader;

bool chain_setting_is(const CsvChain *chain, const char *key, const char *value) {
    return g_strcmp0(g_hash_table_lookup(chain->settings, key), value) == 0;
}

int chain_count(const CsvChain *chain, const char *key, int fallback) {
    const char *text = g_hash_table_lookup(chain->settings, key);
    gint64 count = 0;
    return text && g_ascii_string_to_signed(text, 10, 0, G_MAXINT, &count, NULL) ? (int)count
                                                                                 : fallback;
}

static bool has_column(const CsvChain *chain, const char *name) {
    return g_ptr_array_find_with_equal_func(chain->names, name, g_str_equal, NULL);
}

bool chain_is_hmc(const CsvChain *chain) { return has_column(chain, "stepsize__"); }

// Words end at a comma too: a spreadsheet pads every line with them.
static void read_setting(CsvChain *chain, const char *comment) {
    const char *sign = strchr(comment, '=');
    if (!sign)
        return;
    char *key = g_strstrip(arena_printf(chain->arena, "%.*s", (int)(sign - comment), comment));
    const char *value = sign + 1 + strspn(sign + 1, " \t");
    if (!g_hash_table_contains(chain->settings, key))
        g_hash_table_insert(
            chain->settings, key,
            arena_printf(chain->arena, "%.*s", (int)strcspn(value, " \t,\""), value));
}

static void read_time(kc_seconds *seconds, const char *comment) {
    double *phase = strstr(comment, "seconds (Warm-up)")    ? &seconds->warmup
                    : strstr(comment, "seconds (Sampling)") ? &seconds->sampling
                    : strstr(comment, "seconds (Total)")    ? &seconds->total
                                                            : NULL;
    if (phase)
        decimal_scan(comment + strcspn(comment, G_CSET_DIGITS), '.', phase);
}

static void read_comment(Reader *reader, const char *comment) {
    CsvChain *chain = reader->chain;
    if (chain->names->len == 0)
        read_setting(chain, comment);
    else if (strstr(comment, "Adaptation terminated"))
        chain->draws = reader->warmup_left = 0;
    else
        read_time(&chain->seconds, comment);
}

// Where the comments have been stripped, the columns tell.
static const char *method_of(const CsvChain *chain) {
    const char *method = g_hash_table_lookup(chain->settings, "method");
    return method                               ? method
           : has_column(chain, "accept_stat__") ? "sample"
           : has_column(chain, "lp_approx__")   ? "pathfinder"
           : has_column(chain, "log_g__")       ? "variational"
           : has_column(chain, "log_q__")       ? "laplace"
                                                : NULL;
}

static kc_status check_method(const CsvChain *chain, kc_error *error) {
    const char *method = method_of(chain);
    if (!method)
        return FAIL(error, KC_BAD_INPUT,
                    "%s is not a fit: it is neither a Zarr folder nor Stan CSV, which has commas "
                    "between columns such as lp__ and accept_stat__",
                    chain->path);
    if (g_str_equal(method, "sample") || g_str_equal(method, "generate_quantities"))
        return KC_OK;
    g_autofree char *quoted = text_quoted(method);
    return FAIL(error, KC_BAD_INPUT,
                "%s is the output of the method %s, which draws no Markov chain; use that of "
                "\"sample\"",
                chain->path, quoted);
}

static kc_status split_line(Reader *reader, const TextLine *line, const TableRow **row,
                            kc_error *error) {
    TRY(require_memory(2.0 * (double)splitter_memory(line), reader->chain->path, error));
    *row = splitter_feed(reader->splitter, line);
    if (!*row)
        return FAIL(error, KC_BAD_INPUT, "%s:%" PRId64 ": a quote is not closed",
                    reader->chain->path, line->number);
    return KC_OK;
}

static kc_status read_header(Reader *reader, const TextLine *line, kc_error *error) {
    CsvChain *chain = reader->chain;
    const TableRow *row = NULL;
    TRY(split_line(reader, line, &row, error));
    TRY(require_memory((double)row->filled * NAME_BYTES, chain->path, error));
    for (int i = 0; i < row->filled; i++)
        g_ptr_array_add(chain->names,
                        arena_copy(chain->arena, row->cells[i], strlen(row->cells[i]) + 1, 1));
    TRY(check_method(chain, error));
    if (row->filled == 1 && strpbrk(row->cells[0], " \t;|"))
        return FAIL(error, KC_BAD_INPUT,
                    "%s:%" PRId64 ": this should be the header, with commas between its names",
                    chain->path, line->number);

    const int64_t thin = MAX(chain_count(chain, "thin", 1), 1);
    chain->promised = divide_up(chain_count(chain, "num_samples", 0), thin);
    if (chain_is_hmc(chain) && (chain_setting_is(chain, "save_warmup", "true") ||
                                chain_setting_is(chain, "save_warmup", "1")))
        reader->warmup_left = divide_up(chain_count(chain, "num_warmup", 0), thin);
    return KC_OK;
}

// A line as CmdStan writes it: finite numbers with commas between.
static bool scan_plain_row(const char *text, guint count, double *values) {
    for (guint i = 0; i < count; i++) {
        text = decimal_scan(text, '.', &values[i]);
        if (!text || *text++ != (i + 1 < count ? ',' : '\0'))
            return false;
    }
    return true;
}

static bool scan_cell(const char *cell, double *value) {
    char *end = NULL;
    *value = g_ascii_strtod(g_str_equal(cell, "NA") ? "nan" : cell, &end);
    return *cell && !*end && !strpbrk(cell, "xX"); // It would take hexadecimal too.
}

static kc_status scan_any_row(Reader *reader, const TextLine *line, double *values,
                              kc_error *error) {
    const CsvChain *chain = reader->chain;
    const TableRow *row = NULL;
    TRY(split_line(reader, line, &row, error));
    if ((guint)row->filled != chain->names->len)
        return FAIL(error, KC_BAD_INPUT,
                    "%s:%" PRId64 ": the row has %d values, and the header has %u", chain->path,
                    line->number, row->filled, chain->names->len);
    if (g_str_equal(row->cells[0], chain->names->pdata[0]))
        return FAIL(error, KC_BAD_INPUT,
                    "%s:%" PRId64 ": the header comes again; keep each chain in a file of its own",
                    chain->path, line->number);
    for (int i = 0; i < row->filled; i++)
        if (!scan_cell(row->cells[i], &values[i])) {
            g_autofree char *cell = text_quoted(row->cells[i]);
            g_autofree char *name = text_quoted(chain->names->pdata[i]);
            return FAIL(error, KC_BAD_INPUT, "%s:%" PRId64 ": %s in the column %s is not a number",
                        chain->path, line->number, cell, name);
        }
    return KC_OK;
}

static kc_status read_row(Reader *reader, const TextLine *line, kc_error *error) {
    CsvChain *chain = reader->chain;
    const guint width = chain->names->len;
    if (reader->warmup_left > 0) {
        reader->warmup_left--;
        return KC_OK;
    }
    // CmdStan ends every line, and one that it was killed in may stop inside a number.
    if (!line->is_ended && g_hash_table_contains(chain->settings, "method")) {
        chain->promised = MAX(chain->promised, chain->draws + 1);
        return KC_OK;
    }
    if (chain->draws == reader->capacity) {
        reader->capacity = 2 * reader->capacity + 1;
        double *values = g_try_realloc_n(chain->values, reader->capacity, width * sizeof(double));
        if (!values)
            return FAIL(error, KC_FAILED, "there is not enough memory to read %s", chain->path);
        chain->values = values;
    }
    double *values = chain->values + chain->draws++ * width;
    return scan_plain_row(line->text, width, values) ? KC_OK
                                                     : scan_any_row(reader, line, values, error);
}

// Among the draws, a spreadsheet's #N/A must not hide its row.
static bool is_comment(const CsvChain *chain, const char *text) {
    return text[0] == '#' && (chain->names->len == 0 || !g_ascii_isupper(text[1]));
}

static kc_status read_lines(Reader *reader, kc_error *error) {
    g_autoptr(TextFile) file = NULL;
    TRY(text_file_open(reader->chain->path, &file, error));
    for (;;) {
        TextLine line;
        TRY(text_file_read_line(file, &line, error));
        if (!line.text)
            return KC_OK;
        const char *start = line.text + strspn(line.text, " \t,\"");
        if (is_comment(reader->chain, start))
            read_comment(reader, start + 1);
        else if (*start && reader->chain->names->len == 0)
            TRY(read_header(reader, &line, error));
        else if (*start)
            TRY(read_row(reader, &line, error));
    }
}

kc_status chain_read(CsvChain *chain, kc_error *error) {
    Arena *arena = chain->arena = arena_new();
    chain->settings = arena_name_map(arena);
    chain->names = arena_list(arena);
    g_autoptr(Splitter) splitter = splitter_new(',');
    const kc_status status = read_lines(&(Reader){chain, .splitter = splitter}, error);
    arena_adopt(arena, chain->values, g_free);
    TRY(status);
    if (g_hash_table_contains(chain->settings, "method"))
        TRY(check_method(chain, error)); // Some write no header.
    if (chain->draws == 0)
        return FAIL(error, KC_BAD_INPUT, "%s has no draws%s", chain->path,
                    chain->promised > 0 ? ": its run stopped before the first after warm-up" : "");
    if (chain->promised > 0 && chain->draws > chain->promised)
        return FAIL(error, KC_BAD_INPUT,
                    "%s has %" PRId64 " draws, and its settings make %" PRId64
                    "; keep each chain in a file of its own",
                    chain->path, chain->draws, chain->promised);
    return KC_OK;
}
