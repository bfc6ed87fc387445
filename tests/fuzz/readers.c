#include "tests/fuzz/readers.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/formats/data.h"
#include "host/formats/series/series.h"
#include "host/formats/text_file.h"
#include "host/ir/compile.h"
#include "host/stan/compile.h"
#include "host/stan/generate.h"
#include "kilochain.h"

static char *scratch_folder;

static void run_tool(const char *const *words) {
    int status = -1;
    g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status,
                 NULL);
    if (status != 0)
        g_error("%s failed", *words);
}

static void remove_scratch(void) { run_tool((const char *[]){"rm", "-r", scratch_folder, NULL}); }

// A folder for the input, with a copy of a valid fit.
static const char *scratch(void) {
    if (!scratch_folder) {
        scratch_folder = g_dir_make_tmp("kilochain-fuzz-XXXXXX", NULL);
        const char *fit = SOURCE_DIR "/tests/formats/fixtures/version1.zarr";
        run_tool((const char *[]){"cp", "-r", fit, scratch_folder, NULL});
        atexit(remove_scratch);
    }
    return scratch_folder;
}

// A valid program may loop forever.
static bool has_time_left(void *start, G_GNUC_UNUSED const char *phase, G_GNUC_UNUSED double done) {
    return g_get_monotonic_time() - *(gint64 *)start < G_USEC_PER_SEC;
}

// The whole compiler, as far as the C for both devices.
static kc_status compile_stan(const kc_model *model, kc_data *data, kc_error *error) {
    g_autoptr(Arena) arena = arena_new();
    gint64 start = g_get_monotonic_time();
    const kc_progress progress = {has_time_left, &start};
    CompiledDensity compiled = {.instance = {.arena = arena, .progress = &progress}};
    TRY(compile_density(&compiled, model, data, 1, error));
    TRY(ir_compile_team(compiled.routine, &compiled.density, error));
    Generation *generation = NULL;
    return generation_new(&compiled.instance, false, &generation, error);
}

static kc_status read_stan(const char *path, kc_error *error) {
    g_autoptr(kc_data) data = NULL;
    TRY(kc_data_read(SOURCE_DIR "/tests/fuzz/inputs/json/for_stan.json", &data, error));
    kc_model *model = NULL;
    TRY(kc_model_read(path, &model, error));
    const kc_status status = compile_stan(model, data, error);
    kc_model_free(model);
    return status;
}

static kc_status read_data(const char *path, kc_error *error) {
    g_autoptr(kc_data) data = NULL;
    TRY(kc_data_read(path, &data, error));
    const kc_array *array = NULL;
    const char *const *labels = NULL;
    int64_t count = 0;
    TRY(data_find(data, "y", &array, error));
    return kc_data_labels(data, "name", &labels, &count, error);
}

static kc_status read_table(const char *path, kc_error *error) {
    kc_columns *columns = NULL;
    if (kc_columns_read(path, NULL, true, &columns, error) == KC_OK)
        kc_columns_free(columns);
    return read_data(path, error);
}

// Forecasts are written at times past the end.
static void format_times(const kc_series *set, int64_t start, int64_t length) {
    char text[TIME_TEXT];
    calendar_format(&set->calendar, start, length + 1000, text);
}

static kc_status read_series(const char *path, kc_error *error) {
    g_autoptr(kc_series) set = NULL;
    TRY(kc_series_read(path, NULL, &set, error));
    for (int64_t i = 0; i < kc_series_count(set); i++)
        format_times(set, series_at(set, i)->start, series_at(set, i)->length);
    return KC_OK;
}

// A frequency, and on the next line a time.
static kc_status read_time(const char *path, kc_error *error) {
    g_autofree char *text = NULL;
    TRY(text_file_read_all(path, &text, error));
    g_auto(GStrv) lines = g_strsplit(text, "\n", 3);
    g_autoptr(kc_series) set = NULL;
    const kc_series_options options = {.frequency = lines[0], .start = *lines ? lines[1] : NULL};
    TRY(kc_series_new(&options, &set, error));
    format_times(set, set->start, 0);
    return KC_OK;
}

static kc_status read_fit(G_GNUC_UNUSED const char *path, kc_error *error) {
    kc_fit *fit = NULL;
    g_autofree char *folder = g_build_filename(scratch(), "version1.zarr", NULL);
    TRY(kc_fit_read(folder, (kc_device_options){.threads = 1}, &fit, error));
    kc_fit_free(fit);
    return KC_OK;
}

static kc_status read_forecaster(const char *path, kc_error *error) {
    kc_forecaster *forecaster = NULL;
    TRY(kc_forecaster_load(path, &forecaster, error));
    kc_forecaster_free(forecaster);
    return KC_OK;
}

typedef struct {
    const char *name;
    const char *file; // In the scratch folder: the input takes its place for one call.
    kc_status (*read)(const char *path, kc_error *error);
} Reader;

static const Reader READERS[] = {
    {"stan", "model.stan", read_stan},
    {"json", "data.json", read_data},
    {"table", "table.csv", read_table},
    {"series", "series.csv", read_series},
    {"json_lines", "series.jsonl", read_series},
    {"monash", "series.tsf", read_series},
    {"time", "time.txt", read_time},
    {"zarr_root", "version1.zarr/zarr.json", read_fit},
    {"zarr_array", "version1.zarr/posterior/count/zarr.json", read_fit},
    {"zarr_chunk", "version1.zarr/posterior/count/c.0.0", read_fit},
    {"forecaster", "model.safetensors", read_forecaster},
};

static const Reader *chosen_reader(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(READERS); i++)
        if (g_strcmp0(g_getenv("KILOCHAIN_READER"), READERS[i].name) == 0)
            return &READERS[i];
    g_error("KILOCHAIN_READER names no reader");
}

static void write_file(const char *path, const void *bytes, size_t size) {
    if (!g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL))
        g_error("cannot write %s", path);
}

static bool is_printable(const char *text) {
    if (!*text || !g_utf8_validate(text, -1, NULL))
        return false;
    for (; *text; text = g_utf8_next_char(text))
        if (g_unichar_iscntrl(g_utf8_get_char(text)) && !strchr("\n\t", *text))
            return false;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const Reader *reader = chosen_reader();
    g_autofree char *path = g_build_filename(scratch(), reader->file, NULL), *earlier = NULL;
    gsize earlier_size = 0;
    g_file_get_contents(path, &earlier, &earlier_size, NULL);
    g_remove(path);
    write_file(path, bytes, size);
    kc_error error = {0};
    if (reader->read(path, &error) != KC_OK && !is_printable(error.message))
        g_error("this message is not printable: %s", error.message);
    g_remove(path);
    if (earlier)
        write_file(path, earlier, earlier_size);
    return 0;
}
