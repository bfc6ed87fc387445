// The fits that a report is about, their summaries, and which of their elements it shows.
#ifndef KILOCHAIN_REPORT_SUBJECT_H
#define KILOCHAIN_REPORT_SUBJECT_H

#include "host/fit/fit.h"
#include "host/report/page.h"
#include "host/report/plot.h"
#include "kilochain/summary.h"

#define INTERVAL_KEY "median, with 50% and 90% intervals"

typedef struct Group Group;

// One scalar.
typedef struct {
    const Group *group;
    int64_t index; // Within its variable, in Stan's order.
    const kc_summary_row *row;
} Element;

// One variable.
struct Group {
    const Variable *variable;
    Element *elements; // [variable->columns]
    GPtrArray *shown;  // Of Element: those that the user named, or by default all or none.
};

typedef struct {
    const kc_fit *fit;
    const char *name;
    const kc_summary *summary;
    GPtrArray *groups;   // Of Group, each with an element at least.
    GPtrArray *shown;    // Of Element, from all the groups.
    GHashTable *by_name; // Every Element.
} Subject;

typedef struct {
    int count;
    Subject at[KC_REPORT_MAX_FITS];
} Subjects;

// Summarises the fits. Fails if the page's options name what no fit has.
kc_status subjects_open(Page *page, const kc_fit *const *fits, const char *const *names, int count,
                        Subjects *subjects, kc_error *error);

// NULL where there is none of that name.
const Element *subject_element(const Subject *subject, const char *name);
const Group *subject_group(const Subject *subject, const char *name);

// A panel's heading: the text, after the fit's name if there are several fits.
const char *subject_heading(Arena *arena, const Subjects *subjects, const Subject *subject,
                            const char *text);

// Up to `most` of the elements, the worst mixing first. Each variable gets a turn before any gets
// another, so that one long variable does not hide the rest.
GPtrArray *pick_worst(Arena *arena, const GPtrArray *elements, int most);

Interval element_interval(const Element *element);

// The intervals of `count` elements, `stride` apart.
Interval *element_intervals(Arena *arena, const Element *first, int64_t stride, int64_t count);

// Whether both have labels, and not the same: then they are of different rows of data.
bool labels_differ(const Element *a, const Element *b);

// Its name, and its label if it has one.
const char *element_title(Arena *arena, const Element *element);

#endif
