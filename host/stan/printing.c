#include "host/stan/printing.h"

#include "host/ir/interpret.h"

static bool prints(const Stmt *stmt) {
    if (!stmt)
        return false;
    bool does = (stmt->kind == STMT_CALL && g_str_equal(stmt->value->name, "print")) ||
                prints(stmt->body) || prints(stmt->otherwise);
    for (int i = 0; i < stmt->statements.count && !does; i++)
        does = prints(stmt->statements.items[i]);
    return does;
}

static bool may_print_for_a_draw(const Ast *ast) {
    bool may = false;
    for (int i = 0; i < ast->function_count; i++)
        may |= prints(ast->functions[i].body);
    for (Section section = SECTION_PARAMETERS; section < SECTION_COUNT; section++)
        may |= prints(&(Stmt){.kind = STMT_BLOCK, .statements = ast->sections[section]});
    return may;
}

static void report(kc_fit *fit, const char *heading, GPtrArray *lines) {
    if (lines->len == 0)
        return;
    g_autoptr(GString) text = g_string_new(heading);
    for (guint i = 0; i < lines->len; i++)
        g_string_append_printf(text, "\n%s", (const char *)lines->pdata[i]);
    fit_warn(fit, "%s", text->str);
}

kc_status report_printing(const Instance *instance, const double *position, kc_fit *fit,
                          kc_error *error) {
    report(fit, "Transformed data printed:", instance->printed);
    if (!may_print_for_a_draw(instance->ast))
        return KC_OK;
    Routine *density = NULL;
    Generator generator;
    TRY(instance_density(instance, &density, error));
    TRY(instance_generator(instance, false, &generator, error));
    double *point = ARENA_NEW(instance->arena, double, density->input->size);
    TRY(device_download(fit->device, point, position, density->input->size * sizeof(double),
                        error));
    Interpreter interpreter = {.arena = instance->arena,
                               .printed = arena_list(instance->arena),
                               .progress = instance->progress,
                               .random = random_stream(fit->run.seed, RANDOM_GENERATED, 0, 0)};
    // A rejection only ends the printing: the kernels have reported it already.
    if (ir_evaluate(&interpreter, density, point, error) == KC_INTERRUPTED ||
        ir_evaluate(&interpreter, generator.routine, point, error) == KC_INTERRUPTED)
        return KC_INTERRUPTED;
    report(fit, "For the first draw of the first chain, the program printed:", interpreter.printed);
    return KC_OK;
}
