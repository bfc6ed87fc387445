#include "host/cli/mixture_output.h"

#include <math.h>
#include <stdio.h>

#include "host/cli/table.h"
#include "host/cli/text.h"

enum { BAR_WIDTH = 40 };

typedef struct {
    const Results *results;
    double *chance_of; // [most + 1], the posterior of K.
    int most;
    bool has_density; // --keep may have left it out.
} Clusters;

static const kc_variable *find_variable(const kc_fit *fit, const char *name) {
    for (int i = 0; i < kc_fit_variable_count(fit); i++)
        if (g_str_equal(kc_fit_variable(fit, i)->name, name))
            return kc_fit_variable(fit, i);
    return NULL;
}

static kc_status tabulate_clusters(Arena *arena, Clusters *clusters, const kc_fit *fit,
                                   kc_error *error) {
    const int64_t length = (int64_t)kc_fit_run(fit)->chains * kc_fit_run(fit)->draws;
    const int components = (int)find_variable(fit, "occupied")->dims[0];
    double *draws = ARENA_NEW(arena, double, length);
    TRY(kc_fit_draws(fit, "K", draws, error));
    for (int64_t i = 0; i < length; i++) {
        if (!(draws[i] >= 0 && draws[i] <= components))
            return FAIL(error, KC_BAD_INPUT, "K is %g in a mixture of %d components", draws[i],
                        components);
        clusters->most = MAX(clusters->most, (int)draws[i]);
    }
    clusters->chance_of = ARENA_NEW(arena, double, clusters->most + 1);
    for (int64_t i = 0; i < length; i++)
        clusters->chance_of[(int)draws[i]]++;
    for (int k = 1; k <= clusters->most; k++)
        clusters->chance_of[k] /= (double)length;
    return KC_OK;
}

static void print_clusters(Arena *arena, const void *context,
                           const kc_summary *summary G_GNUC_UNUSED) {
    const Clusters *clusters = context;
    double likeliest = 0;
    for (int k = 1; k <= clusters->most; k++)
        likeliest = fmax(likeliest, clusters->chance_of[k]);
    Table *table = table_new(arena, "");
    table_right(table, "K");
    table_right(table, "probability");
    table_end_row(table);
    for (int k = 1; k <= clusters->most; k++) {
        if (clusters->chance_of[k] < 0.0005)
            continue;
        g_autofree char *bar =
            g_strnfill(lround(BAR_WIDTH * clusters->chance_of[k] / likeliest), '#');
        table_right(table, format_count(arena, k));
        table_number(table, format_rounded(arena, clusters->chance_of[k], 3));
        table_text(table, arena_printf(arena, "%s", bar));
        table_end_row(table);
    }
    table_print(table);
    if (!clusters->results->variables && !clusters->results->shows_all)
        puts(clusters->has_density
                 ? "\nSee the density with --variables dens, and the components too with --all."
                 : "\nSee the components with --all.");
    putchar('\n');
}

static void put_clusters(const void *context, json_object *object) {
    const Clusters *clusters = context;
    json_object *posterior = json_put_array(object, "clusters");
    for (int k = 1; k <= clusters->most; k++) {
        json_object *entry = json_append_object(posterior);
        json_put_integer(entry, "K", k);
        json_put_number(entry, "probability", clusters->chance_of[k]);
    }
}

kc_status mixture_annex(Arena *arena, const kc_fit *fit, Results *results, kc_error *error) {
    static const char *const HEADLINE[] = {"alpha", "K", "amu", "bmu", "bprec", NULL};
    if (!kc_fit_is_mixture(fit))
        return KC_OK;
    Clusters *clusters = ARENA_NEW(arena, Clusters, 1);
    clusters->results = results;
    clusters->has_density = find_variable(fit, "dens") != NULL;
    results->headline = HEADLINE;
    results->annex = (Annex){print_clusters, put_clusters, clusters};
    return tabulate_clusters(arena, clusters, fit, error);
}
