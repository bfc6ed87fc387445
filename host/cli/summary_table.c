// Each row is rounded to suit its own spread. A long table shows the first rows of each variable.
#include "host/cli/summary_table.h"

#include <math.h>
#include <string.h>

#include "host/cli/summary_output.h"
#include "host/cli/table.h"
#include "host/cli/text.h"

enum { MOST_ROWS = 100 };

#define REPLICATE_SUFFIX "_rep"

// Consecutive rows of one variable.
typedef struct {
    const char *name;
    const kc_summary_row *const *rows;
    int64_t count;
    const char *const *observed; // [count], or NULL.
} Group;

typedef struct {
    Arena *arena;
    const kc_summary *summary;
    Table *table;
    bool has_labels, has_observed, has_nested_rhat;
    int median_before; // The quantile that the median precedes; -1 if one of them is the median.
} Layout;

static bool is_scored(const kc_summary *summary, const kc_summary_row *row) {
    for (int i = 0; i < summary->predictive_count; i++) {
        if (summary_row_is(row, summary->predictives[i].name))
            return true;
    }
    return false;
}

// Log likelihoods have a table of their own, so they are left out of this one unless asked for.
static GPtrArray *default_rows(Arena *arena, const kc_summary *summary, const Results *results) {
    if (results->headline && !results->shows_all)
        return summary_pick_rows(arena, summary, results->headline);
    GPtrArray *rows = arena_list(arena);
    for (int64_t i = 0; i < summary->row_count; i++) {
        if (results->shows_all || !is_scored(summary, &summary->rows[i]))
            g_ptr_array_add(rows, (void *)&summary->rows[i]);
    }
    return rows;
}

// The data's column x, if the group is x_rep[1] to x_rep[n] and the column is as long.
static const char *const *find_observed(Arena *arena, kc_data *data, const Group *group) {
    if (!data || !g_str_has_suffix(group->name, REPLICATE_SUFFIX))
        return NULL;
    for (int64_t i = 0; i < group->count; i++) {
        g_autofree char *name = g_strdup_printf("%s[%lld]", group->name, (long long)i + 1);
        if (!g_str_equal(group->rows[i]->name, name))
            return NULL;
    }
    const int length = (int)(strlen(group->name) - strlen(REPLICATE_SUFFIX));
    const char *column = arena_printf(arena, "%.*s", length, group->name);
    const char *const *cells = NULL;
    int64_t count = 0;
    kc_error absent;
    const bool is_found = kc_data_labels(data, column, &cells, &count, &absent) == KC_OK;
    return is_found && count == group->count ? cells : NULL;
}

static GPtrArray *group_rows(Arena *arena, const GPtrArray *rows) {
    GPtrArray *groups = arena_list(arena);
    Group *group = NULL;
    for (guint i = 0; i < rows->len; i++) {
        const kc_summary_row *row = rows->pdata[i];
        if (!group || !summary_row_is(row, group->name)) {
            group = ARENA_NEW(arena, Group, 1);
            group->name = arena_printf(arena, "%.*s", (int)strcspn(row->name, "["), row->name);
            group->rows = (const kc_summary_row *const *)&rows->pdata[i];
            g_ptr_array_add(groups, group);
        }
        group->count++;
    }
    return groups;
}

// The most rows of each variable that keep the table within its length.
static int64_t rows_that_fit(const GPtrArray *groups) {
    for (int64_t each = MOST_ROWS; each > 1; each--) {
        int64_t total = 0;
        for (guint i = 0; i < groups->len; i++)
            total += MIN(((const Group *)groups->pdata[i])->count, each);
        if (total <= MOST_ROWS)
            return each;
    }
    return 1;
}

static int median_position(const kc_summary *summary) {
    int position = 0;
    while (position < summary->quantile_count && summary->quantiles[position] < 0.5)
        position++;
    const bool is_quantile =
        position < summary->quantile_count && summary->quantiles[position] == 0.5;
    return is_quantile ? -1 : position;
}

