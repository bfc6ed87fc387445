// GOption splits the arguments. The values are read here, because it takes "010" for 8.
#include "host/cli/options.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "host/cli/text.h"

enum { HELP_COLUMN = 26 };

typedef enum { HEADING, OPERAND, OPERANDS, FLAG, COUNT, CHOICE, CUSTOM } OptionKind;

typedef struct {
    OptionKind kind;
    const char *name, *placeholder, *help;
    void *value;
    int least;
    OptionReader *read;
    gboolean is_set; // What GOption found: a flag,
    char *text;      // or a value.
} Option;

static void add(Cli *cli, Option option) {
    g_ptr_array_add(cli->options, arena_copy(cli->arena, &option, 1, sizeof option));
}

static Option *option_at(const Cli *cli, guint index) { return cli->options->pdata[index]; }

static bool is_operand(const Option *option) {
    return option->kind == OPERAND || option->kind == OPERANDS;
}

static kc_status read_text(Cli *cli G_GNUC_UNUSED, const char *text, void *value, kc_error *error) {
    if (!*text)
        return FAIL(error, KC_BAD_OPTION, "the value is empty");
    *(const char **)value = text;
    return KC_OK;
}

kc_status read_number(Cli *cli G_GNUC_UNUSED, const char *text, void *value, kc_error *error) {
    char *end = NULL;
    const double number = g_ascii_strtod(text, &end);
    if (end == text || *end || !isfinite(number))
        return FAIL(error, KC_BAD_OPTION, "'%s' is not a finite number", text);
    *(double *)value = number;
    return KC_OK;
}

kc_status read_numbers(Cli *cli, const char *text, void *value, kc_error *error) {
    // A list can be longer than a command line may be.
    g_autofree char *piped = NULL;
    if (g_str_equal(text, "-") && !g_file_get_contents("/dev/stdin", &piped, NULL, NULL))
        return FAIL(error, KC_BAD_OPTION, "cannot read the list from standard input");
    g_auto(GStrv) words = g_strsplit(piped ? piped : text, ",", -1);
    Numbers *numbers = value;
    numbers->count = (int)g_strv_length(words);
    numbers->values = ARENA_NEW(cli->arena, double, numbers->count);
    if (numbers->count == 0)
        return FAIL(error, KC_BAD_OPTION, "the list is empty");
    for (int i = 0; i < numbers->count; i++)
        TRY(read_number(cli, g_strstrip(words[i]), &numbers->values[i], error));
    return KC_OK;
}

kc_status read_list(Cli *cli, const char *text, void *value, kc_error *error) {
    GStrv names = arena_adopt(cli->arena, g_strsplit(text, ",", -1), (GDestroyNotify)g_strfreev);
    for (GStrv name = names; name == names || *name; name++)
        if (!*name || !*g_strstrip(*name))
            return FAIL(error, KC_BAD_OPTION, "a name is empty");
    *(GStrv *)value = names;
    return KC_OK;
}

// Splits at commas, but not at the one in L[2,1].
kc_status read_variables(Cli *cli, const char *text, void *value, kc_error *error) {
    GPtrArray *names = arena_list(cli->arena);
    char *name = arena_allocate(cli->arena, strlen(text) + 1, 1), *end = name;
    bool is_in_brackets = false;
    do {
        is_in_brackets = *text == '[' || (is_in_brackets && *text != ']');
        if (*text == '\0' || (*text == ',' && !is_in_brackets)) {
            if (end == name)
                return FAIL(error, KC_BAD_OPTION, "a name is empty");
            g_ptr_array_add(names, name);
            name = ++end;
        } else if (*text != ' ') {
            *end++ = *text;
        }
    } while (*text++);
    g_ptr_array_add(names, NULL);
    *(const char *const **)value = (const char *const *)names->pdata;
    return KC_OK;
}

