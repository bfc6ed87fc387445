// Makes kernel source self-contained, so that its text alone is the key to the cache.
#ifndef KILOCHAIN_DEVICE_INCLUDES_H
#define KILOCHAIN_DEVICE_INCLUDES_H

#include <glib.h>

// Appends the source with each #include of an embedded file replaced, the first time, by that file.
void expand_includes(GString *whole, const char *source);

#endif
