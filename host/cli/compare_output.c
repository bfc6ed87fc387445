#include "host/cli/compare_output.h"

#include <math.h>

#include "host/cli/json.h"
#include "host/cli/table.h"
#include "host/cli/text.h"

// Smaller differences in elpd tell little, whatever their error (Sivula et al. 2020).
#define SMALL_DIFFERENCE 4.0

typedef struct {
    const char *name;
    size_t offset;
} Member;

#define MEMBER(Type, name)                                                                         \
    { #name, offsetof(Type, name) }
enum { ESTIMATES_PER_CRITERION = 3 };
static const Member ESTIMATES[] = {
    MEMBER(kc_loo, elpd_loo),  MEMBER(kc_loo, p_loo),  MEMBER(kc_loo, looic),
    MEMBER(kc_loo, elpd_waic), MEMBER(kc_loo, p_waic), MEMBER(kc_loo, waic),
};
static const Member TERMS[] = {
    MEMBER(kc_loo_point, elpd_loo),  MEMBER(kc_loo_point, mcse_elpd_loo),
    MEMBER(kc_loo_point, p_loo),     MEMBER(kc_loo_point, pareto_k),
    MEMBER(kc_loo_point, ess),       MEMBER(kc_loo_point, r_eff),
    MEMBER(kc_loo_point, elpd_waic), MEMBER(kc_loo_point, p_waic),
};

static kc_total estimate_of(const kc_loo *loo, const Member *member) {
    return G_STRUCT_MEMBER(kc_total, loo, member->offset);
}

static double term_of(const kc_loo *loo, int64_t observation, const Member *member) {
    return G_STRUCT_MEMBER(double, &loo->points[observation], member->offset);
}

static void print_warnings(const Comparison *comparison) {
    int files = 0;
    for (int i = 0; i < comparison->count; i++) {
        const kc_loo *loo = comparison->loos[i];
        for (int w = 0; w < loo->warning_count; w++)
            print_warning("%s: %s", comparison->names[i], loo->warnings[w]);
        files += g_file_test(comparison->names[i], G_FILE_TEST_IS_REGULAR);
    }
    if (files > 1)
        print_warning("Each CSV file is taken for a fit of its own. To join chains into one fit, "
                      "quote their pattern: 'output_*.csv'.");
}

// --- Text.

static void add_headings(Table *table, const char *first, const char *const *rest) {
    table_text(table, first);
    for (; *rest; rest++)
        table_right(table, *rest);
    table_end_row(table);
}

static void add_estimate(Arena *arena, Table *table, kc_total estimate) {
    table_number(table, format_rounded(arena, estimate.value, 1));
    table_number(table, format_rounded(arena, estimate.se, 1));
}

static void finish(const Table *table) {
    table_print(table);
    putchar('\n');
}

static void print_pointwise(Arena *arena, const char *name, const kc_loo *loo) {
    Table *table = table_new(arena, "");
    table_text(table, name);
    for (size_t t = 0; t < G_N_ELEMENTS(TERMS); t++)
        table_right(table, TERMS[t].name);
    table_end_row(table);
    const kc_variable *info = &loo->variable;
    for (int64_t i = 0; i < loo->count; i++) {
        table_text(table, format_element(arena, info->name, info->rank, info->dims, i));
        for (const Member *term = TERMS; term < TERMS + G_N_ELEMENTS(TERMS); term++)
            table_number(table, format_rounded(arena, term_of(loo, i, term),
                                               g_str_equal(term->name, "ess") ? 0 : 3));
        table_end_row(table);
    }
    finish(table);
}

static void print_pareto_k(Arena *arena, const kc_loo *loo) {
    double least_ess = NAN;
    for (int64_t i = 0; i < loo->count; i++)
        if (loo->points[i].pareto_k <= loo->k_threshold)
            least_ess = fmin(least_ess, loo->points[i].ess);
    const char *ranges[] = {arena_printf(arena, "good, up to %.2g", loo->k_threshold),
                            "bad, up to 1", "very bad"};
    const int64_t counts[] = {loo->count - loo->high_k_count,
                              loo->high_k_count - loo->extreme_k_count, loo->extreme_k_count};
    Table *table = table_new(arena, "");
    add_headings(table, "Pareto k", (const char *[]){"count", "least ESS", NULL});
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        table_text(table, ranges[i]);
        table_right(table, format_count(arena, counts[i]));
        table_right(table, format_rounded(arena, i == 0 ? least_ess : NAN, 0));
        table_end_row(table);
    }
    finish(table);
}

static void print_one(Arena *arena, const kc_loo *loo) {
    Table *table = table_new(arena, "");
    add_headings(table, "", (const char *[]){"estimate", "se", NULL});
    for (size_t i = 0; i < G_N_ELEMENTS(ESTIMATES); i++) {
        table_text(table, ESTIMATES[i].name);
        add_estimate(arena, table, estimate_of(loo, &ESTIMATES[i]));
        table_end_row(table);
    }
    finish(table);
    print_pareto_k(arena, loo);
    printf("From %s draws of the %s elements of %s.", format_count(arena, loo->draws),
           format_count(arena, loo->count), loo->variable.name);
    if (!isnan(loo->mcse_elpd_loo))
        printf(" The Monte Carlo error of elpd_loo is %.2g.", loo->mcse_elpd_loo);
    putchar('\n');
}

