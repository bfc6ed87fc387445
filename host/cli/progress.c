#include "host/cli/progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "host/base/clock.h"
#include "host/cli/interrupt.h"

#define ERASE_TO_END "\033[K"

enum { BAR_WIDTH = 30, USUAL_COLUMNS = 80 };

static const double REDRAW_SECONDS = 0.1;
static const double SECONDS_BEFORE_ESTIMATE = 1.0;

// There is one terminal, so these are global.
static struct {
    bool is_shown;
    char phase[64];
    double phase_start, last_drawn;
} bar;
static bool has_saved, draws_are_unstored;

void progress_expect_unstored_draws(void) { draws_are_unstored = true; }

static int terminal_columns(void) {
    struct winsize size = {0};
    const bool is_known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return is_known ? size.ws_col : USUAL_COLUMNS;
}

static void append_time_left(GString *line, double seconds) {
    if (seconds < 100)
        g_string_append_printf(line, "  %.0f s left", seconds);
    else if (seconds < 100 * 60)
        g_string_append_printf(line, "  %.0f min left", seconds / 60);
    else
        g_string_append_printf(line, "  %.1f h left", seconds / 3600);
}

static void draw(const char *phase, double done) {
    const double now = clock_seconds();
    if (!bar.is_shown || !g_str_equal(phase, bar.phase)) {
        g_strlcpy(bar.phase, phase, sizeof bar.phase);
        bar.phase_start = now;
    } else if (now - bar.last_drawn < REDRAW_SECONDS) {
        return;
    }
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%-12s [", phase);
    for (int i = 0; i < BAR_WIDTH; i++)
        g_string_append_c(line, i < (int)(done * BAR_WIDTH) ? '=' : ' ');
    g_string_append_printf(line, "] %3d%%", (int)(100 * done));
    const double elapsed = now - bar.phase_start;
    if (elapsed > SECONDS_BEFORE_ESTIMATE && done > 0)
        append_time_left(line, elapsed * (1 - done) / done);
    // A line that wrapped could not be drawn over.
    fprintf(stderr, "\r%.*s" ERASE_TO_END, terminal_columns() - 1, line->str);
    bar.is_shown = true;
    bar.last_drawn = now;
}

static bool show(void *context G_GNUC_UNUSED, const char *phase, double done) {
    if (isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0)
        draw(phase, done > 0 ? MIN(done, 1) : 0);
    return true;
}

bool progress_reached_saving(void) { return has_saved; }

static bool report(void *context, const char *phase, double done) {
    if (g_str_equal(phase, KC_PHASE_SAVING)) {
        has_saved = true;
        interrupt_set_patient(done < 1);
    } else if (draws_are_unstored && g_str_equal(phase, "sampling") && done > 0) {
        interrupt_set_patient(true);
    }
    return show(context, phase, done) && !interrupt_has_come();
}

kc_progress progress_bar(void) { return (kc_progress){.report = report}; }
kc_progress progress_bar_after_interrupt(void) { return (kc_progress){.report = show}; }

void progress_clear(void) {
    if (bar.is_shown)
        fputs("\r" ERASE_TO_END, stderr);
    bar.is_shown = false;
}
