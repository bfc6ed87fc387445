// Forecasts as fans, after the values that led up to them.
#ifndef KILOCHAIN_REPORT_FANS_H
#define KILOCHAIN_REPORT_FANS_H

#include "host/report/page.h"

// `scores`, for a backtest, has a loss for each series; otherwise it is NULL. Fails if the page's
// options name a series that has no forecast.
kc_status add_fans(Page *page, const kc_forecast *forecast, const double *scores, kc_error *error);

// The two levels of the widest interval whose ends are equally likely, or false if there is none.
bool widest_interval(const kc_forecast *forecast, int *low, int *high);

#endif
