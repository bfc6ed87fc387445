// A folder of Stan CSV. Each chain has the file that CmdStan would write, and beside it the JSON of
// its settings, without which CmdStanPy 2 reads nothing.
//
// The readers know two kinds of run. A fit that is not NUTS's takes the form of `fixed_param`, the
// one that has no sampler's statistics.
#include <inttypes.h>
#include <stdio.h>

#include "host/base/decimal.h"
#include "host/formats/csv.h"
#include "host/formats/output_file.h"
#include "host/store/csv/export.h"
#include "host/store/csv/printer.h"
#include "host/store/files.h"
#include "host/store/staging.h"

// The version of CmdStan whose layout this is. CmdStanR wants it to be stated.
#define STAN_MAJOR "2"
#define STAN_MINOR "39"

typedef struct {
    const char *shown; // The path for messages.
    FILE *stream;
} Target;

static kc_status check_earlier_export(const char *path, bool overwrite, kc_error *error) {
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        return FAIL(error, KC_BAD_INPUT,
                    "%s already exists, and is not a folder; choose another name", path);
    g_autoptr(GRegex) ours = g_regex_new("^chain_[0-9]+(\\.csv|_config\\.json)$", 0, 0, NULL);
    bool is_empty = true;
    for (const char *name; (name = g_dir_read_name(folder)); is_empty = false)
        if (!g_utf8_validate(name, -1, NULL) || !g_regex_match(ours, name, 0, NULL))
            return FAIL(error, KC_BAD_INPUT,
                        "%s holds %s, which is no part of an export; choose another name", path,
                        name);
    if (!is_empty && !overwrite)
        return FAIL(error, KC_BAD_INPUT,
                    "%s already exists; choose another name, or replace it with --overwrite", path);
    return access(path, W_OK) == 0 ? KC_OK : fail_to_write(path, error);
}

static const char *decimal(const Export *export, double value) {
    char *text = arena_allocate(export->arena, DECIMAL_ROOM + 1, 1);
    decimal_write_exact(text, value);
    return text;
}

// What kc_fit_read_stan_csv needs to reach the fit's own verdict. Other readers pass over it.
static void append_own_settings(const Export *export, GString *text) {
    const kc_run *run = &export->fit->run;
    g_string_append_printf(text, "# kilochain_version = %s\n", kc_version());
    if (export->chains == run->chains)
        g_string_append_printf(text, "# superchain_size = %d\n", run->superchain_size);
    if (run->is_partial)
        g_string_append(text, "# is_partial = 1\n");
    if (export->fit->has_failed_origin)
        g_string_append(text, "# has_failed_origin = 1\n");
    const char *separator = "# unjudged = ";
    for (guint i = 0; i < export->variables->len; i++) {
        const kc_variable *info = &((const Variable *)export->variables->pdata[i])->info;
        if (info->role != KC_STATISTIC && !info->is_judged) {
            g_string_append_printf(text, "%s%s", separator, info->name);
            separator = "|";
        }
    }
    if (*separator == '|')
        g_string_append_c(text, '\n');
}

// All of a file's opening but its id.
static GString *opening_of(const Export *export) {
    const kc_run *run = &export->fit->run;
    const int thin = MAX(run->thin, 1);
    GString *text = g_string_new("# stan_version_major = " STAN_MAJOR "\n"
                                 "# stan_version_minor = " STAN_MINOR "\n"
                                 "# stan_version_patch = 0\n# model = kilochain_model\n");
    g_string_append_printf(text,
                           "# method = sample\n#   sample\n#     num_samples = %" PRId64 "\n"
                           "#     num_warmup = %d\n#     save_warmup = 0\n#     thin = %d\n",
                           export->draws * thin, run->warmup, thin);
    if (export->is_nuts)
        g_string_append_printf(text,
                               "#     adapt\n#       engaged = 1\n#       delta = %s\n"
                               "#     algorithm = hmc\n#       hmc\n#         engine = nuts\n"
                               "#           nuts\n#             max_depth = %d\n"
                               "#         metric = diag_e\n",
                               decimal(export, run->adapt_delta), run->max_depth);
    else
        g_string_append(text, "#     algorithm = fixed_param\n");
    g_string_append_printf(text, "# random\n#   seed = %" PRIu64 "\n# output\n#   sig_figs = 17\n",
                           run->seed);
    append_own_settings(export, text);
    return text;
}

