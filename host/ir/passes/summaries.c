#include "host/ir/passes/summaries.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

// SplitMix64's finaliser.
static uint64_t mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

void row_key_add(RowKey *key, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    key->low = mix(key->low + bits + 0x9e3779b97f4a7c15U);
    key->high = mix(key->high ^ key->low) + bits;
}

static guint key_hash(const void *key) { return (guint)((const RowKey *)key)->low; }
static gboolean key_equal(const void *a, const void *b) {
    return memcmp(a, b, sizeof(RowKey)) == 0;
}

// The rows of each group, as lists through next[row], which ends at 0. Groups keep their order.
typedef struct {
    int64_t count;
    int64_t *first, *sizes; // [group]
    int64_t *next;          // [row]
} Groups;

static Groups find_groups(Arena *arena, const Rows *rows) {
    g_autoptr(GHashTable) numbers = g_hash_table_new(key_hash, key_equal);
    Groups groups = {0, ARENA_NEW(arena, int64_t, rows->count),
                     ARENA_NEW(arena, int64_t, rows->count),
                     ARENA_NEW(arena, int64_t, rows->count)};
    int64_t *last = ARENA_NEW(arena, int64_t, rows->count);
    for (int64_t row = 0; row < rows->count; row++) {
        int64_t group =
            (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(numbers, &rows->keys[row])) - 1;
        if (group < 0) {
            group = groups.count++;
            g_hash_table_insert(numbers, &rows->keys[row], GSIZE_TO_POINTER(groups.count));
            groups.first[group] = row;
        } else {
            groups.next[last[group]] = row;
        }
        last[group] = row;
        groups.sizes[group]++;
    }
    return groups;
}

// Rotates a row into the triangle r[width][width] (Givens), and so destroys it.
static void absorb(double *r, double *row, int64_t width) {
    for (int64_t j = 0; j < width; j++) {
        if (row[j] == 0)
            continue;
        double *upper = r + j * width;
        const double length = hypot(upper[j], row[j]), cosine = upper[j] / length,
                     sine = row[j] / length;
#pragma omp simd
        for (int64_t k = j; k < width; k++) {
            const double above = upper[k];
            upper[k] = cosine * above + sine * row[k];
            row[k] = cosine * row[k] - sine * above;
        }
    }
}

// Appends a group's summary. `r` is room for a triangle.
static void summarise_group(Rows *summary, const Rows *rows, const Groups *groups, int64_t first,
                            int degree, double *r) {
    const int64_t width = rows->width, height = degree == 2 ? width : 1;
    memset(r, 0, height * width * sizeof *r);
    int64_t row = first;
    do {
        double *values = rows->values + row * width;
        if (degree == 2)
            absorb(r, values, width);
        for (int64_t k = 0; k < width && degree == 1; k++)
            r[k] += values[k];
        row = groups->next[row];
    } while (row != 0);
    for (int64_t j = 0; j < height; j++) {
        if (r[j * width + j] == 0)
            continue;
        memcpy(summary->values + summary->count * width, r + j * width, width * sizeof *r);
        summary->exemplars[summary->count++] = (double)first;
    }
}

Rows summarise_rows(Arena *arena, const Rows *rows, int degree, int64_t most) {
    g_autoptr(Arena) scratch = arena_new();
    const Groups groups = find_groups(scratch, rows);
    const int64_t height = degree == 2 ? rows->width : 1;
    int64_t count = 0;
    for (int64_t group = 0; group < groups.count; group++)
        count += MIN(groups.sizes[group], height);
    for (int64_t i = 0; i < rows->count * rows->width; i++)
        if (!isfinite(rows->values[i]))
            return (Rows){0};
    if (count > most)
        return (Rows){0};
    Rows summary = {.width = rows->width,
                    .values = ARENA_NEW(arena, double, count * rows->width),
                    .exemplars = ARENA_NEW(arena, double, count)};
    double *r = ARENA_NEW(scratch, double, height * rows->width);
    for (int64_t group = 0; group < groups.count; group++)
        summarise_group(&summary, rows, &groups, groups.first[group], degree, r);
    return summary;
}
