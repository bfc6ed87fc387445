#include "host/store/csv/printer.h"

#include <inttypes.h>
#include <omp.h>
#include <string.h>

#include "host/base/decimal.h"
#include "host/store/rows.h"

enum {
    FETCHED_VALUES = 1 << 22, // Many, since a fit on disk is read in chunks of megabytes.
    PRINTED_VALUES = 1 << 17, // Few enough for their text to stay in the cache.
    NUMBERING_CELLS = 3,
};

struct Printer {
    const kc_fit *fit;
    LineFormat format;
    const kc_progress *progress;
    int threads;
    int64_t width; // Values in a line.
    int64_t next;  // The draw to send next.

    // Draws on the host, as rows.h lays them out, one variable after another.
    const RowMover **movers; // [variable]
    int64_t batch, fetched_from, fetched_to;
    double *values;     // [variable][batch][element]
    int64_t *start_of;  // [width], of a line's values in the batch's first draw,
    int64_t *stride_of; // and from each draw to the next.

    // Their text.
    int64_t page, printed_from, printed_to;
    size_t line_room;
    char *lines;     // [page][line_room]
    size_t *lengths; // [page]
};

// A column counts with the first index fastest, and a row's element with the last.
static int64_t element_of_column(const kc_variable *info, int64_t column) {
    int64_t element = 0;
    for (int d = 0; d < info->rank; d++) {
        element = element * info->dims[d] + column % info->dims[d];
        column /= info->dims[d];
    }
    return element;
}

static void map_values(Printer *printer, Arena *arena) {
    printer->start_of = ARENA_NEW(arena, int64_t, printer->width);
    printer->stride_of = ARENA_NEW(arena, int64_t, printer->width);
    printer->movers = ARENA_NEW(arena, const RowMover *, printer->format.variables->len);
    int64_t first = 0;
    for (guint v = 0; v < printer->format.variables->len; v++) {
        const Variable *variable = printer->format.variables->pdata[v];
        printer->movers[v] = row_mover_new(printer->fit, variable, arena);
        for (int64_t i = 0; i < variable->columns; i++) {
            printer->start_of[first + i] =
                first * printer->batch + element_of_column(&variable->info, i);
            printer->stride_of[first + i] = variable->columns;
        }
        first += variable->columns;
    }
}

Printer *printer_new(const kc_fit *fit, LineFormat format, const kc_progress *progress,
                     Arena *arena) {
    Printer *printer = ARENA_NEW(arena, Printer, 1);
    *printer = (Printer){fit, format, .progress = progress};
    printer->threads = MIN(device_traits(fit->device)->info.processors, omp_get_num_procs());
    for (guint v = 0; v < format.variables->len; v++)
        printer->width += ((const Variable *)format.variables->pdata[v])->columns;
    const int64_t cells = printer->width + NUMBERING_CELLS;
    printer->batch = MAX(MIN(FETCHED_VALUES / cells, fit_length(fit)), 1);
    printer->page = MIN(MAX(PRINTED_VALUES / cells, printer->threads), printer->batch);
    printer->line_room = (DECIMAL_ROOM + 1) * cells + (format.prefix ? strlen(format.prefix) : 0);
    printer->values = ARENA_NEW(arena, double, printer->batch * printer->width);
    printer->lines = arena_allocate(arena, printer->page, printer->line_room);
    printer->lengths = ARENA_NEW(arena, size_t, printer->page);
    map_values(printer, arena);
    return printer;
}

static kc_status fetch(Printer *printer, kc_error *error) {
    const int64_t count = MIN(printer->batch, fit_length(printer->fit) - printer->next);
    double *values = printer->values;
    for (guint v = 0; v < printer->format.variables->len; v++) {
        const Variable *variable = printer->format.variables->pdata[v];
        TRY(rows_download(printer->movers[v], printer->next, count, values, error));
        values += printer->batch * variable->columns;
    }
    printer->fetched_from = printer->next;
    printer->fetched_to = printer->next + count;
    return KC_OK;
}

static size_t print_line(const Printer *printer, int64_t draw, char *line) {
    const LineFormat *format = &printer->format;
    char *end = format->prefix ? stpcpy(line, format->prefix)
                               : line + g_snprintf(line, printer->line_room,
                                                   "%" PRId64 ",%" PRId64 ",%" PRId64 ",",
                                                   draw / format->chain_length + 1,
                                                   draw % format->chain_length + 1, draw + 1);
    const int64_t row = draw - printer->fetched_from;
    for (int64_t i = 0; i < printer->width; i++) {
        end = decimal_write_exact(
            end, printer->values[printer->start_of[i] + row * printer->stride_of[i]]);
        *end++ = ',';
    }
    end[-1] = '\n';
    return end - line;
}

static kc_status print_page(Printer *printer, kc_error *error) {
    const int64_t first = printer->next;
    TRY(progress_report(printer->progress, "export",
                        (double)first / (double)fit_length(printer->fit), error));
    if (first == printer->fetched_to)
        TRY(fetch(printer, error));
    const int64_t count = MIN(printer->page, printer->fetched_to - first);
#pragma omp parallel for num_threads(printer->threads)
    for (int64_t i = 0; i < count; i++)
        printer->lengths[i] =
            print_line(printer, first + i, printer->lines + i * printer->line_room);
    printer->printed_from = first;
    printer->printed_to = first + count;
    return KC_OK;
}

kc_status printer_print(Printer *printer, int64_t count, TextSink *sink, void *context,
                        kc_error *error) {
    for (; count > 0; count--, printer->next++) {
        if (printer->next == printer->printed_to)
            TRY(print_page(printer, error));
        const int64_t i = printer->next - printer->printed_from;
        TRY(sink(context, printer->lines + i * printer->line_room, printer->lengths[i], error));
    }
    return KC_OK;
}
