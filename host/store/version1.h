// Reading the draws of a fit in version 1 of the format, which go into memory whole.
#ifndef KILOCHAIN_STORE_VERSION1_H
#define KILOCHAIN_STORE_VERSION1_H

#include "host/store/record.h"

// The fit has its variables, from the record.
kc_status version1_read(const char *folder, const Contents *contents, kc_fit *fit, kc_error *error);

#endif
