// Source text that the build stores in the library: the kernels and the Stan function library.
#ifndef KILOCHAIN_BASE_EMBEDDED_H
#define KILOCHAIN_BASE_EMBEDDED_H

#include "host/base/source.h"

// Named by their paths from the project's root. The last entry's name is NULL.
extern const Source embedded_files[];

#endif