static kc_status read_count(const Option *option, kc_error *error) {
    gint64 count = 0;
    if (!g_ascii_string_to_signed(option->text, 10, option->least, G_MAXINT, &count, NULL))
        return FAIL(error, KC_BAD_OPTION, "'%s' is not a whole number from %d to %d", option->text,
                    option->least, G_MAXINT);
    *(int *)option->value = (int)count;
    return KC_OK;
}

static kc_status read_choice(const Option *option, kc_error *error) {
    g_auto(GStrv) choices = g_strsplit(option->placeholder, "|", -1);
    for (int i = 0; choices[i]; i++) {
        if (g_ascii_strcasecmp(choices[i], option->text) == 0) {
            *(int *)option->value = i;
            return KC_OK;
        }
    }
    return FAIL(error, KC_BAD_OPTION, "'%s' is not one of %s", option->text, option->placeholder);
}

void option_operand(Cli *cli, const char *placeholder, const char **value, const char *help) {
    add(cli, (Option){OPERAND, NULL, placeholder, help, .value = value});
}

void option_operands(Cli *cli, const char *placeholder, const char *const **values,
                     const char *help) {
    add(cli, (Option){OPERANDS, NULL, placeholder, help, .value = values});
}

void option_flag(Cli *cli, const char *name, bool *value, const char *help) {
    add(cli, (Option){FLAG, name, "", help, .value = value});
}

void option_custom(Cli *cli, const char *name, const char *placeholder, OptionReader *read,
                   void *value, const char *help) {
    add(cli, (Option){CUSTOM, name, placeholder, help, value, .read = read});
}

void option_text(Cli *cli, const char *name, const char *placeholder, const char **value,
                 const char *help) {
    option_custom(cli, name, placeholder, read_text, value, help);
}

void option_count(Cli *cli, const char *name, int least, int *value, const char *help) {
    add(cli, (Option){COUNT, name, "N", help, value, .least = least});
}

void option_number(Cli *cli, const char *name, double *value, const char *help) {
    option_custom(cli, name, "X", read_number, value, help);
}

void option_numbers(Cli *cli, const char *name, Numbers *value, const char *help) {
    option_custom(cli, name, "X,...", read_numbers, value, help);
}

typedef struct {
    const char *placeholder;
    double *const *places;
    int count;
} Tuple;

static kc_status read_tuple(Cli *cli, const char *text, void *value, kc_error *error) {
    const Tuple *tuple = value;
    Numbers numbers = {0};
    TRY(read_numbers(cli, text, &numbers, error));
    if (numbers.count != tuple->count)
        return FAIL(error, KC_BAD_OPTION, "'%s' is not of the form %s", text, tuple->placeholder);
    for (int i = 0; i < numbers.count; i++)
        *tuple->places[i] = numbers.values[i];
    return KC_OK;
}

void option_tuple(Cli *cli, const char *name, const char *placeholder, double *const *places,
                  const char *help) {
    g_auto(GStrv) parts = g_strsplit(placeholder, ",", -1);
    const int count = (int)g_strv_length(parts);
    Tuple *tuple = ARENA_NEW(cli->arena, Tuple, 1);
    *tuple = (Tuple){placeholder, arena_copy(cli->arena, places, count, sizeof *places), count};
    option_custom(cli, name, placeholder, read_tuple, tuple, help);
}

void option_choice(Cli *cli, const char *name, const char *choices, int *value, const char *help) {
    add(cli, (Option){CHOICE, name, choices, help, .value = value});
}

const char *choice_name(const char *choices, int value) {
    g_auto(GStrv) words = g_strsplit(choices, "|", -1);
    return g_intern_string(words[value]);
}

void options_heading(Cli *cli, const char *heading) {
    add(cli, (Option){HEADING, .help = heading});
}

