// A forecaster as one safetensors file: its settings as metadata, its weights as tensors.
//
// The version changes whenever the same file would give other forecasts, which includes any change
// to an encoding.
#include "host/forecast/forecaster.h"
#include "host/formats/safetensors.h"

#define FORMAT "kilochain-forecaster"
#define VERSION "1"

static const char *const PRESET_NAMES[] = {"default", "tutorial", "seasonal-naive", NULL};
static const char *const FAMILY_NAMES[] = {"student-t", "normal", "negative-binomial", NULL};
static const char *const TRUTH_NAMES[] = {"false", "true", NULL};

static void put_real(Safetensors *file, const char *key, double value) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    safetensors_set_text(file, key, "%s", g_ascii_dtostr(text, sizeof text, value));
}

static void put_curve(Safetensors *file, const char *key, const LossCurve *curve) {
    g_autofree char *text = loss_curve_text(curve);
    safetensors_set_text(file, key, "%s", text);
}

static void put_network(Safetensors *file, const kc_forecaster *forecaster) {
    const Architecture *architecture = &forecaster->architecture;
    const Encoding *encoding = &architecture->encoding;
    g_autoptr(GString) widths = g_string_new(NULL);
    for (int l = 0; l < architecture->layers; l++)
        g_string_append_printf(widths, l ? ",%d" : "%d", architecture->widths[l]);
    safetensors_set_text(file, "distribution", "%s", FAMILY_NAMES[architecture->family]);
    safetensors_set_text(file, "context", "%d", encoding->context);
    safetensors_set_text(file, "anchor_period", "%d", encoding->anchor_period);
    safetensors_set_text(file, "anchor_cycles", "%d", encoding->anchor_cycles);
    safetensors_set_text(file, "recent", "%d", encoding->recent);
    safetensors_set_text(file, "widths", "%s", widths->str);
    safetensors_set_text(file, "step_width", "%d", architecture->step_width);
    safetensors_set_text(file, "batch_norm", "%s", TRUTH_NAMES[architecture->normalises]);
    safetensors_set_text(file, "non_negative", "%s", TRUTH_NAMES[forecaster->is_non_negative]);
    put_real(file, "spread", forecaster->info.spread);
    put_real(file, "shared", forecaster->dependence.shared);
    put_real(file, "persistence", forecaster->dependence.persistence);
    put_curve(file, "training_loss", &forecaster->training_loss);
    put_curve(file, "held_out_loss", &forecaster->held_out_loss);
    const Layout layout = architecture_layout(architecture);
    const Tensor *tensors[MAX_TENSORS];
    for (int i = 0, count = layout_tensors(&layout, tensors); i < count; i++)
        safetensors_add(file, tensors[i]->name, tensors[i]->rows, tensors[i]->columns,
                        forecaster->weights + tensors[i]->offset);
}

kc_status kc_forecaster_save(const kc_forecaster *forecaster, const char *path, kc_error *error) {
    REQUIRE(error, forecaster, path);
    TRY(require_memory(2.0 * (double)forecaster->info.parameters * sizeof(float), path, error));
    g_autoptr(Safetensors) file = safetensors_new();
    safetensors_set_text(file, "format", FORMAT);
    safetensors_set_text(file, "version", VERSION);
    safetensors_set_text(file, "preset", "%s", PRESET_NAMES[forecaster->info.preset]);
    safetensors_set_text(file, "frequency", "%s", forecaster->frequency_name);
    safetensors_set_text(file, "horizon", "%d", forecaster->info.horizon);
    safetensors_set_text(file, "season", "%d", forecaster->info.season);
    if (forecaster->weights)
        put_network(file, forecaster);
    return safetensors_write(file, path, error);
}

// Reads settings, and remembers one that is wrong.
typedef struct {
    const Safetensors *file;
    const char *wrong;
} Settings;

static int whole_number(Settings *settings, const char *key, const char *text) {
    gint64 number = 0;
    if (!g_ascii_string_to_signed(text, 10, 0, G_MAXINT, &number, NULL))
        settings->wrong = key;
    return (int)number;
}

static int get_number(Settings *settings, const char *key) {
    return whole_number(settings, key, safetensors_text(settings->file, key));
}

static double get_real(Settings *settings, const char *key, double least, double most) {
    const char *text = safetensors_text(settings->file, key);
    char *rest = NULL;
    const double value = g_ascii_strtod(text, &rest);
    if (!*text || *rest || !(value >= least && value <= most))
        settings->wrong = key;
    return value;
}

static int get_choice(Settings *settings, const char *key, const char *const *names) {
    for (int i = 0; names[i]; i++)
        if (g_str_equal(names[i], safetensors_text(settings->file, key)))
            return i;
    settings->wrong = key;
    return 0;
}

