// Errors, scopes and frames.
#include "host/stan/lower/lower.h"

enum { MAX_NAMES = 10000 }; // A scope is searched from end to end.

kc_status lower_guarded(Lowering *l, void (*work)(Lowering *l, void *context), void *context) {
    if (setjmp(l->unwind) != 0)
        return l->error->status;
    work(l, context);
    return KC_OK;
}

void lower_try(Lowering *l, kc_status status) {
    if (status != KC_OK)
        longjmp(l->unwind, 1);
}

G_GNUC_PRINTF(3, 0)
static Site *site_of(Lowering *l, Location at, const char *format, va_list arguments) {
    Site *site = ARENA_NEW(l->arena, Site, 1);
    *site = (Site){.at = at,
                   .message = arena_adopt(l->arena, g_strdup_vprintf(format, arguments), g_free)};
    if (l->frame && l->frame->is_library) {
        site->at = l->frame->call_site;
        site->message = arena_printf(l->arena, "%s: %s", l->frame->entry_name, site->message);
    }
    return site;
}

Site *site_new(Lowering *l, Location at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Site *site = site_of(l, at, format, arguments);
    va_end(arguments);
    return site;
}

void blame(Lowering *l, Location at) {
    const Site site = {.at = l->frame->is_library ? l->frame->call_site : at};
    l->build.site = arena_copy(l->arena, &site, 1, sizeof site);
}

void lower_fail(Lowering *l, Location at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Site *site = site_of(l, at, format, arguments);
    va_end(arguments);
    char *message = arena_adopt(l->arena, location_message(site->at, site->message), g_free);
    error_set(l->error, KC_BAD_INPUT, "%s", message);
    longjmp(l->unwind, 1);
}

void require_size(Lowering *l, Location at, Node *size) {
    Site *site = site_new(l, at, "a size must be at least 0");
    site->guards_memory = true;
    ir_check(&l->build, site, ir_binary(&l->build, OP_AT_MOST, ir_int(&l->build, 0), size), size,
             NULL);
}

void require_same_size(Lowering *l, Location at, const char *what, Node *size, Node *other) {
    if (size == other)
        return;
    Site *site = site_new(l, at, "%s must be equal", what);
    site->guards_memory = true;
    ir_check(&l->build, site, ir_binary(&l->build, OP_EQUAL, size, other), size, other);
}

const Binding *find_binding(const Lowering *l, const char *name) {
    const Binding *binding = l->frame->scope;
    while (binding && !g_str_equal(binding->name, name))
        binding = binding->outer;
    return binding;
}

const Binding *require_binding(Lowering *l, const Expr *name) {
    const Binding *binding = find_binding(l, name->name);
    if (!binding)
        lower_fail(l, name->at, "`%s` is not declared", name->name);
    return binding;
}

void bind_name(Lowering *l, Location at, const char *name, const Value *value,
               const char *fixed_as) {
    if (find_binding(l, name))
        lower_fail(l, at, "`%s` is already declared", name);
    const int count = l->frame->scope ? l->frame->scope->count + 1 : 1;
    if (count > MAX_NAMES)
        lower_fail(l, at, "at most %d variables may be in scope; use arrays", MAX_NAMES);
    Binding *binding = ARENA_NEW(l->arena, Binding, 1);
    *binding = (Binding){name, value, fixed_as, l->frame->scope, count};
    l->frame->scope = binding;
}

static void find_assigned(GHashTable *names, const Stmt *stmt) {
    if (!stmt)
        return;
    if (stmt->kind == STMT_ASSIGN) {
        const Expr *place = stmt->target;
        while (place->kind == EXPR_INDEX)
            place = place->args.items[0];
        if (place->kind == EXPR_NAME)
            g_hash_table_add(names, (void *)place->name);
    }
    find_assigned(names, stmt->body);
    find_assigned(names, stmt->otherwise);
    for (int i = 0; i < stmt->statements.count; i++)
        find_assigned(names, stmt->statements.items[i]);
}

// Whether the expression's value, or else only its size, depends on the value of any of the names.
// An assignment never changes a variable's size, but it may change that of `x[1:n]` or `f(n)`.
static bool depends_on(const Expr *expr, GHashTable *names, bool size_only) {
    static const char *const SIZES[] = {"size", "rows", "cols", "dims", "num_elements", NULL};
    if (!expr)
        return false;
    if (expr->kind == EXPR_NAME)
        return !size_only && g_hash_table_contains(names, expr->name);
    const bool measures = expr->kind == EXPR_CALL && g_strv_contains(SIZES, expr->name);
    for (int i = 0; i < expr->args.count; i++) {
        const bool gives_shape =
            expr->kind == EXPR_OPERATOR || (expr->kind == EXPR_INDEX && i == 0);
        if (depends_on(expr->args.items[i], names, measures || (size_only && gives_shape)))
            return true;
    }
    return false;
}

bool may_change(const Stmt *stmt, const Expr *expr) {
    g_autoptr(GHashTable) assigned = g_hash_table_new(g_str_hash, g_str_equal);
    find_assigned(assigned, stmt);
    return depends_on(expr, assigned, false);
}

Frame *frame_new(Lowering *l, Binding *scope, StmtList statements) {
    Frame *frame = ARENA_NEW(l->arena, Frame, 1);
    frame->scope = scope;
    frame->assigned = arena_name_map(l->arena);
    for (int i = 0; i < statements.count; i++)
        find_assigned(frame->assigned, statements.items[i]);
    frame->region = ARENA_NEW(l->arena, Region, 1);
    frame->region->home = frame->result.home = l->build.block;
    return frame;
}

Unreachable begin_unreachable(Lowering *l) {
    const Unreachable saved = {l->build.block, l->frame->is_unreachable};
    ir_open_if(&l->build, ir_bool(&l->build, false));
    l->frame->is_unreachable = true;
    return saved;
}

void end_unreachable(Lowering *l, Unreachable saved) {
    l->build.block = saved.home;
    l->frame->is_unreachable = saved.was_unreachable;
}
