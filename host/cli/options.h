// Options and operands. A command declares each with the place for its value, then calls
// options_parse. A value that is not given keeps what it held. Text lives as long as the program.
#ifndef KILOCHAIN_CLI_OPTIONS_H
#define KILOCHAIN_CLI_OPTIONS_H

#include "host/cli/command.h"

typedef struct {
    int count;
    double *values;
} Numbers;

// Operands are required, and come in the order of their declaration.
void option_operand(Cli *cli, const char *placeholder, const char **value, const char *help);

// One or more operands, after any others. The list ends with NULL.
void option_operands(Cli *cli, const char *placeholder, const char *const **values,
                     const char *help);

void option_flag(Cli *cli, const char *name, bool *value, const char *help);
void option_text(Cli *cli, const char *name, const char *placeholder, const char **value,
                 const char *help);

// A whole number, `least` or more.
void option_count(Cli *cli, const char *name, int least, int *value, const char *help);

// A finite number, and a list of them with commas between.
void option_number(Cli *cli, const char *name, double *value, const char *help);
void option_numbers(Cli *cli, const char *name, Numbers *value, const char *help);

// Exactly as many numbers as the placeholder, such as "MEAN,VAR", has parts, each with its place.
void option_tuple(Cli *cli, const char *name, const char *placeholder, double *const *places,
                  const char *help);

// One of the words of `choices`, such as "auto|cpu|cuda". The value is its position, from 0.
void option_choice(Cli *cli, const char *name, const char *choices, int *value, const char *help);

// The word at that position.
const char *choice_name(const char *choices, int value);

// An option of any other type. The reader's message follows "--name: ".
typedef kc_status OptionReader(Cli *cli, const char *text, void *value, kc_error *error);
void option_custom(Cli *cli, const char *name, const char *placeholder, OptionReader *read,
                   void *value, const char *help);
OptionReader read_number, read_numbers;

// Names with commas between, as a list that ends with NULL. A variable's may have indices.
OptionReader read_list, read_variables;

// Starts a group of options in the help.
void options_heading(Cli *cli, const char *heading);

// Fails with KC_BAD_OPTION. On --help it prints the help and ends the program.
kc_status options_parse(Cli *cli, kc_error *error);

// For the help: the operands' placeholders, each after a space, and the list of options.
const char *options_operand_names(const Cli *cli);
void options_print_help(const Cli *cli);

#endif
