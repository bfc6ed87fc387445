#include "host/cli/interrupt.h"

#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { GRACE_NANOSECONDS = 700000000 };

// Signal handlers take no context, so these are global.
static volatile sig_atomic_t has_come, is_patient, is_reported;
static timer_t grace;
static bool has_timer;

static void start_grace(void) {
    if (has_timer)
        timer_settime(grace, 0, &(struct itimerspec){.it_value.tv_nsec = GRACE_NANOSECONDS}, NULL);
}

// Below the progress bar, if there may be one. A signal handler cannot use stdio.
static void say(const char *line) {
    if (isatty(STDERR_FILENO) && write(STDERR_FILENO, "\n", 1) < 0)
        return;
    G_GNUC_UNUSED const ssize_t written = write(STDERR_FILENO, line, strlen(line));
}

static void on_grace_ended(int signal G_GNUC_UNUSED) {
    if (is_reported)
        _exit(EXIT_INTERRUPTED);
    if (is_patient) {
        say("kilochain: keeping the draws so far; a second Ctrl-C gives them up\n");
        return;
    }
    say("kilochain: interrupted, without waiting for the step in hand. A run with --output stands "
        "at its last checkpoint; continue it with --resume\n");
    _exit(EXIT_INTERRUPTED);
}

static void on_interrupt(int signal G_GNUC_UNUSED) {
    has_come = true;
    start_grace();
}

void interrupt_catch(void) {
    // Not SIGALRM, which the program's parent may have set going as a limit on its time.
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN};
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = on_grace_ended, .sa_flags = SA_RESTART},
              NULL);
    has_timer = timer_create(CLOCK_MONOTONIC, &event, &grace) == 0;
    const struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool interrupt_has_come(void) { return has_come; }

void interrupt_set_reported(void) {
    fflush(stdout);
    is_reported = true;
    if (is_patient) // Its grace may have come and gone.
        start_grace();
}

void interrupt_set_patient(bool patient) {
    if (has_come && is_patient && !patient)
        start_grace();
    is_patient = patient;
}
