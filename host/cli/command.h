// A command of the program. Each has a file in commands/, and a line in main.c's table.
#ifndef KILOCHAIN_CLI_COMMAND_H
#define KILOCHAIN_CLI_COMMAND_H

#include "host/base/arena.h"
#include "host/base/error.h"
#include "kilochain.h"

typedef struct Command Command;

// One run of the program.
typedef struct {
    Arena *arena; // Lives until the program ends.
    const Command *command;
    const char *name; // The words that chose the command: "kilochain sample".
    int argc;
    char **argv; // From the last of those words on.
    GPtrArray *options;
} Cli;

struct Command {
    const char *name;
    const char *purpose; // One line, with no full stop.
    const char *details; // Paragraphs for --help. An indented line is printed as it is.
    kc_status (*run)(Cli *cli, kc_error *error);
    const Command *const *subcommands; // Instead of `run`; the last is NULL.
};

// Runs the command, or the subcommand that the next argument names.
kc_status command_run(Cli *cli, kc_error *error);

// Prints the help and ends the program.
_Noreturn void command_help(const Cli *cli);

#endif