static void get_network(Settings *settings, kc_forecaster *forecaster) {
    Architecture *architecture = &forecaster->architecture;
    architecture->family = get_choice(settings, "distribution", FAMILY_NAMES);
    architecture->step_width = get_number(settings, "step_width");
    architecture->normalises = get_choice(settings, "batch_norm", TRUTH_NAMES);
    architecture->encoding = (Encoding){
        .horizon = forecaster->info.horizon,
        .season = forecaster->info.season,
        .is_anchored = forecaster->info.preset == KC_PRESET_DEFAULT,
        .is_counts = architecture->family == FAMILY_NEGATIVE_BINOMIAL,
    };
    architecture->encoding.context = get_number(settings, "context");
    architecture->encoding.anchor_period = get_number(settings, "anchor_period");
    architecture->encoding.anchor_cycles = get_number(settings, "anchor_cycles");
    architecture->encoding.recent = get_number(settings, "recent");
    g_auto(GStrv) widths =
        g_strsplit(safetensors_text(settings->file, "widths"), ",", KC_MAX_HIDDEN);
    for (char **width = widths; *width; width++)
        architecture->widths[architecture->layers++] = whole_number(settings, "widths", *width);
    forecaster->is_non_negative = get_choice(settings, "non_negative", TRUTH_NAMES);
    forecaster->info.spread = get_real(settings, "spread", 1e-3, 1e3);
    forecaster->dependence.shared = get_real(settings, "shared", 0, 1);
    forecaster->dependence.persistence = get_real(settings, "persistence", 0, 1);
    loss_curve_read(&forecaster->training_loss, safetensors_text(settings->file, "training_loss"));
    loss_curve_read(&forecaster->held_out_loss, safetensors_text(settings->file, "held_out_loss"));
}

static kc_status get_weights(const Safetensors *file, kc_forecaster *forecaster, kc_error *error) {
    const Layout layout = architecture_layout(&forecaster->architecture);
    const Tensor *tensors[MAX_TENSORS];
    initialise_weights(&forecaster->architecture, 0, forecaster->weights); // For the constants.
    for (int i = 0, count = layout_tensors(&layout, tensors); i < count; i++) {
        const Tensor *tensor = tensors[i];
        float *values = forecaster->weights + tensor->offset;
        if (!safetensors_get(file, tensor->name, tensor->rows, tensor->columns, values) ||
            !all_finite(values, tensor_size(tensor)))
            return FAIL(error, KC_BAD_INPUT, "it lacks %d by %d finite weights named %s",
                        tensor->rows, tensor->columns, tensor->name);
    }
    return KC_OK;
}

static kc_status get_forecaster(const Safetensors *file, kc_forecaster *forecaster,
                                kc_error *error) {
    Settings settings = {file, NULL};
    kc_forecaster_info *info = &forecaster->info;
    info->preset = get_choice(&settings, "preset", PRESET_NAMES);
    info->horizon = get_number(&settings, "horizon");
    info->season = get_number(&settings, "season");
    info->spread = 1;
    const char *frequency = safetensors_text(file, "frequency");
    if (*frequency && !frequency_parse(frequency, &forecaster->frequency))
        settings.wrong = "frequency";
    const bool has_network = info->preset != KC_PRESET_SEASONAL_NAIVE;
    if (has_network)
        get_network(&settings, forecaster);
    else if (info->season == 0)
        settings.wrong = "season";
    if (settings.wrong)
        return FAIL(error, KC_BAD_INPUT, "its setting %s is missing or wrong", settings.wrong);
    TRY(check_horizon(info->horizon, KC_BAD_INPUT, error));
    if (has_network)
        TRY(architecture_check(&forecaster->architecture, KC_BAD_INPUT, error));
    if (has_network &&
        architecture_layout(&forecaster->architecture).trained > 2 * safetensors_value_count(file))
        return FAIL(error, KC_BAD_INPUT, "it lacks most of the weights that its settings call for");
    TRY(forecaster_complete(forecaster, error));
    return has_network ? get_weights(file, forecaster, error) : KC_OK;
}

kc_status kc_forecaster_load(const char *path, kc_forecaster **forecaster, kc_error *error) {
    REQUIRE(error, path, forecaster);
    g_autoptr(Safetensors) file = NULL;
    TRY(safetensors_read(path, &file, error));
    if (!g_str_equal(safetensors_text(file, "format"), FORMAT))
        return FAIL(error, KC_BAD_INPUT, "%s is not a model from kilochain forecast train", path);
    if (!g_str_equal(safetensors_text(file, "version"), VERSION))
        return FAIL(error, KC_BAD_INPUT,
                    "%s is in version %.20s of the forecaster format, and this kilochain reads "
                    "version " VERSION "; upgrade kilochain, or train again",
                    path, safetensors_text(file, "version"));
    g_autoptr(kc_forecaster) loaded = g_new0(kc_forecaster, 1);
    kc_error cause;
    const kc_status status = get_forecaster(file, loaded, &cause);
    if (status != KC_OK)
        return FAIL(error, status, "cannot use %s: %s", path, cause.message);
    *forecaster = g_steal_pointer(&loaded);
    return KC_OK;
}