// Values are taken as file names, the one type whose bytes GOption leaves alone.
static kc_status split_arguments(Cli *cli, char ***operands, kc_error *error) {
    gboolean wants_help = FALSE;
    GOptionEntry *entries = ARENA_NEW(cli->arena, GOptionEntry, cli->options->len + 3);
    GOptionEntry *entry = entries;
    *entry++ = (GOptionEntry){"help", 'h', .arg = G_OPTION_ARG_NONE, .arg_data = &wants_help};
    *entry++ = (GOptionEntry){G_OPTION_REMAINING, .arg = G_OPTION_ARG_FILENAME_ARRAY,
                              .arg_data = operands};
    for (guint i = 0; i < cli->options->len; i++) {
        Option *option = option_at(cli, i);
        if (option->kind == FLAG)
            *entry++ =
                (GOptionEntry){option->name, .arg = G_OPTION_ARG_NONE, .arg_data = &option->is_set};
        else if (option->name)
            *entry++ = (GOptionEntry){option->name, .arg = G_OPTION_ARG_FILENAME,
                                      .arg_data = &option->text};
    }
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GError) failure = NULL;
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &cli->argc, &cli->argv, &failure))
        return FAIL(error, KC_BAD_OPTION, "%c%s", g_ascii_tolower(failure->message[0]),
                    failure->message + 1);
    arena_adopt(cli->arena, *operands, (GDestroyNotify)g_strfreev);
    for (guint i = 0; i < cli->options->len; i++)
        arena_adopt(cli->arena, option_at(cli, i)->text, g_free);
    if (wants_help)
        command_help(cli);
    return KC_OK;
}

static kc_status read_value(Cli *cli, const Option *option, kc_error *error) {
    kc_error cause;
    const kc_status status = option->kind == COUNT ? read_count(option, &cause)
                             : option->kind == CHOICE
                                 ? read_choice(option, &cause)
                                 : option->read(cli, option->text, option->value, &cause);
    return status == KC_OK ? KC_OK : FAIL(error, status, "--%s: %s", option->name, cause.message);
}

static kc_status take_operand(const Option *option, char ***operands, kc_error *error) {
    if (!*operands || !**operands)
        return FAIL(error, KC_BAD_OPTION, "%s is missing", option->placeholder);
    if (option->kind == OPERANDS) {
        *(char ***)option->value = *operands;
        *operands += g_strv_length(*operands);
    } else {
        *(const char **)option->value = *(*operands)++;
    }
    return KC_OK;
}

kc_status options_parse(Cli *cli, kc_error *error) {
    char **operands = NULL;
    TRY(split_arguments(cli, &operands, error));
    for (guint i = 0; i < cli->options->len; i++) {
        const Option *option = option_at(cli, i);
        if (is_operand(option))
            TRY(take_operand(option, &operands, error));
        else if (option->is_set)
            *(bool *)option->value = true;
        else if (option->text)
            TRY(read_value(cli, option, error));
    }
    if (operands && *operands)
        return FAIL(error, KC_BAD_OPTION, "unexpected argument '%s'", *operands);
    return KC_OK;
}

const char *options_operand_names(const Cli *cli) {
    const char *names = "";
    for (guint i = 0; i < cli->options->len; i++) {
        const Option *option = option_at(cli, i);
        if (is_operand(option))
            names = arena_printf(cli->arena, "%s %s", names, option->placeholder);
    }
    return names;
}

void options_print_help(const Cli *cli) {
    for (guint i = 0; i < cli->options->len; i++) {
        const Option *option = option_at(cli, i);
        if (i == 0 || option->kind == HEADING)
            putchar('\n');
        if (option->kind == HEADING) {
            printf("%s:\n", option->help);
            continue;
        }
        int width = option->name ? printf("  --%s %s", option->name, option->placeholder)
                                 : printf("  %s", option->placeholder);
        if (width > HELP_COLUMN - 2) {
            putchar('\n');
            width = 0;
        }
        printf("%*s", HELP_COLUMN - width, "");
        print_wrapped(stdout, option->help, HELP_COLUMN);
    }
}
