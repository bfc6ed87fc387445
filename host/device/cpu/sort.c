// Sorts rows of doubles. Three passes of a radix sort order the values by their leading bits, taken
// from the range that they span; the few runs that those bits cannot tell apart are sorted again,
// each within its own range.
#include <omp.h>
#include <string.h>

#include "host/device/cpu/cpu.h"

enum {
    PASSES = 3,
    MAX_DIGIT_BITS = 11,
    SPARE_BITS = 14, // Beyond log2(count): values of both signs leave most exponents unused.
    GROUP = 8,
    SHORT_RUN = 48, // Up to here, insertion is faster.
};

// The same stretch of four arrays.
typedef struct {
    int64_t count;
    double *sorted;
    uint32_t *order;
    uint64_t *words, *spare; // A word is a value's leading bits above its position in the row.
} Run;

// An integer that orders as the value does, with both zeros equal.
static inline uint64_t ordinal(double value) {
    value += 0.0;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ ((uint64_t)((int64_t)bits >> 63) | (uint64_t)1 << 63);
}

static int bit_length(uint64_t x) { return x ? 64 - __builtin_clzll(x) : 0; }

static void insertion_sort(Run run) {
    for (int64_t i = 1; i < run.count; i++) {
        const double value = run.sorted[i];
        const uint32_t position = run.order[i];
        int64_t k = i;
        for (; k > 0 && ordinal(run.sorted[k - 1]) > ordinal(value); k--) {
            run.sorted[k] = run.sorted[k - 1];
            run.order[k] = run.order[k - 1];
        }
        run.sorted[k] = value;
        run.order[k] = position;
    }
}

// Moves the words to `spare` in the order of one digit, unless they all share it. Consumes
// `counts`.
static void radix_pass(Run *run, uint32_t *counts, int shift, uint32_t digits) {
    const uint64_t *from = run->words;
    uint64_t *to = run->spare;
    const int64_t count = run->count;
    if (counts[from[0] >> shift & (digits - 1)] == count)
        return;
    for (uint32_t digit = 0, start = 0; digit < digits; digit++) {
        const uint32_t size = counts[digit];
        counts[digit] = start;
        start += size;
    }
    // Counting a few words before storing any keeps the counts from waiting on those stores.
    int64_t i = 0;
    for (; i + GROUP <= count; i += GROUP) {
        uint64_t words[GROUP];
        uint32_t places[GROUP];
#pragma GCC unroll GROUP
        for (int k = 0; k < GROUP; k++) {
            words[k] = from[i + k];
            places[k] = counts[words[k] >> shift & (digits - 1)]++;
        }
#pragma GCC unroll GROUP
        for (int k = 0; k < GROUP; k++)
            to[places[k]] = words[k];
    }
    for (; i < count; i++)
        to[counts[from[i] >> shift & (digits - 1)]++] = from[i];
    run->spare = run->words;
    run->words = to;
}

// Fills the words from the values and their order so far, and sorts them.
static void sort_words(Run *run, const double *values, int position_bits) {
    const int64_t count = run->count;
    uint64_t least = UINT64_MAX, greatest = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t key = run->spare[i] = ordinal(values[i]);
        least = MIN(least, key);
        greatest = MAX(greatest, key);
    }
    const int key_bits = MIN(bit_length(count) + SPARE_BITS, 64 - position_bits);
    const int bits = MIN(key_bits / PASSES, MAX_DIGIT_BITS);
    const int dropped = MAX(bit_length(greatest - least) - PASSES * bits, 0);
    const uint32_t digits = 1u << bits;

    uint32_t counts[PASSES][1 << MAX_DIGIT_BITS];
    for (int pass = 0; pass < PASSES; pass++)
        memset(counts[pass], 0, digits * sizeof(uint32_t));
    for (int64_t i = 0; i < count; i++) {
        const uint64_t key = (run->spare[i] - least) >> dropped;
        run->words[i] = key << position_bits | run->order[i];
        counts[0][key & (digits - 1)]++;
        counts[1][key >> bits & (digits - 1)]++;
        counts[2][key >> 2 * bits]++;
    }
    for (int pass = 0; pass < PASSES; pass++)
        radix_pass(run, counts[pass], position_bits + pass * bits, digits);
}

// `values` are those of the row at run.order. Each level of recursion uses up 18 bits or more.
static void sort_run(Run run, const double *values, const double *row, int position_bits) {
    sort_words(&run, values, position_bits);
    const uint64_t *words = run.words, positions = ((uint64_t)1 << position_bits) - 1;
    for (int64_t i = 0; i < run.count; i++) {
        run.order[i] = (uint32_t)(words[i] & positions);
        run.sorted[i] = row[words[i] & positions];
    }
    for (int64_t i = 1; i < run.count; i++) {
        if (run.sorted[i - 1] <= run.sorted[i] ||
            ordinal(run.sorted[i - 1]) <= ordinal(run.sorted[i]))
            continue;
        const uint64_t key = words[i] >> position_bits;
        int64_t first = i - 1;
        while (first > 0 && words[first - 1] >> position_bits == key)
            first--;
        while (i + 1 < run.count && words[i + 1] >> position_bits == key)
            i++;
        const Run part = {i + 1 - first, run.sorted + first, run.order + first, run.words + first,
                          run.spare + first};
        if (part.count <= SHORT_RUN)
            insertion_sort(part);
        else
            sort_run(part, part.sorted, row, position_bits);
    }
}

typedef struct {
    const RowSort *sort;
    uint64_t *scratch; // [row or thread, whichever are fewer][2][length]
    bool is_by_thread;
} SortArgs;

static void sort_row(const void *context, int64_t r) {
    const SortArgs *args = context;
    const RowSort *sort = args->sort;
    const int64_t length = sort->length;
    const double *row = sort->keys + r * length;
    uint64_t *words = args->scratch + 2 * length * (args->is_by_thread ? omp_get_thread_num() : r);
    const Run run = {length, sort->sorted + r * length, sort->order + r * length, words,
                     words + length};
    for (int64_t i = 0; i < length; i++)
        run.order[i] = (uint32_t)i;
    sort_run(run, row, row, bit_length(length));
}

kc_status cpu_sort(Backend *self, const RowSort *sort, kc_error *error) {
    const int threads = self->traits.info.processors;
    const size_t bytes = sizeof(uint64_t) * 2 * sort->length * MIN(threads, sort->rows);
    void *scratch = NULL;
    TRY(self->allocate(self, bytes, &scratch, error));
    cpu_for_blocks(self, sort->rows, sort_row, &(SortArgs){sort, scratch, threads < sort->rows});
    self->release(self, scratch);
    return KC_OK;
}