static void add_headings(const Layout *layout) {
    const kc_summary *summary = layout->summary;
    Table *table = layout->table;
    table_text(table, "variable");
    if (layout->has_labels)
        table_text(table, "label");
    if (layout->has_observed)
        table_right(table, "observed");
    table_right(table, "mean");
    table_right(table, "sd");
    for (int i = 0; i <= summary->quantile_count; i++) {
        if (i == layout->median_before)
            table_right(table, "50%");
        if (i < summary->quantile_count)
            table_right(table, arena_printf(layout->arena, "%s%%",
                                            summary_percent(layout->arena, summary->quantiles[i])));
    }
    table_right(table, "rhat");
    if (layout->has_nested_rhat)
        table_right(table, "nested_rhat");
    table_right(table, "ess_bulk");
    table_right(table, "ess_tail");
    table_end_row(table);
}

static void add_number(const Layout *layout, double value, int decimals) {
    table_right(layout->table, format_rounded(layout->arena, value, decimals));
}

static void add_statistics(const Layout *layout, const kc_summary_row *row, int decimals) {
    add_number(layout, row->mean, decimals);
    add_number(layout, row->sd, decimals);
    for (int i = 0; i <= layout->summary->quantile_count; i++) {
        if (i == layout->median_before)
            add_number(layout, row->median, decimals);
        if (i < layout->summary->quantile_count)
            add_number(layout, row->quantiles[i], decimals);
    }
    add_number(layout, row->rhat, 3);
    if (layout->has_nested_rhat)
        add_number(layout, row->nested_rhat, 3);
    add_number(layout, row->ess_bulk, 0);
    add_number(layout, row->ess_tail, 0);
}

static int row_decimals(const kc_summary_row *row) { return decimals_for_draws(row->sd, row->mad); }

static void add_group(const Layout *layout, const Group *group, int64_t shown) {
    Table *table = layout->table;
    int most_decimals = G_MININT;
    for (int64_t i = 0; i < shown; i++) {
        if (!group->rows[i]->is_constant)
            most_decimals = MAX(most_decimals, row_decimals(group->rows[i]));
    }
    for (int64_t i = 0; i < shown; i++) {
        const kc_summary_row *row = group->rows[i];
        table_text(table, row->name);
        if (layout->has_labels)
            table_text(table, row->label ? row->label : "");
        if (layout->has_observed)
            table_right(table, group->observed ? group->observed[i] : "");
        if (row->is_constant) {
            table_right(table, arena_printf(layout->arena, "%.10g", row->mean));
            table_right(table, "constant");
        } else {
            // One more place than it needs lets a row match its neighbours.
            add_statistics(layout, row, MIN(row_decimals(row) + 1, most_decimals));
        }
        table_end_row(table);
    }
    if (shown < group->count) {
        table_text(table, arena_printf(layout->arena, "... %s more",
                                       format_count(layout->arena, group->count - shown)));
        table_end_row(table);
    }
}

void summary_print_table(Arena *arena, const kc_summary *summary, const Results *results) {
    const GPtrArray *picked = summary_pick_rows(arena, summary, results->variables);
    const GPtrArray *rows = picked ? picked : default_rows(arena, summary, results);
    if (!rows || rows->len == 0)
        return;
    const GPtrArray *groups = group_rows(arena, rows);

    Layout layout = {arena, summary, table_new(arena, ""),
                     .median_before = median_position(summary)};
    for (guint i = 0; i < groups->len; i++) {
        Group *group = groups->pdata[i];
        group->observed = find_observed(arena, results->observed, group);
        layout.has_observed |= group->observed != NULL;
        layout.has_labels |= group->rows[0]->label != NULL;
        layout.has_nested_rhat |=
            summary->run.superchain_size > 1 && !isnan(group->rows[0]->nested_rhat);
    }
    add_headings(&layout);

    const int64_t each = picked || results->shows_all ? rows->len : rows_that_fit(groups);
    bool is_cut_short = false;
    for (guint i = 0; i < groups->len; i++) {
        const Group *group = groups->pdata[i];
        add_group(&layout, group, MIN(group->count, each));
        is_cut_short |= group->count > each;
    }
    table_print(layout.table);
    if (is_cut_short)
        puts("\nSee every row with --all, or choose some with --variables.");
    putchar('\n');
}
