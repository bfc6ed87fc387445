// A panel's frame: its margins, headings and axes.
#include "host/report/plot.h"

enum { LINE = 17, TICK = 4, LEAST_LEFT = 34, RIGHT = 12 };

static const double BOLD = 1.1;       // How much wider a heading is than plain text.
static const double WIDEST_ROW = 0.4; // The share of a panel that the names of rows may take.

double plot_x(const Plot *plot, double x) {
    return plot->left + (plot->right - plot->left) * axis_fraction(&plot->x, x);
}

double plot_y(const Plot *plot, double y) {
    const double along = (plot->bottom - plot->top) * axis_fraction(&plot->y, y);
    return plot->is_downward ? plot->top + along : plot->bottom - along;
}

// Centred vertically on y. Text that is cut short shows whole under the pointer.
static void add_text(Plot *plot, const char *style, double x, double y, const char *text,
                     double room) {
    const char *shown = text_elide(plot->arena, text, room);
    g_string_append_printf(plot->svg, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\" dy=\".35em\">%s",
                           style, x, y, markup_escape(plot->arena, shown));
    if (shown != text)
        g_string_append_printf(plot->svg, "<title>%s</title>", markup_escape(plot->arena, text));
    g_string_append(plot->svg, "</text>");
}

static void add_rule(Plot *plot, const char *style, double x, double y, char direction,
                     double length) {
    g_string_append_printf(plot->svg, "<path class=\"%s\" d=\"M%.1f %.1f%c%.1f\"/>", style, x, y,
                           direction, length);
}

static void add_headings(Plot *plot, const Frame *frame, double width) {
    const double whole = width - RIGHT - 2, y = LINE / 2.0 + 2;
    double room = whole;
    if (frame->note) {
        const double wanted = frame->heading ? BOLD * text_width(frame->heading) + LINE : 0;
        const double taken = fmin(text_width(frame->note), fmax(whole - wanted, whole / 2));
        add_text(plot, "note", plot->right, y, frame->note, taken);
        room -= taken + LINE / 2.0;
    }
    if (frame->heading)
        add_text(plot, "heading", 2, y, frame->heading, room / BOLD);
}

static const char *axis_title(Arena *arena, const Axis *axis) {
    if (!axis->is_log)
        return axis->title;
    return axis->title ? arena_printf(arena, "%s (log scale)", axis->title) : "log scale";
}

static void add_x_axis(Plot *plot, double width) {
    const double length = plot->right - plot->left;
    const GArray *ticks = axis_ticks(plot->arena, &plot->x, length, true);
    for (guint i = 0; i < ticks->len; i++) {
        const Tick *tick = &g_array_index(ticks, Tick, i);
        const double x = plot_x(plot, tick->value), half = text_width(tick->label) / 2;
        add_rule(plot, "grid", x, plot->top, 'V', plot->bottom);
        add_rule(plot, "axis", x, plot->bottom, 'v', TICK);
        if (x - half >= 0 && x + half <= width)
            add_text(plot, "x", x, plot->bottom + TICK + LINE / 2.0, tick->label, width);
    }
    add_rule(plot, "axis", plot->left, plot->bottom, 'H', plot->right);
    const char *title = axis_title(plot->arena, &plot->x);
    if (title)
        add_text(plot, "middle", plot->left + length / 2, plot->bottom + TICK + 1.5 * LINE, title,
                 length);
}

static void add_y_axis(Plot *plot, const GArray *ticks) {
    for (guint i = 0; i < ticks->len; i++) {
        const Tick *tick = &g_array_index(ticks, Tick, i);
        const double y = plot_y(plot, tick->value);
        add_rule(plot, "grid", plot->left, y, 'H', plot->right);
        add_text(plot, "y", plot->left - TICK - 1, y, tick->label, INFINITY);
    }
    const char *title = axis_title(plot->arena, &plot->y);
    if (!title)
        return;
    g_string_append(plot->svg, "<g transform=\"rotate(-90)\">");
    add_text(plot, "middle", -(plot->top + plot->bottom) / 2, LINE / 2.0, title,
             plot->bottom - plot->top);
    g_string_append(plot->svg, "</g>");
}

static double left_margin(const Plot *plot, const GArray *ticks, const GPtrArray *rows,
                          double width) {
    double widest = 0;
    for (guint i = 0; i < ticks->len; i++)
        widest = fmax(widest, text_width(g_array_index(ticks, Tick, i).label));
    for (guint i = 0; rows && i < rows->len; i++)
        widest = fmax(widest, fmin(text_width(rows->pdata[i]), WIDEST_ROW * width));
    const double titled = axis_title(plot->arena, &plot->y) ? LINE + 2 : 0;
    return widest > 0 ? titled + fmax(ceil(widest) + 2 * TICK, LEAST_LEFT) : fmax(titled, RIGHT);
}

Plot *plot_new(Figure *figure, Frame frame) {
    Arena *arena = figure->arena;
    Plot *plot = ARENA_NEW(arena, Plot, 1);
    *plot = (Plot){arena, .x = axis_settle(frame.x), .y = axis_settle(frame.y)};
    if (frame.rows)
        plot->y = (Axis){{-0.6, frame.rows->len - 0.4}, .is_bare = true};
    plot->is_downward = frame.rows != NULL;
    plot->top = frame.heading || frame.note ? LINE + 12 : LINE / 2.0;
    plot->bottom = plot->top + frame.height;
    const int lines_below = axis_title(arena, &plot->x) ? 2 : 1;
    const Box *panel = figure_add_panel(figure, plot->bottom + TICK + lines_below * LINE + 2);
    const GArray *ticks = axis_ticks(arena, &plot->y, frame.height, false);
    plot->svg = panel->content;
    plot->left = left_margin(plot, ticks, frame.rows, panel->width);
    plot->right = panel->width - RIGHT;

    add_headings(plot, &frame, panel->width);
    add_y_axis(plot, ticks);
    add_x_axis(plot, panel->width);
    for (guint i = 0; frame.rows && i < frame.rows->len; i++)
        add_text(plot, "row", plot->left - TICK - 1, plot_y(plot, i), frame.rows->pdata[i],
                 WIDEST_ROW * panel->width);
    return plot;
}
