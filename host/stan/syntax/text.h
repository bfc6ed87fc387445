// Files of Stan source, as text that the lexer can trust.
#ifndef KILOCHAIN_STAN_SYNTAX_TEXT_H
#define KILOCHAIN_STAN_SYNTAX_TEXT_H

#include "host/base/arena.h"
#include "host/base/source.h"

// The limit on a program with all that it includes.
enum { MAX_SOURCE_MEGABYTES = 8, MAX_SOURCE_BYTES = MAX_SOURCE_MEGABYTES << 20 };

// Copies the bytes into the arena, less any byte-order mark. They must be UTF-8.
kc_status source_new(Arena *arena, const char *name, const char *bytes, size_t length,
                     const Source **source, kc_error *error);

kc_status source_read(Arena *arena, const char *path, const Source **source, kc_error *error);

// Fills the error with a message that points at the place, and returns KC_BAD_INPUT.
kc_status source_refuse(kc_error *error, Location at, const char *format, ...) G_GNUC_PRINTF(3, 4);

#endif
