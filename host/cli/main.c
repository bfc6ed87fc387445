// The kilochain program. Results go to standard output; progress, warnings and errors go to
// standard error.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "host/cli/command.h"
#include "host/cli/interrupt.h"
#include "host/cli/progress.h"

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_BAD_USAGE = 2 };

extern const Command SAMPLE_COMMAND;
extern const Command PREDICT_COMMAND;
extern const Command LOGP_COMMAND;
extern const Command MIXTURE_COMMAND;
extern const Command DLM_COMMAND;
extern const Command FORECAST_COMMAND;
extern const Command SUMMARY_COMMAND;
extern const Command REPORT_COMMAND;
extern const Command COMPARE_COMMAND;
extern const Command EXPORT_COMMAND;
extern const Command DEVICES_COMMAND;

static const Command *const COMMANDS[] = {
    &SAMPLE_COMMAND,  &PREDICT_COMMAND,  &LOGP_COMMAND,    &MIXTURE_COMMAND,
    &DLM_COMMAND,     &FORECAST_COMMAND, &SUMMARY_COMMAND, &REPORT_COMMAND,
    &COMPARE_COMMAND, &EXPORT_COMMAND,   &DEVICES_COMMAND, NULL,
};

static const Command PROGRAM = {
    .name = "kilochain",
    .purpose = "Bayesian inference with thousands of chains, on a GPU or on CPU vector lanes",
    .details = "'kilochain COMMAND --help' describes a command; 'kilochain --version' gives the "
               "version.\n\n"
               "Exit status: 0 done, 1 bad input or failure, 2 bad usage, 130 interrupted.",
    .subcommands = COMMANDS,
};

static kc_status run(Cli *cli, kc_error *error) {
    bool is_first = false;
    TRY(kc_ranks_join((const char *const *)cli->argv + 1, &is_first, error));
    if (!is_first)
        return KC_OK;
    if (cli->argc == 2 && g_str_equal(cli->argv[1], "--version"))
        printf("kilochain %s\n", kc_version());
    else
        TRY(command_run(cli, error));
    if (fflush(stdout) != 0 || ferror(stdout))
        return FAIL(error, KC_FAILED, "cannot write the results: %s", g_strerror(errno));
    return KC_OK;
}

// GLib ends the program where an allocation fails, as one may under `ulimit -v`.
static void on_fatal_error(const char *domain, GLogLevelFlags level, const char *message,
                           void *context) {
    if (strstr(message, "allocat")) {
        fputs("kilochain: out of memory; make the job smaller, or allow it more\n", stderr);
        _exit(EXIT_FAILED);
    }
    g_log_default_handler(domain, level, message, context);
}

int main(int argc, char **argv) {
    g_autoptr(Arena) arena = arena_new();
    Cli cli = {arena, &PROGRAM, PROGRAM.name, argc, argv, arena_list(arena)};
    kc_error error = {0};
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_fatal_error, NULL);
    signal(SIGXFSZ, SIG_IGN); // A file over its limit then fails as on a full disk.
    interrupt_catch();
    const kc_status status = run(&cli, &error);
    progress_clear();

    // Ctrl-C also reaches a compiler that we started, whose failure is then not the news.
    if (status == KC_INTERRUPTED || interrupt_has_come()) {
        const bool is_news = status == KC_INTERRUPTED || progress_reached_saving();
        fprintf(stderr, "kilochain: %s\n", is_news ? error.message : "interrupted");
        interrupt_set_reported();
        return EXIT_INTERRUPTED;
    }
    if (status == KC_OK)
        return EXIT_DONE;
    fprintf(stderr, "kilochain: %s\n", error.message);
    if (status != KC_BAD_OPTION)
        return EXIT_FAILED;
    fprintf(stderr, "See '%s --help'.\n", cli.name);
    return EXIT_BAD_USAGE;
}
