// Program text, places in it, and messages that point at them.
#ifndef KILOCHAIN_BASE_SOURCE_H
#define KILOCHAIN_BASE_SOURCE_H

#include "host/base/error.h"

typedef struct {
    const char *name;
    const char *text; // UTF-8.
} Source;

typedef struct {
    const Source *source;
    int offset; // In bytes.
} Location;

// "file:line:column: message", then the line itself with a caret under the place.
char *location_message(Location at, const char *message);

// Fills the error, as KC_BAD_INPUT, with the location's message.
void location_error(kc_error *error, Location at, const char *format, va_list arguments)
    G_GNUC_PRINTF(3, 0);

#endif