// A fit keeps no metric, and readers insist on one. The step sizes are in their column.
static GString *header_of(const Export *export) {
    GString *text = g_string_new(export->is_nuts ? "" : "lp__,accept_stat__,");
    export_append_names(export, text);
    csv_end_row(text);
    if (export->is_nuts)
        g_string_append(text, "# Adaptation terminated\n# Step size = nan\n"
                              "# Diagonal elements of inverse mass matrix:\n# nan\n");
    return text;
}

static const char *closing_of(const Export *export) {
    const kc_seconds *seconds = &export->fit->run.seconds;
    return arena_printf(export->arena,
                        "# \n#  Elapsed Time: %s seconds (Warm-up)\n"
                        "#                %s seconds (Sampling)\n"
                        "#                %s seconds (Total)\n# \n",
                        decimal(export, seconds->warmup), decimal(export, seconds->sampling),
                        decimal(export, seconds->warmup + seconds->sampling));
}

static kc_status write_config(const Export *export, const char *folder, const char *stem, int id,
                              const char *shown, kc_error *error) {
    const kc_run *run = &export->fit->run;
    const int thin = MAX(run->thin, 1);
    g_autofree char *path = g_strdup_printf("%s/%s_config.json", folder, stem);
    g_autofree char *text = g_strdup_printf(
        "{\"stan_major_version\": \"" STAN_MAJOR "\", \"stan_minor_version\": \"" STAN_MINOR "\", "
        "\"stan_patch_version\": \"0\",\n \"model_name\": \"kilochain_model\", \"id\": %d,\n"
        " \"method\": {\"value\": \"sample\", \"sample\": {\"num_samples\": %" PRId64 ", "
        "\"num_warmup\": %d, \"save_warmup\": false, \"thin\": %d,\n"
        "  \"algorithm\": {\"value\": \"%s\", \"hmc\": {\"engine\": {\"value\": \"nuts\", "
        "\"nuts\": {\"max_depth\": %d}}}}}},\n"
        " \"random\": {\"seed\": %" PRIu64
        "}, \"output\": {\"file\": \"%s.csv\", \"sig_figs\": 17}}\n",
        id, export->draws * thin, run->warmup, thin, export->is_nuts ? "hmc" : "fixed_param",
        run->max_depth, run->seed, stem);
    g_autoptr(FILE) stream = fopen(path, "we");
    return stream && fputs(text, stream) >= 0 && fflush(stream) == 0 ? KC_OK
                                                                     : fail_to_write(shown, error);
}

static kc_status write_to_target(void *context, const char *text, size_t length, kc_error *error) {
    const Target *target = context;
    return fwrite(text, 1, length, target->stream) == length ? KC_OK
                                                             : fail_to_write(target->shown, error);
}

kc_status export_stan_csv(const Export *export, const char *path, kc_error *error) {
    g_auto(Staging) staging = {.folder = -1};
    TRY(staging_open_other(path, export->options->overwrite, check_earlier_export, &staging,
                           error));
    g_autoptr(GString) opening = opening_of(export), header = header_of(export);
    const char *closing = closing_of(export);
    const LineFormat format = {export->variables, .prefix = export->is_nuts ? "" : "0,0,"};
    Printer *printer = printer_new(export->fit, format, &export->options->progress, export->arena);
    const int digits = snprintf(NULL, 0, "%d", export->chains); // So that names sort as numbers.

    for (int id = 1; id <= export->chains; id++) {
        g_autofree char *stem = g_strdup_printf("chain_%0*d", digits, id);
        g_autofree char *name = g_strdup_printf("%s/%s.csv", staging.partial, stem);
        g_autoptr(FILE) stream = fopen(name, "we");
        if (!stream || fprintf(stream, "%s# id = %d\n%s", opening->str, id, header->str) < 0)
            return fail_to_write(path, error);
        TRY(printer_print(printer, export->draws, write_to_target, &(Target){path, stream}, error));
        if (fputs(closing, stream) < 0 || fflush(stream) != 0)
            return fail_to_write(path, error);
        TRY(write_config(export, staging.partial, stem, id, path, error));
    }
    return staging_commit(&staging, error);
}
