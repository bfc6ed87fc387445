// The summary as text: the variables, the predictive densities, the run, and the verdict last.
#include "host/cli/summary_output.h"
#include "host/cli/summary_table.h"
#include "host/cli/table.h"
#include "host/cli/text.h"

static void print_predictives(Arena *arena, const kc_summary *summary) {
    if (summary->predictive_count == 0)
        return;
    Table *table = table_new(arena, "");
    table_text(table, "log predictive density");
    table_right(table, "points");
    table_right(table, "pointwise sum");
    table_right(table, "joint");
    table_end_row(table);
    for (int i = 0; i < summary->predictive_count; i++) {
        const kc_predictive *predictive = &summary->predictives[i];
        table_text(table, predictive->name);
        table_right(table, format_count(arena, predictive->count));
        table_number(table, format_rounded(arena, predictive->pointwise_sum, 2));
        table_number(table, format_rounded(arena, predictive->joint, 2));
        table_end_row(table);
    }
    table_print(table);
    putchar('\n');
}

static void print_chains(Arena *arena, const kc_run *run) {
    printf("Draws    %s of %s", format_counted(arena, run->chains, "chain"),
           format_count(arena, run->draws));
    if (run->thin > 1)
        printf(" (thinned by %d)", run->thin);
    printf(", after %s; seed %llu\n", format_counted(arena, run->warmup, "warm-up iteration"),
           (unsigned long long)run->seed);
}

static void print_nuts(Arena *arena, const kc_summary *summary) {
    const kc_run *run = &summary->run;
    if (run->max_depth == 0)
        return;
    printf("NUTS     %s", format_counted(arena, summary->divergences, "divergence"));
    if (run->gradients > 0) // CmdStan's files do not tell.
        printf(", %s", format_counted(arena, run->gradients, "gradient"));
    printf(", acceptance target %.4g", run->adapt_delta);
    if (run->restarts > 0)
        printf(", %s restarted in warm-up", format_counted(arena, run->restarts, "chain"));
    putchar('\n');
}

static void print_seconds(const kc_seconds *seconds) {
    const struct {
        const char *name;
        double seconds;
    } phases[] = {{"compile", seconds->compile},
                  {"warm-up", seconds->warmup},
                  {"sampling", seconds->sampling},
                  {"diagnostics", seconds->diagnostics}};
    const int decimals = seconds->total < 1 ? 3 : seconds->total < 100 ? 2 : 0;
    printf("Time     %.*f s", decimals, seconds->total);
    const char *separator = ":";
    for (size_t i = 0; i < G_N_ELEMENTS(phases); i++) {
        if (phases[i].seconds > 0) {
            printf("%s %s %.*f", separator, phases[i].name, decimals, phases[i].seconds);
            separator = ",";
        }
    }
    putchar('\n');
}

void summary_print_text(Arena *arena, const kc_summary *summary, const Results *results) {
    summary_print_table(arena, summary, results);
    if (results->annex.print)
        results->annex.print(arena, results->annex.job, summary);
    print_predictives(arena, summary);
    print_chains(arena, &summary->run);
    print_nuts(arena, summary);
    printf("Device   %s\n", summary->run.device_name);
    print_seconds(&summary->run.seconds);
    putchar('\n');
    summary_print_warnings(summary);
    print_wrapped(stdout, summary->verdict, 0);
}
