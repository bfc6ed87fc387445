// The page is well-formed XML as well as HTML, so that either kind of parser reads it.
#include "host/report/page.h"

#include <string.h>

#include "host/formats/output_file.h"
#include "host/report/styles.h"

typedef struct {
    kc_report shown;
    Arena *arena;
} Report;

Page page_open(const kc_report_options *options, const char *title) {
    Arena *arena = arena_new();
    Page page = {arena, options ? *options : (kc_report_options){0}, markup_new(arena),
                 arena_list(arena), uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0))};
    if (!page.options.title)
        page.options.title = title;
    if (page.options.variables && !*page.options.variables)
        page.options.variables = NULL;
    return page;
}

void page_close(Page *page) {
    freelocale(uselocale(page->outer_locale));
    arena_free(page->arena);
}

static void add_element(Page *page, const char *tag, const char *style, const char *text) {
    g_string_append_printf(page->body, "<%s", tag);
    if (style)
        g_string_append_printf(page->body, " class=\"%s\"", style);
    g_string_append_printf(page->body, ">%s</%s>", markup_escape(page->arena, text), tag);
}

void page_add_verdict(Page *page, const Verdict *verdict) {
    g_string_append_printf(page->body, "<div class=\"verdict%s\"><p>",
                           (const char *[]){"", " passed", " failed"}[verdict->mood]);
    if (verdict->subject)
        add_element(page, "span", NULL, arena_printf(page->arena, "%s: ", verdict->subject));
    add_element(page, "strong", NULL, verdict->text);
    g_string_append(page->body, "</p><ul>");
    for (int i = 0; i < verdict->warning_count; i++)
        add_element(page, "li", NULL, verdict->warnings[i]);
    g_string_append(page->body, "</ul>");
    add_element(page, "p", "caption", verdict->facts);
    g_string_append(page->body, "</div>\n");
}

void page_add_figure(Page *page, Figure *figure) {
    if (figure->panels->len == 0)
        return;
    figure_append_html(figure, page->body);
    g_ptr_array_add(page->figures, figure);
}

void page_add_section(Page *page, const char *heading, const char *caption) {
    add_element(page, "h2", NULL, heading);
    add_element(page, "p", "caption", caption);
}

void page_add_subheading(Page *page, const char *heading) {
    add_element(page, "h3", NULL, heading);
}

GPtrArray *row_new(Arena *arena, GPtrArray *rows) {
    GPtrArray *row = arena_list(arena);
    g_ptr_array_add(rows, row);
    return row;
}

void page_add_table(Page *page, const GPtrArray *rows, int text_columns, const char *folded_under) {
    if (folded_under) {
        g_string_append(page->body, "<details>");
        add_element(page, "summary", NULL, folded_under);
    }
    g_string_append(page->body, "<div class=\"scroll\"><table>");
    for (guint r = 0; r < rows->len; r++) {
        const GPtrArray *row = rows->pdata[r];
        g_string_append(page->body, "<tr>");
        for (int c = 0; c < (int)row->len; c++)
            add_element(page, r == 0 ? "th" : "td", c < text_columns ? "text" : NULL,
                        row->pdata[c]);
        g_string_append(page->body, "</tr>\n");
    }
    g_string_append(page->body, folded_under ? "</table></div></details>\n" : "</table></div>\n");
}

kc_report *page_finish(const Page *page) {
    Arena *arena = arena_new();
    const char *title = markup_escape(page->arena, page->options.title);
    kc_figure *figures = ARENA_NEW(arena, kc_figure, page->figures->len);
    for (guint i = 0; i < page->figures->len; i++) {
        const Figure *figure = page->figures->pdata[i];
        GString *svg = markup_new(arena);
        figure_append_svg(figure, svg);
        figures[i] = (kc_figure){arena_printf(arena, "%s", figure->name), svg->str};
    }
    const char *html =
        arena_printf(arena,
                     "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"/>\n"
                     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n"
                     "<meta http-equiv=\"Content-Security-Policy\" "
                     "content=\"default-src 'none'; style-src 'unsafe-inline'\"/>\n"
                     "<title>%s</title>\n<style>%s\n%s</style></head>\n<body><h1>%s</h1>\n%s"
                     "<footer>Made by kilochain %s.</footer></body></html>\n",
                     title, PAGE_STYLE, PICTURE_STYLE, title, page->body->str, kc_version());
    Report *report = ARENA_NEW(arena, Report, 1);
    *report = (Report){{html, (int)page->figures->len, figures}, arena};
    return &report->shown;
}

kc_status kc_report_check_output(const char *path, bool overwrite, kc_error *error) {
    REQUIRE(error, path);
    return output_file_check(path, overwrite, error);
}

static kc_status find_figure(const kc_report *report, const char *name, const char **svg,
                             kc_error *error) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < report->figure_count; i++) {
        if (g_str_equal(report->figures[i].name, name)) {
            *svg = report->figures[i].svg;
            return KC_OK;
        }
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", report->figures[i].name);
    }
    return FAIL(error, KC_BAD_OPTION, "this report has no figure '%s'; it has %s", name,
                names->len > 0 ? names->str : "none");
}

kc_status kc_report_write(const kc_report *report, const char *figure, const char *path,
                          bool overwrite, kc_error *error) {
    REQUIRE(error, report, path);
    const char *text = report->html;
    if (figure)
        TRY(find_figure(report, figure, &text, error));
    g_autoptr(OutputFile) file = NULL;
    TRY(output_file_open(path, overwrite, &file, error));
    TRY(output_file_write(file, text, strlen(text), error));
    return output_file_commit(file, error);
}

void kc_report_free(kc_report *report) {
    if (report)
        arena_free(((Report *)report)->arena);
}
