// The panels that compare chains, however many there are: traces, and the rank plots of Vehtari et
// al. (2021).
#include "host/report/close_ups.h"

enum { TRACE_HEIGHT = 150, THREADS = 3, THREAD_POINTS = 100 };
enum { MOST_WINDOWS = 50, LEAST_IN_WINDOW = 200, MOST_IN_WINDOW = 4000 };
enum { RANK_BINS = 20, RANK_ROW_HEIGHT = 30, MOST_RANKED = 1 << 16 };
enum { MOST_SINGLE_ROWS = 6, POOLED_ROWS = 4, OUTLYING_ROWS = 2 };

// --- Traces.

// Of all chains together, over the iterations [first, end).
static Interval pool_window(const Draws *draws, int first, int end) {
    g_autoptr(Arena) arena = arena_new();
    const int64_t width = end - first, total = width * draws->chains;
    const int64_t count = MIN(total, MOST_IN_WINDOW);
    double *values = ARENA_NEW(arena, double, count);
    for (int64_t i = 0; i < count; i++) {
        const int64_t place = spread_place(i, count, total);
        values[i] = draws->values[place / width * draws->draws + first + place % width];
    }
    return sorted_interval(sorted_sample(arena, values, count, count));
}

static void draw_band(Plot *plot, const Draws *draws) {
    const int count =
        (int)CLAMP(draws->length / LEAST_IN_WINDOW, 1, MIN(MOST_WINDOWS, draws->draws));
    double x[MOST_WINDOWS + 2];
    Interval y[MOST_WINDOWS + 2];
    for (int64_t w = 0; w < count; w++) {
        const int first = (int)(w * draws->draws / count);
        const int end = (int)((w + 1) * draws->draws / count);
        x[w + 1] = (first + 1.0 + end) / 2;
        y[w + 1] = pool_window(draws, first, end);
    }
    x[0] = 1;
    y[0] = y[1];
    x[count + 1] = draws->draws;
    y[count + 1] = y[count];
    plot_fan(plot, "ink pooled", x, y, count + 2);
}

