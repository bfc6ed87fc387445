// The safetensors format, for float32 matrices: the length of a JSON header, the header, the data.
#ifndef KILOCHAIN_FORMATS_SAFETENSORS_H
#define KILOCHAIN_FORMATS_SAFETENSORS_H

#include "host/base/error.h"

typedef struct Safetensors Safetensors;

void safetensors_free(Safetensors *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Safetensors, safetensors_free)

// --- Writing. Everything is copied.

Safetensors *safetensors_new(void);
void safetensors_set_text(Safetensors *file, const char *key, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void safetensors_add(Safetensors *file, const char *name, int rows, int columns,
                     const float *values);
// Replaces any file at the path, once the new one is whole.
kc_status safetensors_write(const Safetensors *file, const char *path, kc_error *error);

// --- Reading.

kc_status safetensors_read(const char *path, Safetensors **file, kc_error *error);
// As many as its data has room for, whatever its header says.
int64_t safetensors_value_count(const Safetensors *file);
// A value of the metadata, or "" where there is none.
const char *safetensors_text(const Safetensors *file, const char *key);
// Copies a matrix out; false unless the file holds it, as float32 and in this shape.
bool safetensors_get(const Safetensors *file, const char *name, int rows, int columns,
                     float *values);

#endif
