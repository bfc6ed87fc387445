#include "host/cli/command.h"

#include <stdio.h>
#include <stdlib.h>

#include "host/cli/options.h"
#include "host/cli/table.h"
#include "host/cli/text.h"

static void print_subcommands(const Cli *cli) {
    Table *table = table_new(cli->arena, "  ");
    for (const Command *const *command = cli->command->subcommands; *command; command++) {
        table_text(table, (*command)->name);
        table_text(table, (*command)->purpose);
        table_end_row(table);
    }
    puts("\nCommands:");
    table_print(table);
}

void command_help(const Cli *cli) {
    const Command *command = cli->command;
    printf("Usage: %s%s [OPTION...]\n\n", cli->name,
           command->subcommands ? " COMMAND" : options_operand_names(cli));
    print_wrapped(stdout, arena_printf(cli->arena, "%s.", command->purpose), 0);
    if (command->subcommands)
        print_subcommands(cli);
    else
        options_print_help(cli);
    if (command->details) {
        putchar('\n');
        print_wrapped(stdout, command->details, 0);
    }
    exit(EXIT_SUCCESS);
}

static const Command *find_subcommand(const Command *parent, const char *name) {
    const Command *const *command = parent->subcommands;
    while (*command && !g_str_equal((*command)->name, name))
        command++;
    return *command;
}

static const char *subcommand_names(const Cli *cli) {
    GPtrArray *names = arena_list(cli->arena);
    for (const Command *const *command = cli->command->subcommands; *command; command++)
        g_ptr_array_add(names, (void *)(*command)->name);
    g_ptr_array_add(names, NULL);
    return arena_adopt(cli->arena, g_strjoinv(", ", (char **)names->pdata), g_free);
}

kc_status command_run(Cli *cli, kc_error *error) {
    static const char *const HELP[] = {"--help", "-h", "help", NULL};
    if (!cli->command->subcommands)
        return cli->command->run(cli, error);
    if (cli->argc < 2)
        return FAIL(error, KC_BAD_OPTION, "choose a command: %s", subcommand_names(cli));
    if (g_strv_contains(HELP, cli->argv[1])) {
        if (cli->argc == 2)
            command_help(cli);
        // `help sample` means `sample --help`.
        cli->argv[1] = cli->argv[2];
        cli->argv[2] = "--help";
    }
    const Command *command = find_subcommand(cli->command, cli->argv[1]);
    if (!command)
        return FAIL(error, KC_BAD_OPTION, "'%s' is not a command; choose from %s", cli->argv[1],
                    subcommand_names(cli));
    cli->command = command;
    cli->name = arena_printf(cli->arena, "%s %s", cli->name, command->name);
    cli->argc--;
    cli->argv++;
    return command_run(cli, error);
}