static Points thin_chain(Arena *arena, const Draws *draws, int chain) {
    const int stride = (draws->draws - 1) / THREAD_POINTS + 1;
    const int count = (draws->draws - 1) / stride + 1;
    double *values = ARENA_NEW(arena, double, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = draws->values[(int64_t)chain * draws->draws + i * stride];
    return (Points){count, evenly_spaced(arena, 1, stride, count), values};
}

static double chain_mean(const Draws *draws, int chain) {
    double sum = 0;
    for (int64_t i = 0; i < draws->draws; i++)
        sum += draws->values[(int64_t)chain * draws->draws + i];
    return sum / draws->draws;
}

// Those of the lowest and highest mean show any other mode. The third is the verdict's worst, which
// may be stuck anywhere, or else any other. Returns how many there are.
static int choose_chains(const CloseUp *close_up, int chains[THREADS]) {
    const Draws *draws = &close_up->draws;
    Extent means = NO_EXTENT;
    chains[0] = chains[1] = 0;
    for (int chain = 0; chain < draws->chains; chain++) {
        const double mean = chain_mean(draws, chain);
        chains[0] = mean < means.low ? chain : chains[0];
        chains[1] = mean >= means.high ? chain : chains[1];
        means = (Extent){fmin(means.low, mean), fmax(means.high, mean)};
    }
    const kc_summary *summary = close_up->subject->summary;
    chains[2] = summary->outlying_chain_count > 0 ? summary->outlying_chains[0] : 0;
    while (draws->chains >= THREADS && (chains[2] == chains[0] || chains[2] == chains[1]))
        chains[2] = (chains[2] + 1) % draws->chains;
    return MIN(draws->chains, THREADS);
}

void draw_trace(Figure *figure, const CloseUp *close_up, const char *heading) {
    static const char *const KEYS[THREADS] = {"the chain of lowest mean", "of highest mean",
                                              "another"};
    Arena *arena = figure->arena;
    const Draws *draws = &close_up->draws;
    int chains[THREADS];
    const int count = choose_chains(close_up, chains);
    Axis y = sorted_axis(close_up->sorted, true);
    GString *across =
        g_string_append(markup_new(arena), count > 1 ? "draw (chains" : "draw (chain");
    Points threads[THREADS] = {0};
    for (int i = 0; i < count; i++) {
        threads[i] = thin_chain(arena, draws, chains[i]);
        const Interval own =
            sorted_interval(sorted_sample(arena, threads[i].y, threads[i].count, THREAD_POINTS));
        y = axis_join(y, (Axis){.extent = {own.outer_low, own.outer_high}});
        g_string_append_printf(across, "%s %d", i > 0 ? "," : "", chains[i] + 1);
    }
    g_string_append_c(across, ')');
    const Axis x = {{1, draws->draws}, across->str, .is_integer = true, .is_tight = true};
    Plot *plot = plot_new(figure, (Frame){heading, close_up->oddity, TRACE_HEIGHT, .x = x, .y = y});
    draw_band(plot, draws);
    figure_add_key(figure, KEY_FAN, "ink pooled", "all chains: median, 50% and 90%");
    for (int i = 0; i < count; i++) {
        plot_line(plot, arena_printf(arena, "thread %s", palette(i)), threads[i]);
        figure_add_key(figure, KEY_THREAD, palette(i), KEYS[i]);
    }
}

// --- Ranks.

typedef struct {
    int first, end; // Chains.
    bool is_outlying;
    double shares[RANK_BINS]; // Relative to a flat histogram's.
} RankRow;

// Tied draws are spread over the ranks that they share.
static void count_ranks(const CloseUp *close_up, RankRow *row) {
    const double *values = close_up->draws.values + (int64_t)row->first * close_up->draws.draws;
    const int64_t length = (int64_t)(row->end - row->first) * close_up->draws.draws;
    const int64_t count = MIN(length, MOST_RANKED);
    double total = 0;
    for (int64_t i = 0; i < count; i++) {
        const double value = values[spread_place(i, count, length)];
        if (isnan(value))
            continue;
        const Extent rank = sorted_rank(close_up->sorted, value);
        const double low = RANK_BINS * rank.low, high = RANK_BINS * rank.high;
        if (low == high)
            row->shares[MIN((int)low, RANK_BINS - 1)]++;
        for (int bin = (int)low; bin < high && low < high; bin++)
            row->shares[bin] += (fmin(high, bin + 1) - fmax(low, bin)) / (high - low);
        total++;
    }
    for (int bin = 0; bin < RANK_BINS; bin++)
        row->shares[bin] *= RANK_BINS / fmax(total, 1);
}

// A row for each chain if they are few; or else for each quarter of them, and the outlying ones.
static int plan_rows(const kc_summary *summary, RankRow rows[MOST_SINGLE_ROWS]) {
    const int64_t chains = summary->run.chains;
    const int groups = chains <= MOST_SINGLE_ROWS ? (int)chains : POOLED_ROWS;
    int count = 0;
    for (; count < groups; count++)
        rows[count] = (RankRow){.first = (int)(count * chains / groups),
                                .end = (int)((count + 1) * chains / groups)};
    for (int i = 0; groups < chains && i < MIN(summary->outlying_chain_count, OUTLYING_ROWS); i++)
        rows[count++] = (RankRow){summary->outlying_chains[i], summary->outlying_chains[i] + 1,
                                  .is_outlying = true};
    return count;
}

void draw_ranks(Figure *figure, const CloseUp *close_up, const char *heading) {
    static const double BASE = 0.4, ROOM = 0.85; // Of a row, whose centre is at 0.
    Arena *arena = figure->arena;
    RankRow rows[MOST_SINGLE_ROWS];
    const int count = plan_rows(close_up->subject->summary, rows);
    GPtrArray *names = arena_list(arena);
    double tallest = 1.5;
    for (RankRow *row = rows; row < rows + count; row++) {
        count_ranks(close_up, row);
        list_add(names, row->end - row->first == 1
                            ? arena_printf(arena, "chain %d", row->end)
                            : arena_printf(arena, "%d–%d", row->first + 1, row->end));
        for (int bin = 0; bin < RANK_BINS && !row->is_outlying; bin++)
            tallest = fmax(tallest, row->shares[bin]);
    }
    Plot *plot = plot_new(figure, (Frame){heading, close_up->oddity, RANK_ROW_HEIGHT * count,
                                          .x = {{0, 1}, "rank among all draws", .is_tight = true},
                                          .rows = names});
    const double *x = evenly_spaced(arena, 0.5 / RANK_BINS, 1.0 / RANK_BINS, RANK_BINS);
    for (int r = 0; r < count; r++) {
        double scale = tallest, tops[RANK_BINS];
        for (int bin = 0; bin < RANK_BINS; bin++)
            scale = fmax(scale, rows[r].shares[bin]);
        for (int bin = 0; bin < RANK_BINS; bin++)
            tops[bin] = r + BASE - ROOM * rows[r].shares[bin] / scale;
        plot_bars(plot, rows[r].is_outlying ? "alarm" : "c0", (Points){RANK_BINS, x, tops},
                  0.9 / RANK_BINS, r + BASE);
        plot_segment(plot, "guide", 0, r + BASE - ROOM / scale, 1, r + BASE - ROOM / scale);
        figure_add_key(figure, KEY_BARS, rows[r].is_outlying ? "alarm" : "c0",
                       rows[r].is_outlying ? "an outlying chain" : "chains, by their numbers");
    }
}
