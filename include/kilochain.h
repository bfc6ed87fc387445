// kilochain's public C API.
//
// A function that can fail returns a kc_status and takes a kc_error last, which may be NULL. So may
// options that have defaults. The library never prints and never exits. Objects are not shared
// between threads, but threads may each use their own.
#ifndef KILOCHAIN_H
#define KILOCHAIN_H

#include "kilochain/columns.h"
#include "kilochain/compare.h"
#include "kilochain/core.h"
#include "kilochain/csv.h"
#include "kilochain/data.h"
#include "kilochain/dlm.h"
#include "kilochain/fit.h"
#include "kilochain/forecast.h"
#include "kilochain/mixture.h"
#include "kilochain/ranks.h"
#include "kilochain/report.h"
#include "kilochain/stan.h"
#include "kilochain/summary.h"

#endif
