#include "host/report/figure.h"

#include <math.h>

#include "host/report/styles.h"

enum {
    PAGE_WIDTH = 1000,
    GAP = 14,
    KEY_HEIGHT = 20,
    KEY_INDENT = 30,
    WIDEST_KEY = 290,
    BORDER = 8
};

static const char *const KEY_SHAPES[] = {
    [KEY_LINE] = "<path class=\"line\" d=\"M2 10h22\"/>",
    [KEY_THREAD] = "<path class=\"thread\" d=\"M2 10l5-4 5 8 6-7 6 3\"/>",
    [KEY_DOT] = "<path class=\"dots\" d=\"M18 10h0\"/>",
    [KEY_MARK] = "<path class=\"marks\" d=\"M15 7l6 6m0-6l-6 6\"/>",
    [KEY_BARS] = "<path class=\"bars\" d=\"M8 4h16v12H8z\"/>",
    [KEY_INTERVAL] = "<path class=\"outer\" d=\"M0 10h26\"/><path class=\"inner\" d=\"M6 10h14\"/>"
                     "<circle class=\"median\" cx=\"13\" cy=\"10\" r=\"3\"/>",
    [KEY_FAN] = "<path class=\"band\" d=\"M2 2h22v16H2z\"/><path class=\"band\" "
                "d=\"M2 6h22v8H2z\"/><path class=\"line\" d=\"M3 10h20\"/>",
};

Figure *figure_new(Arena *arena, const char *name, int columns, const char *heading,
                   const char *caption) {
    const Figure figure = {
        arena, name, heading, caption, columns, arena_list(arena), arena_list(arena)};
    return arena_copy(arena, &figure, 1, sizeof figure);
}

static Box *box_new(Arena *arena, double width, double height) {
    return arena_copy(arena, &(Box){width, height, markup_new(arena)}, 1, sizeof(Box));
}

Box *figure_add_panel(Figure *figure, double height) {
    const double width = floor((double)(PAGE_WIDTH + GAP) / figure->columns) - GAP;
    Box *panel = box_new(figure->arena, width, ceil(height));
    g_ptr_array_add(figure->panels, panel);
    return panel;
}

static gboolean have_same_content(const void *a, const void *b) {
    return g_string_equal(((const Box *)a)->content, ((const Box *)b)->content);
}

void figure_add_key(Figure *figure, KeyShape shape, const char *colour, const char *text) {
    Arena *arena = figure->arena;
    text = text_elide(arena, text, WIDEST_KEY);
    Box *key = box_new(arena, ceil(KEY_INDENT + text_width(text) + GAP), KEY_HEIGHT);
    g_string_printf(key->content, "<g class=\"%s\">%s</g><text x=\"%d\" y=\"14\">%s</text>", colour,
                    KEY_SHAPES[shape], KEY_INDENT, markup_escape(arena, text));
    if (!g_ptr_array_find_with_equal_func(figure->keys, key, have_same_content, NULL))
        g_ptr_array_add(figure->keys, key);
}

const char *palette(int n) { return (const char *[]){"c0", "c1", "c2", "c3"}[n % 4]; }

static void append_boxes(GString *html, const GPtrArray *boxes) {
    for (guint i = 0; i < boxes->len; i++) {
        const Box *box = boxes->pdata[i];
        g_string_append_printf(
            html, "<svg width=\"%g\" height=\"%g\" viewBox=\"0 0 %g %g\" role=\"img\">%s</svg>\n",
            box->width, box->height, box->width, box->height, box->content->str);
    }
    g_string_append(html, "</div>");
}

void figure_append_html(const Figure *figure, GString *html) {
    g_string_append_printf(html,
                           "<figure id=\"%s\"><h2>%s</h2><figcaption>%s</figcaption>\n"
                           "<div class=\"legend\">",
                           figure->name, markup_escape(figure->arena, figure->heading),
                           markup_escape(figure->arena, figure->caption));
    append_boxes(html, figure->keys);
    g_string_append_printf(html, "<div class=\"panels of%d\">", figure->columns);
    append_boxes(html, figure->panels);
    g_string_append(html, "</figure>\n");
}

// Sets the boxes in rows under what the sheet holds, and lengthens it.
static void flow(Box *sheet, const GPtrArray *boxes, double gap) {
    double x = 0, top = sheet->height;
    for (guint i = 0; i < boxes->len; i++) {
        const Box *box = boxes->pdata[i];
        if (x > 0 && x + box->width > sheet->width) {
            x = 0;
            top = sheet->height;
        }
        g_string_append_printf(sheet->content, "<g transform=\"translate(%g %g)\">%s</g>\n",
                               BORDER + x, top, box->content->str);
        x += box->width + gap;
        sheet->height = fmax(sheet->height, top + box->height + BORDER);
    }
}

void figure_append_svg(const Figure *figure, GString *svg) {
    const Box *panel = figure->panels->pdata[0];
    const int across = MIN(figure->columns, (int)figure->panels->len);
    Box *sheet = box_new(figure->arena, across * (panel->width + GAP) - GAP, BORDER);
    flow(sheet, figure->keys, 0);
    flow(sheet, figure->panels, GAP);
    const double width = sheet->width + 2 * BORDER;
    g_string_append_printf(
        svg,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%g\" height=\"%g\" "
        "viewBox=\"0 0 %g %g\"><title>%s</title><desc>%s</desc>\n<style>%s</style>\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s</svg>\n",
        width, sheet->height, width, sheet->height, markup_escape(figure->arena, figure->heading),
        markup_escape(figure->arena, figure->caption), PICTURE_STYLE, sheet->content->str);
}
