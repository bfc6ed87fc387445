// The sections of a report on fits. Each adds nothing where the fits give it nothing to show.
#ifndef KILOCHAIN_REPORT_SECTIONS_H
#define KILOCHAIN_REPORT_SECTIONS_H

#include "host/report/subject.h"

void add_verdicts(Page *page, const Subjects *subjects);
void add_summaries(Page *page, const Subjects *subjects);

kc_status add_mixtures(Page *page, const Subjects *subjects, kc_error *error);
void add_states(Page *page, const Subjects *subjects);

// The forest plots, then predictions against observations.
void add_intervals(Page *page, const Subjects *subjects);

// Densities, traces and ranks.
kc_status add_close_ups(Page *page, const Subjects *subjects, kc_error *error);

kc_status add_pairs(Page *page, const Subjects *subjects, kc_error *error);

// Whether the mixture's or the states' figure shows the variable.
bool is_in_mixture_figure(const Subject *subject, const Group *group);
bool is_in_states_figure(const Subject *subject, const Group *group);

static inline bool has_own_figure(const Subject *subject, const Group *group) {
    return is_in_mixture_figure(subject, group) || is_in_states_figure(subject, group);
}

#endif
