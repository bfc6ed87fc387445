// The library's version, which the build supplies.
#include "host/config.h"
#include "kilochain/core.h"

const char *kc_version(void) { return KILOCHAIN_VERSION; }
