// A figure: panels of one width under a heading, a caption and a legend. In the page they flow to
// suit the screen; by themselves they make one SVG document.
#ifndef KILOCHAIN_REPORT_FIGURE_H
#define KILOCHAIN_REPORT_FIGURE_H

#include "host/report/markup.h"

// SVG content, with its size in pixels.
typedef struct {
    double width, height;
    GString *content;
} Box;

typedef struct {
    Arena *arena;
    const char *name, *heading, *caption;
    int columns;              // 2 or 3.
    GPtrArray *panels, *keys; // Of Box.
} Figure;

Figure *figure_new(Arena *arena, const char *name, int columns, const char *heading,
                   const char *caption);

Box *figure_add_panel(Figure *figure, double height);

// The samples in a legend. A fan is two bands and their median.
typedef enum { KEY_LINE, KEY_THREAD, KEY_DOT, KEY_MARK, KEY_BARS, KEY_INTERVAL, KEY_FAN } KeyShape;

// `colour` is a class of PICTURE_STYLE. A key that the figure has already is not added again.
void figure_add_key(Figure *figure, KeyShape shape, const char *colour, const char *text);

// The class of the n-th colour of the palette.
const char *palette(int n);

void figure_append_html(const Figure *figure, GString *html);
void figure_append_svg(const Figure *figure, GString *svg);

#endif
