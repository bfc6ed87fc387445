// What a report on fits says in words and numbers: the verdicts and the tables.
#include <inttypes.h>

#include "host/base/numerals.h"
#include "host/report/sections.h"

enum { SHORT_TABLE = 12, NAMED_TABLE = 60, LONG_TABLE = 500 };

static const char *describe_run(Arena *arena, const kc_summary *summary) {
    const kc_run *run = &summary->run;
    GString *text = markup_new(arena);
    g_string_printf(text, "%s of %s", format_counted(arena, run->chains, "chain"),
                    format_counted(arena, run->draws, "draw"));
    if (run->thin > 1)
        g_string_append_printf(text, " (thinned by %d)", run->thin);
    g_string_append_printf(text, " after %s",
                           format_counted(arena, run->warmup, "warm-up iteration"));
    if (run->max_depth > 0)
        g_string_append_printf(text, "; %s at an acceptance target of %.4g",
                               format_counted(arena, summary->divergences, "divergence"),
                               run->adapt_delta);
    g_string_append_printf(text, "; seed %" PRIu64 "; %s.", run->seed, run->device_name);
    return text->str;
}

void add_verdicts(Page *page, const Subjects *subjects) {
    for (const Subject *at = subjects->at; at < subjects->at + subjects->count; at++) {
        const kc_summary *summary = at->summary;
        page_add_verdict(page, &(Verdict){summary->converged ? MOOD_GOOD : MOOD_BAD,
                                          subjects->count > 1 ? at->name : NULL, summary->verdict,
                                          summary->warnings, summary->warning_count,
                                          describe_run(page->arena, summary)});
    }
}

typedef struct {
    bool has_labels, has_nested_rhat;
} Columns;

static void add_headings(GPtrArray *row, Columns columns) {
    const char *const headings[] = {"variable",
                                    columns.has_labels ? "label" : NULL,
                                    "mean",
                                    "sd",
                                    "5%",
                                    "50%",
                                    "95%",
                                    "R-hat",
                                    columns.has_nested_rhat ? "nested R-hat" : NULL,
                                    "bulk ESS",
                                    "tail ESS"};
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        if (headings[i])
            list_add(row, headings[i]);
}

static void add_cells(Arena *arena, GPtrArray *cells, Columns columns, const Element *element) {
    const kc_summary_row *row = element->row;
    list_add(cells, row->name);
    if (columns.has_labels)
        list_add(cells, row->label ? row->label : "");
    if (row->is_constant) {
        list_add(cells, arena_printf(arena, "%.10g", row->mean));
        list_add(cells, "constant");
        return;
    }
    const Interval interval = element_interval(element);
    const double values[] = {row->mean, row->sd, interval.outer_low, row->median,
                             interval.outer_high};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        list_add(cells, format_rounded(arena, values[i], decimals_for_draws(row->sd, row->mad)));
    list_add(cells, format_rounded(arena, row->rhat, 3));
    if (columns.has_nested_rhat)
        list_add(cells, format_rounded(arena, row->nested_rhat, 3));
    list_add(cells, format_rounded(arena, row->ess_bulk, 0));
    list_add(cells, format_rounded(arena, row->ess_tail, 0));
}

static void add_table(Page *page, const Subject *subject, const GPtrArray *elements,
                      const char *folded_under) {
    Columns columns = {0};
    for (guint i = 0; i < elements->len; i++) {
        const kc_summary_row *row = ((const Element *)elements->pdata[i])->row;
        columns.has_labels |= row->label != NULL;
        columns.has_nested_rhat |=
            subject->fit->run.superchain_size > 1 && !isnan(row->nested_rhat);
    }
    GPtrArray *rows = arena_list(page->arena);
    add_headings(row_new(page->arena, rows), columns);
    for (guint i = 0; i < elements->len; i++)
        add_cells(page->arena, row_new(page->arena, rows), columns, elements->pdata[i]);
    page_add_table(page, rows, 1 + columns.has_labels, folded_under);
}

// A subject's elements lie in one array, in the model's order.
static int by_address(const void *left, const void *right) {
    const Element *a = *(Element *const *)left, *b = *(Element *const *)right;
    return (a > b) - (a < b);
}

// A variable that has a figure of its own competes with its worst element alone.
static GPtrArray *pick_short(Arena *arena, const Subject *subject) {
    GPtrArray *elements = arena_list(arena);
    for (guint g = 0; g < subject->groups->len; g++) {
        const Group *group = subject->groups->pdata[g];
        g_ptr_array_extend(elements,
                           has_own_figure(subject, group) ? pick_worst(arena, group->shown, 1)
                                                          : group->shown,
                           NULL, NULL);
    }
    return pick_worst(arena, elements, SHORT_TABLE);
}

static void add_tables(Page *page, const Subject *subject) {
    Arena *arena = page->arena;
    const GPtrArray *shown = subject->shown;
    const guint room = page->options.variables ? NAMED_TABLE : SHORT_TABLE;
    if (shown->len <= room) {
        add_table(page, subject, shown, NULL);
        return;
    }
    add_table(page, subject, pick_short(arena, subject), NULL);
    GPtrArray *more = pick_worst(arena, shown, LONG_TABLE);
    g_ptr_array_sort(more, by_address);
    add_table(
        page, subject, more,
        arena_printf(arena, "These are the worst of each variable. Show %s%s rows.",
                     more->len < shown->len ? arena_printf(arena, "%u of the ", more->len) : "all ",
                     format_count(arena, shown->len)));
}

static void add_predictives(Page *page, const kc_summary *summary) {
    Arena *arena = page->arena;
    GPtrArray *rows = arena_list(arena), *row = row_new(arena, rows);
    const char *const headings[] = {"log predictive density", "points", "pointwise sum", "joint"};
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        list_add(row, headings[i]);
    for (int i = 0; i < summary->predictive_count; i++) {
        const kc_predictive *predictive = &summary->predictives[i];
        row = row_new(arena, rows);
        list_add(row, predictive->name);
        list_add(row, format_count(arena, predictive->count));
        list_add(row, format_rounded(arena, predictive->pointwise_sum, 2));
        list_add(row, format_rounded(arena, predictive->joint, 2));
    }
    page_add_table(page, rows, 1, NULL);
}

void add_summaries(Page *page, const Subjects *subjects) {
    page_add_section(page, "Summary",
                     "Each effective sample size (ESS) should pass 400. R-hat exceeds 1.01 in "
                     "sound short chains, so trust the verdict over that rule.");
    for (const Subject *at = subjects->at; at < subjects->at + subjects->count; at++) {
        if (subjects->count > 1)
            page_add_subheading(page, at->name);
        if (at->shown->len > 0)
            add_tables(page, at);
        if (at->summary->predictive_count > 0)
            add_predictives(page, at->summary);
    }
}
