#include "host/ir/interpret.h"

#include <math.h>

enum {
    ITERATIONS_BETWEEN_REPORTS = 1 << 14,
    MAX_PRINTED_LINES = 100,
    MAX_LINE_BYTES = 1000,
    // Two passes over a loop that runs until a varying flag is set show all that later ones would.
    TRACED_OPEN_ITERATIONS = 2,
};

static kc_status run_block(Interpreter *self, Block *block);

static kc_status fail_at(Interpreter *self, const Site *site, const char *message) {
    g_autofree char *located = location_message(site->at, message);
    return FAIL(self->error, KC_BAD_INPUT, "%s", located);
}

static void append_number(GString *text, double number) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(text, g_ascii_formatd(digits, sizeof digits, "%.10g", number));
}

// Appends the counters of the loops around the node, outermost first, as Stan indices.
static void append_counters(GString *text, const Node *node, const char *closer) {
    const Node *loop = ir_loop_around(node);
    if (!loop)
        return;
    if (!ir_loop_around(loop))
        g_string_append_c(text, '[');
    append_counters(text, loop, ",");
    g_string_append_printf(text, "%.0f%s", loop->value + 1, closer);
}

static kc_status fail_check(Interpreter *self, const Node *node) {
    const Site *site = node->site;
    g_autoptr(GString) text = g_string_new(site->element_of);
    if (site->element_of)
        append_counters(text, node, "]");
    // A reject statement has just printed its message, with the values in it.
    g_string_append(text, self->line->len > 0 ? self->line->str : site->message);
    const bool is_index = node->op == OP_INDEX;
    const Node *shown = node->args[is_index ? 0 : 1], *also = node->args[is_index ? 1 : 2];
    if (shown) {
        g_string_append(text, also && !is_index ? ", but they are " : ", but it is ");
        append_number(text, shown->value);
    }
    if (also) {
        g_string_append(text, is_index ? " and the size is " : " and ");
        append_number(text, also->value);
    }
    return fail_at(self, site, text->str);
}

static kc_status check(Interpreter *self, Node *node, bool holds) {
    if (holds)
        return KC_OK;
    if (self->varying_depth == 0 || node->site->guards_memory)
        return fail_check(self, node);
    if (self->observer.may_fail)
        self->observer.may_fail(self->observer.context, node);
    return KC_OK;
}

static void print(Interpreter *self, const Node *node) {
    if (!node->site) {
        if (self->printed && self->printed->len < MAX_PRINTED_LINES)
            g_ptr_array_add(self->printed, arena_printf(self->arena, "%s", self->line->str));
        g_string_truncate(self->line, 0);
    } else if (self->line->len < MAX_LINE_BYTES) {
        g_string_append(self->line, node->site->message);
        if (node->args[0])
            append_number(self->line, node->args[0]->value);
    }
}

static void unset(Var *var) {
    for (int64_t i = 0; i < var->size; i++)
        var->values[i] = var->type == TYPE_INT ? UNSET_INT : NAN;
}

static kc_status reserve(Interpreter *self, Var *var, double size) {
    if (size > INT32_MAX)
        return FAIL(self->error, KC_BAD_INPUT, "%s has %.3g elements, and the limit is %d",
                    var->name ? var->name : "an intermediate result", size, INT32_MAX);
    const bool grows = size > (double)var->size;
    var->size = MAX(var->size, (int64_t)size);
    if (var->is_varying || (var->values && !grows))
        return KC_OK;
    // Sizes that keep growing, as in a triangular loop, would otherwise allocate every time.
    if (!var->values || var->size > var->capacity) {
        var->capacity = MAX(var->size, MAX(2 * var->capacity, 1));
        var->values = arena_try_allocate(self->arena, var->capacity, sizeof(double));
    }
    if (!var->values)
        return FAIL(self->error, KC_FAILED, "out of memory for an array of %.3g elements", size);
    unset(var);
    return KC_OK;
}

static kc_status declare(Interpreter *self, const Node *node) {
    Var *var = node->var;
    TRY(reserve(self, var, (double)var->size));
    if (var->is_varying)
        return KC_OK;
    if (var->is_cell)
        var->values[0] = node->args[0]->value;
    else if (var->may_be_unset)
        unset(var);
    return KC_OK;
}

