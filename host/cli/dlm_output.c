#include "host/cli/dlm_output.h"

#include <math.h>
#include <stdio.h>

#include "host/cli/summary_output.h"
#include "host/cli/table.h"
#include "host/cli/text.h"

// Starts a series' table with the headings of its times and its values.
static Table *start_table(Arena *arena, const DlmNames *names, int series) {
    Table *table = table_new(arena, "");
    table_right(table, "time");
    table_right(table, names->series.names[series]);
    return table;
}

static void start_row(Arena *arena, Table *table, const DlmNames *names, int series, int64_t t) {
    const kc_columns *columns = &names->series;
    const double y = t < columns->rows ? columns->values[series * columns->rows + t] : NAN;
    table_right(table, arena_printf(arena, "%lld", (long long)t + 1));
    table_number(table, isnan(y) ? "-" : arena_printf(arena, "%.12g", y));
}

// --- A fit.

// The rows of `state` run through the series first, then the times, then the parts.
static void print_bands(Arena *arena, const DlmNames *names, const kc_summary *summary,
                        const kc_summary_row *rows, int series) {
    Table *table = start_table(arena, names, series);
    for (int part = 0; part < names->parts.count; part++) {
        table_right(table, names->parts.part[part].name);
        for (int q = 0; q < summary->quantile_count; q++)
            table_right(table,
                        arena_printf(arena, "%s%%", summary_percent(arena, summary->quantiles[q])));
    }
    table_end_row(table);
    for (int64_t t = 0; t < names->series.rows; t++) {
        start_row(arena, table, names, series, t);
        for (int part = 0; part < names->parts.count; part++) {
            const kc_summary_row *row =
                &rows[(part * names->series.rows + t) * names->series.count + series];
            const int decimals = decimals_for(row->sd);
            table_number(table, format_rounded(arena, row->mean, decimals));
            for (int q = 0; q < summary->quantile_count; q++)
                table_number(table, format_rounded(arena, row->quantiles[q], decimals));
        }
        table_end_row(table);
    }
    table_print(table);
    putchar('\n');
}

static void print_states(Arena *arena, const void *job, const kc_summary *summary) {
    const DlmNames *names = job;
    int64_t first = 0;
    while (first < summary->row_count && !summary_row_is(&summary->rows[first], "state"))
        first++;
    for (int s = 0; s < names->series.count && first < summary->row_count; s++)
        print_bands(arena, names, summary, &summary->rows[first], s);
}

static void put_names(const void *job, json_object *object) {
    const DlmNames *names = job;
    json_put_texts(object, "series", names->series.names, names->series.count);
    json_object *parts = json_put_array(object, "parts");
    for (int part = 0; part < names->parts.count; part++) {
        json_object *entry = json_append_object(parts);
        json_put_text(entry, "name", names->parts.part[part].name);
        json_put_bool(entry, "static", names->parts.part[part].is_static);
    }
}

Annex dlm_annex(const DlmNames *names) { return (Annex){print_states, put_names, names}; }

// --- The filter and the smoother.

static int64_t part_offset(const DlmNames *names, const kc_kalman *kalman, int series, int part) {
    return ((int64_t)series * names->parts.count + part) * kalman->times;
}

static void add_estimate(Arena *arena, Table *table, kc_estimate estimate) {
    const double sd = sqrt(estimate.variance);
    const int decimals = decimals_for(sd) + 1;
    table_number(table, format_rounded(arena, estimate.mean, decimals));
    table_number(table, format_rounded(arena, sd, decimals));
}

static void add_headings(Arena *arena, Table *table, const char *kind, const char *name) {
    table_right(table, arena_printf(arena, "%s%s", kind, name));
    table_right(table, "sd");
}

static void print_kalman_table(Arena *arena, const DlmNames *names, const kc_kalman *kalman,
                               int series) {
    Table *table = start_table(arena, names, series);
    add_headings(arena, table, "predicted", "");
    for (int part = 0; part < names->parts.count; part++) {
        add_headings(arena, table, "filtered_", names->parts.part[part].name);
        add_headings(arena, table, "smoothed_", names->parts.part[part].name);
    }
    table_end_row(table);
    for (int64_t t = 0; t < kalman->times; t++) {
        start_row(arena, table, names, series, t);
        add_estimate(arena, table, kalman->predicted[series * kalman->times + t]);
        for (int part = 0; part < names->parts.count; part++) {
            const int64_t at = part_offset(names, kalman, series, part) + t;
            add_estimate(arena, table, kalman->filtered[at]);
            add_estimate(arena, table, kalman->smoothed[at]);
        }
        table_end_row(table);
    }
    table_print(table);
}

void dlm_print_kalman(Arena *arena, const DlmNames *names, const kc_kalman *kalman) {
    for (int s = 0; s < names->series.count; s++) {
        if (s > 0)
            putchar('\n');
        print_kalman_table(arena, names, kalman, s);
        printf("\nLog likelihood %.10g\n", kalman->log_likelihoods[s]);
    }
}

static void put_estimates(json_object *object, const char *key, const kc_estimate *estimates,
                          int64_t count) {
    json_object *both = json_put_object(object, key);
    json_object *means = json_put_array(both, "mean"),
                *variances = json_put_array(both, "variance");
    for (int64_t t = 0; t < count; t++) {
        json_object_array_add(means, json_number(estimates[t].mean));
        json_object_array_add(variances, json_number(estimates[t].variance));
    }
}

void dlm_print_kalman_json(const DlmNames *names, const kc_kalman *kalman) {
    json_object *object = json_object_new_object(), *all = json_put_array(object, "series");
    for (int s = 0; s < names->series.count; s++) {
        json_object *series = json_append_object(all);
        json_put_text(series, "name", names->series.names[s]);
        json_put_number(series, "log_likelihood", kalman->log_likelihoods[s]);
        put_estimates(series, "predicted", kalman->predicted + s * kalman->times, kalman->times);
        json_object *parts = json_put_array(series, "parts");
        for (int part = 0; part < names->parts.count; part++) {
            const int64_t at = part_offset(names, kalman, s, part);
            json_object *entry = json_append_object(parts);
            json_put_text(entry, "name", names->parts.part[part].name);
            put_estimates(entry, "filtered", kalman->filtered + at, kalman->times);
            put_estimates(entry, "smoothed", kalman->smoothed + at, kalman->times);
        }
    }
    json_print(object);
}
