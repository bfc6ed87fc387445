// Text for HTML and SVG. Whatever a user wrote goes through markup_escape.
#ifndef KILOCHAIN_REPORT_MARKUP_H
#define KILOCHAIN_REPORT_MARKUP_H

#include "host/base/arena.h"

GString *markup_new(Arena *arena);

// Safe as content or in an attribute. Control characters become spaces, and bad bytes U+FFFD.
const char *markup_escape(Arena *arena, const char *text);

// About how wide a picture's labels are, in pixels.
double text_width(const char *text);

// The text, or as much of its start and end as fits around an ellipsis.
const char *text_elide(Arena *arena, const char *text, double width);

#endif
