// What is fuzzed. Each reader goes on to use what it has read, where a bad value would do its harm.
#include <string.h>

#include "host/formats/data.h"
#include "host/formats/series/series.h"
#include "host/formats/text_file.h"
#include "host/ir/compile.h"
#include "host/stan/compile.h"
#include "host/stan/generate.h"
#include "kilochain.h"
#include "tests/fuzz/harness.h"

static const kc_device_options ONE_THREAD = {KC_DEVICE_CPU, .threads = 1};

// A valid program may loop forever, and a valid checkpoint ask for any number of draws.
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

static kc_status summarise(const char *path, bool draws_pictures, kc_error *error) {
    kc_fit *fit = NULL;
    kc_summary *summary = NULL;
    kc_report *report = NULL;
    TRY(kc_fit_read(path, ONE_THREAD, &fit, error));
    const kc_status status =
        draws_pictures ? kc_report_fits((const kc_fit *[]){fit}, NULL, 1, NULL, &report, error)
                       : kc_fit_summarise(fit, NULL, &summary, error);
    kc_report_free(report);
    kc_summary_free(summary);
    kc_fit_free(fit);
    return status;
}

static kc_status read_stan_csv(const char *path, kc_error *error) {
    return summarise(path, false, error);
}

// The fit that a file is part of.
static char *fit_around(const char *path) {
    return g_strndup(path, g_strrstr(path, ".zarr") + strlen(".zarr") - path);
}

static kc_status read_fit(const char *path, kc_error *error) {
    g_autofree char *folder = fit_around(path);
    return summarise(folder, false, error);
}

// Pictures take a hundred times as long as reading.
static kc_status draw_fit(const char *path, kc_error *error) {
    g_autofree char *folder = fit_around(path);
    return summarise(folder, true, error);
}

static kc_status resume(const char *path, kc_error *error) {
    static kc_columns *nile;
    if (!nile)
        TRY(kc_columns_read(SOURCE_DIR "/models/investment/nile.csv", (const char *[]){"2", NULL},
                            true, &nile, error));
    g_autofree char *folder = fit_around(path);
    gint64 start = g_get_monotonic_time();
    kc_dlm_options options = kc_dlm_defaults();
    options.chains.draws = 8;
    options.chains.device = ONE_THREAD;
    options.chains.progress = (kc_progress){has_time_left, &start};
    options.chains.storage = (kc_storage_options){folder, .resume = true};
    kc_fit *fit = NULL;
    TRY(kc_dlm(&(kc_dlm_model){.trend = 1}, nile, &options, &fit, error));
    kc_fit_free(fit);
    return KC_OK;
}

static kc_status read_forecaster(const char *path, kc_error *error) {
    g_autoptr(kc_series) set = NULL;
    TRY(kc_series_new(NULL, &set, error));
    TRY(kc_series_add(set, NULL, (const float[]){3, 1, 4, 1, 5, 9}, 6, error));
    kc_forecaster *forecaster = NULL;
    kc_forecast *forecast = NULL;
    TRY(kc_forecaster_load(path, &forecaster, error));
    const kc_forecast_options options = {.paths = 1, .device = ONE_THREAD};
    const kc_status status = kc_forecaster_predict(forecaster, set, &options, &forecast, error);
    kc_forecast_free(forecast);
    kc_forecaster_free(forecaster);
    return status;
}

const Reader READERS[] = {
    {"stan", "model.stan", read_stan, NULL},
    {"json", "data.json", read_data, NULL},
    {"table", "table.csv", read_table, NULL},
    {"series", "series.csv", read_series, NULL},
    {"json_lines", "series.jsonl", read_series, NULL},
    {"monash", "series.tsf", read_series, NULL},
    {"time", "time.txt", read_time, NULL},
    {"stan_csv", "output.csv", read_stan_csv, NULL},
    {"zarr_root", "fit.zarr/zarr.json", draw_fit, NULL},
    {"zarr_array", "version1.zarr/posterior/count/zarr.json", read_fit, NULL},
    {"zarr_chunk", "version1.zarr/posterior/L/c.0.0.0.0", read_fit, "version1.zarr/zarr.json"},
    {"report", "version1.zarr/posterior/L/c.0.0.0.0", draw_fit, "version1.zarr/zarr.json"},
    {"checkpoint", "fit.zarr/checkpoint.1", resume, "fit.zarr/zarr.json"},
    {"forecaster", "model.safetensors", read_forecaster, NULL},
    {0},
};