static const char *conclusion(Arena *arena, const Comparison *comparison) {
    const kc_rank *best = &comparison->ranks[0], *next = &comparison->ranks[1];
    const char *first = comparison->names[best->index], *second = comparison->names[next->index];
    const double lead = -next->elpd_diff.value, se = next->elpd_diff.se;
    const bool is_doubtful =
        comparison->loos[best->index]->high_k_count + comparison->loos[next->index]->high_k_count >
        0;
    const char *doubt = is_doubtful ? " High Pareto k makes this uncertain." : "";
    if (lead < SMALL_DIFFERENCE)
        return arena_printf(arena,
                            "%s and %s predict about equally well: they differ by under %g.%s",
                            first, second, SMALL_DIFFERENCE, doubt);
    if (!(lead > 2 * se))
        return arena_printf(arena, "%s leads %s, but by under two standard errors.%s", first,
                            second, doubt);
    return arena_printf(arena, "%s predicts best, %.1f standard errors ahead of %s.%s", first,
                        lead / se, second, doubt);
}

static void print_ranking(Arena *arena, const Comparison *comparison) {
    const Member *shown = ESTIMATES + ESTIMATES_PER_CRITERION * (size_t)comparison->criterion;
    Table *table = table_new(arena, "");
    add_headings(table, "fit",
                 (const char *[]){"elpd_diff", "se_diff", shown[0].name, "se", shown[1].name, "se",
                                  shown[2].name, "se", "high k", NULL});
    for (const kc_rank *rank = comparison->ranks; rank < comparison->ranks + comparison->count;
         rank++) {
        const kc_loo *loo = comparison->loos[rank->index];
        table_text(table, comparison->names[rank->index]);
        add_estimate(arena, table, rank->elpd_diff);
        for (int i = 0; i < ESTIMATES_PER_CRITERION; i++)
            add_estimate(arena, table, estimate_of(loo, &shown[i]));
        table_right(table, format_count(arena, loo->high_k_count));
        table_end_row(table);
    }
    finish(table);
    print_wrapped(stdout, conclusion(arena, comparison), 0);
}

void comparison_print_text(Arena *arena, const Comparison *comparison) {
    for (int i = 0; i < comparison->count && comparison->is_pointwise; i++)
        print_pointwise(arena, comparison->names[i], comparison->loos[i]);
    if (comparison->count == 1)
        print_one(arena, comparison->loos[0]);
    else
        print_ranking(arena, comparison);
    print_warnings(comparison);
}

// --- JSON.

static void put_pointwise(json_object *object, const kc_loo *loo) {
    for (size_t t = 0; t < G_N_ELEMENTS(TERMS); t++) {
        json_object *array = json_put_array(object, TERMS[t].name);
        for (int64_t i = 0; i < loo->count; i++)
            json_object_array_add(array, json_number(term_of(loo, i, &TERMS[t])));
    }
}

static void put_loo(Arena *arena, json_object *object, const kc_loo *loo) {
    for (size_t i = 0; i < G_N_ELEMENTS(ESTIMATES); i++) {
        const kc_total estimate = estimate_of(loo, &ESTIMATES[i]);
        json_put_number(object, ESTIMATES[i].name, estimate.value);
        json_put_number(object, arena_printf(arena, "se_%s", ESTIMATES[i].name), estimate.se);
    }
    json_put_number(object, "mcse_elpd_loo", loo->mcse_elpd_loo);
    json_put_text(object, "variable", loo->variable.name);
    json_put_integer(object, "observations", loo->count);
    json_put_integer(object, "draws", loo->draws);
    json_put_number(object, "k_threshold", loo->k_threshold);
    json_put_integer(object, "high_k_count", loo->high_k_count);
    json_put_integer(object, "extreme_k_count", loo->extreme_k_count);
    json_put_texts(object, "warnings", loo->warnings, loo->warning_count);
}

void comparison_print_json(Arena *arena, const Comparison *comparison) {
    json_object *object = json_object_new_object();
    json_put_text(object, "criterion", comparison->criterion == KC_CRITERION_WAIC ? "waic" : "loo");
    json_object *seconds = json_put_object(object, "seconds");
    json_put_number(seconds, "load", comparison->load_seconds);
    json_put_number(seconds, "reduce", comparison->reduce_seconds);
    json_object *fits = json_put_array(object, "fits");
    for (const kc_rank *rank = comparison->ranks; rank < comparison->ranks + comparison->count;
         rank++) {
        json_object *fit = json_append_object(fits);
        json_put_text(fit, "fit", comparison->names[rank->index]);
        json_put_number(fit, "elpd_diff", rank->elpd_diff.value);
        json_put_number(fit, "se_diff", rank->elpd_diff.se);
        put_loo(arena, fit, comparison->loos[rank->index]);
        if (comparison->is_pointwise)
            put_pointwise(json_put_object(fit, "pointwise"), comparison->loos[rank->index]);
    }
    print_warnings(comparison);
    json_print(object);
}
