// Chooses what an export holds, and writes the tidy table.
#include "host/store/csv/export.h"

#include <string.h>

#include "host/base/memory.h"
#include "host/formats/csv.h"
#include "host/formats/output_file.h"
#include "host/store/csv/columns.h"
#include "host/store/csv/printer.h"

static kc_status choose_variables(Export *export, kc_error *error) {
    const kc_fit *fit = export->fit;
    const char *const *wanted = export->options->variables;
    for (const char *const *name = wanted; name && *name; name++)
        if (!fit_variable(fit, *name))
            return FAIL(error, KC_BAD_INPUT, "the fit has no variable named %s%s", *name,
                        strchr(*name, '[') ? "; an export takes whole variables" : "");
    export->is_nuts = true;
    for (int i = 0; i < STAN_STATISTIC_COUNT; i++)
        export->is_nuts &= fit_statistic(fit, STAN_STATISTICS[i].name) != NULL;
    for (int i = 0; i < STAN_STATISTIC_COUNT && export->is_nuts; i++)
        g_ptr_array_add(export->variables, (void *)fit_statistic(fit, STAN_STATISTICS[i].name));
    for (guint i = 0; i < fit->variables->len; i++) {
        Variable *variable = fit->variables->pdata[i];
        if (variable->info.role != KC_STATISTIC && variable->columns > 0 &&
            (!wanted || g_strv_contains(wanted, variable->info.name)))
            g_ptr_array_add(export->variables, variable);
    }
    return require_memory((double)fit->columns * NAME_BYTES, "the header", error);
}

void export_append_names(const Export *export, GString *header) {
    for (guint v = 0; v < export->variables->len; v++) {
        const Variable *variable = export->variables->pdata[v];
        g_autoptr(Arena) arena = arena_new();
        for (int64_t i = 0; i < variable->columns; i++) {
            char *name = variable->info.role == KC_STATISTIC
                             ? arena_printf(arena, "%s", STAN_STATISTICS[v].column)
                             : variable_element_name(variable, i, arena);
            if (export->options->format == KC_STAN_CSV) // From a[1,2] to a.1.2
                g_strdelimit(name, "[,", '.')[strcspn(name, "]")] = '\0';
            csv_add_text(header, name);
        }
    }
}

static kc_status write_to_file(void *file, const char *text, size_t length, kc_error *error) {
    return output_file_write(file, text, length, error);
}

static kc_status export_tidy(const Export *export, const char *path, kc_error *error) {
    g_autoptr(OutputFile) file = NULL;
    TRY(output_file_open(path, export->options->overwrite, &file, error));
    g_autoptr(GString) header = g_string_new(".chain,.iteration,.draw,");
    export_append_names(export, header);
    csv_end_row(header);
    TRY(output_file_write(file, header->str, header->len, error));
    const LineFormat format = {export->variables, .chain_length = export->draws};
    Printer *printer = printer_new(export->fit, format, &export->options->progress, export->arena);
    TRY(printer_print(printer, fit_length(export->fit), write_to_file, file, error));
    return output_file_commit(file, error);
}

kc_status kc_fit_export(const kc_fit *fit, const char *path, const kc_export_options *options,
                        kc_error *error) {
    REQUIRE(error, fit, path);
    const kc_export_options defaults = {0};
    g_autoptr(Arena) arena = arena_new();
    Export export = {fit, options ? options : &defaults, arena, .variables = arena_list(arena)};
    if (fit_length(fit) < 1)
        return FAIL(error, KC_BAD_INPUT, "the fit has no draws to export");
    export.chains = export.options->chains ? export.options->chains : fit->run.chains;
    if (export.chains < 1 || fit->run.chains % export.chains != 0)
        return FAIL(error, KC_BAD_OPTION,
                    "the fit's %d chains cannot be joined into %d of equal length", fit->run.chains,
                    export.chains);
    export.draws = fit_length(fit) / export.chains;
    TRY(choose_variables(&export, error));
    return export.options->format == KC_TIDY_CSV ? export_tidy(&export, path, error)
                                                 : export_stan_csv(&export, path, error);
}
