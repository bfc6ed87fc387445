// A report as it is built. Its functions take plain text, and escape it.
#ifndef KILOCHAIN_REPORT_PAGE_H
#define KILOCHAIN_REPORT_PAGE_H

#include <locale.h>

#include "host/base/error.h"
#include "host/report/figure.h"
#include "kilochain/report.h"

// While it is open the thread is in the C locale, since SVG's numbers need a decimal point.
typedef struct {
    Arena *arena; // For all that is needed only until the page is finished.
    kc_report_options options;
    GString *body;
    GPtrArray *figures;
    locale_t outer_locale;
} Page;

// The options may be NULL. The title serves if they have none.
Page page_open(const kc_report_options *options, const char *title);
kc_report *page_finish(const Page *page);
void page_close(Page *page);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Page, page_close)

typedef enum { MOOD_NEUTRAL, MOOD_GOOD, MOOD_BAD } Mood;

typedef struct {
    Mood mood;
    const char *subject; // Or NULL.
    const char *text;
    const char *const *warnings; // [warning_count]
    int warning_count;
    const char *facts;
} Verdict;

void page_add_verdict(Page *page, const Verdict *verdict);

// A figure with no panels is left out.
void page_add_figure(Page *page, Figure *figure);

void page_add_section(Page *page, const char *heading, const char *caption);
void page_add_subheading(Page *page, const char *heading);

// `rows` holds lists of cells, the headings first. The first `text_columns` are set to the left.
// Unless `folded_under` is NULL, the table stays hidden until the reader clicks that text.
void page_add_table(Page *page, const GPtrArray *rows, int text_columns, const char *folded_under);

// Appends a row to such a table, and cells to such a row.
GPtrArray *row_new(Arena *arena, GPtrArray *rows);
static inline void list_add(GPtrArray *list, const void *item) {
    g_ptr_array_add(list, (void *)item);
}

#endif
