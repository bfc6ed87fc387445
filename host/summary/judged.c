#include "host/summary/judged.h"

kc_status summarise_judged(kc_fit *fit, const kc_progress *progress, kc_summary **summary,
                           kc_error *error) {
    g_autoptr(GPtrArray) judged = g_ptr_array_new();
    for (guint i = 0; i < fit->variables->len; i++) {
        Variable *variable = fit->variables->pdata[i];
        if (variable->info.is_judged || variable->info.role == KC_STATISTIC)
            g_ptr_array_add(judged, variable);
    }
    kc_fit part = *fit;
    part.variables = judged;
    TRY(kc_fit_summarise(&part, &(kc_summary_options){.progress = *progress}, summary, error));
    fit->run.seconds.diagnostics = (*summary)->run.seconds.diagnostics;
    return KC_OK;
}

kc_status find_failed_verdict(const kc_fit *fit, const kc_progress *progress, Arena *arena,
                              const char **verdict, kc_error *error) {
    kc_fit untimed = *fit;
    g_autoptr(kc_summary) summary = NULL;
    TRY(summarise_judged(&untimed, progress, &summary, error));
    *verdict = summary->converged ? NULL : arena_printf(arena, "%s", summary->verdict);
    return KC_OK;
}