static void run_access(Node *node) {
    const Var *var = node->var;
    const double index = node->args[0]->value;
    // Only after a check that may fail, or in an empty array, can the index be out of range.
    if (var->is_varying || !(index >= 0 && index < (double)var->size))
        return;
    double *element = &var->values[(int64_t)index];
    if (node->op == OP_LOAD)
        node->value = *element;
    else // Adding -0.0 changes nothing, not even the sign of a zero.
        *element = node->args[1]->value + (node->op == OP_ADD_TO ? *element : -0.0);
}

static kc_status run_loop(Interpreter *self, Node *loop) {
    const Var *stop = loop->var;
    int64_t count = (int64_t)loop->args[0]->value;
    if (stop && stop->is_varying && count == OPEN_COUNT)
        count = TRACED_OPEN_ITERATIONS;
    for (int64_t i = 0; i < count && !(stop && !stop->is_varying && stop->values[0]); i++) {
        loop->value = (double)i;
        if (self->observer.before_iteration)
            self->observer.before_iteration(self->observer.context, loop);
        TRY(run_block(self, loop->body));
        if (++self->iterations % ITERATIONS_BETWEEN_REPORTS == 0 && self->progress)
            TRY(progress_report(self->progress, "compiling", 0, self->error));
    }
    return KC_OK;
}

static kc_status run_if(Interpreter *self, Node *node) {
    if (!node->args[0]->is_varying)
        return run_block(self, node->args[0]->value ? node->body : node->otherwise);
    self->varying_depth++;
    TRY(run_block(self, node->body));
    TRY(run_block(self, node->otherwise));
    self->varying_depth--;
    return KC_OK;
}

static double compute(Interpreter *self, const Node *node) {
    double args[MAX_ARGS] = {0};
    FOR_ARGS (i, node)
        args[i] = node->args[i]->value;
    return op_is_random(node->op) ? op_draw(node->op, args, &self->random)
                                  : op_evaluate(node->op, args);
}

static kc_status run_node(Interpreter *self, Node *node) {
    Node *const *args = node->args;
    if (node->is_varying && node->op != OP_IF && node->op != OP_DECLARE)
        return KC_OK;
    switch (node->op) {
    case OP_DECLARE: return declare(self, node);
    case OP_RESERVE: return reserve(self, node->var, args[0]->value);
    case OP_LOAD:
    case OP_STORE:
    case OP_ADD_TO: run_access(node); return KC_OK;
    case OP_LOOP: return run_loop(self, node);
    case OP_IF: return run_if(self, node);
    case OP_CHECK: return check(self, node, args[0]->value);
    case OP_INDEX: {
        const bool holds = args[0]->value >= 1 && args[0]->value <= args[1]->value;
        node->value = holds ? args[0]->value - 1 : 0;
        return check(self, node, holds);
    }
    case OP_PRINT: print(self, node); return KC_OK;
    case OP_CONVERT:
        node->value = node->type == TYPE_INT ? trunc(args[0]->value) : args[0]->value;
        return KC_OK;
    // These few are most of any trace.
    case OP_ADD: node->value = args[0]->value + args[1]->value; return KC_OK;
    case OP_MULTIPLY: node->value = args[0]->value * args[1]->value; return KC_OK;
    default: node->value = compute(self, node); return KC_OK;
    }
}

static kc_status run_block(Interpreter *self, Block *block) {
    FOR_CHILDREN (node, block) {
        if (node->is_skipped)
            continue;
        TRY(run_node(self, node));
        if (self->observer.after)
            self->observer.after(self->observer.context, node, self->varying_depth);
    }
    return KC_OK;
}

kc_status ir_interpret(Interpreter *interpreter, Block *block, kc_error *error) {
    g_autoptr(GString) line = g_string_new(NULL);
    interpreter->line = line;
    interpreter->error = error;
    return run_block(interpreter, block);
}

kc_status ir_evaluate(Interpreter *interpreter, Routine *routine, const double *input,
                      kc_error *error) {
    routine->input->values = (double *)input;
    routine->output->values = ARENA_NEW(interpreter->arena, double, routine->output->size);
    if (routine->target)
        routine->target->values = ARENA_NEW(interpreter->arena, double, 1);
    return ir_interpret(interpreter, routine->body, error);
}
