// A fit's draws as lines of text, made a bounded batch at a time on every thread.
#ifndef KILOCHAIN_STORE_CSV_PRINTER_H
#define KILOCHAIN_STORE_CSV_PRINTER_H

#include "host/fit/fit.h"

typedef struct Printer Printer;

// A line is `prefix`, or else its chain, iteration and draw, numbered from 1 in chains of
// `chain_length`; and then the elements of the variables, the first index fastest.
typedef struct {
    const GPtrArray *variables; // Of Variable, none of them empty.
    const char *prefix;         // Cells that each end with a comma.
    int64_t chain_length;
} LineFormat;

// It ends with the arena.
Printer *printer_new(const kc_fit *fit, LineFormat format, const kc_progress *progress,
                     Arena *arena);

typedef kc_status TextSink(void *context, const char *text, size_t length, kc_error *error);

// Sends the lines of the next `count` draws to the sink.
kc_status printer_print(Printer *printer, int64_t count, TextSink *sink, void *context,
                        kc_error *error);

#endif
