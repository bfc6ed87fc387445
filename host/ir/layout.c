#include "host/ir/layout.h"

// Of one C array, and of all that are in scope at once. They take a GPU's registers or its stack.
enum { MAX_AUTOMATIC_SIZE = 32, MAX_AUTOMATIC_SLOTS = 256 };

static void pack_data(const Routine *routine, ModelCode *code, Place *places) {
    for (guint i = 0; i < routine->vars->len; i++) {
        const Var *var = routine->vars->pdata[i];
        int64_t *count = holds_ints(var) ? &code->int_count : &code->real_count;
        if (var->kind == VAR_DATA) {
            places[i].offset = *count;
            *count += MAX(var->size, 1);
        }
    }
    double *reals = ARENA_NEW(routine->arena, double, code->real_count);
    int32_t *ints = ARENA_NEW(routine->arena, int32_t, code->int_count);
    for (guint i = 0; i < routine->vars->len; i++) {
        const Var *var = routine->vars->pdata[i];
        for (int64_t k = 0; var->kind == VAR_DATA && k < var->size; k++) {
            if (holds_ints(var))
                ints[places[i].offset + k] = (int32_t)CLAMP(var->values[k], INT32_MIN, INT32_MAX);
            else
                reals[places[i].offset + k] = var->values[k];
        }
    }
    code->reals = reals;
    code->ints = ints;
}

static bool has_varying_index(const GPtrArray *accesses) {
    for (guint i = 0; i < accesses->len; i++) {
        const Node *index = ((const Node *)accesses->pdata[i])->args[0];
        if (index && index->is_varying)
            return true;
    }
    return false;
}

typedef struct {
    int64_t automatic, shared, own;
} Slots;

// A block's arrays go above those of the blocks around it, so that siblings reuse the same slots.
static void place_arrays(const Block *block, bool for_team, Slots used, ModelCode *code,
                         Place *places) {
    FOR_CHILDREN (node, block) {
        const Var *var = node->var;
        if (node->op != OP_DECLARE || var->is_cell)
            continue;
        Place *place = &places[var->number];
        const int64_t size = MAX(var->size, 1);
        place->is_automatic = size <= MAX_AUTOMATIC_SIZE &&
                              used.automatic + size <= MAX_AUTOMATIC_SLOTS &&
                              !(for_team && is_common(var)) && !has_varying_index(var->reads) &&
                              !has_varying_index(var->writes);
        int64_t *top = place->is_automatic ? &used.automatic
                       : var->is_private   ? &used.own
                                           : &used.shared;
        place->offset = *top;
        *top += size;
    }
    code->shared_slots = MAX(code->shared_slots, used.shared);
    code->private_slots = MAX(code->private_slots, used.own);
    FOR_CHILDREN (node, block) {
        if (node->body)
            place_arrays(node->body, for_team, used, code, places);
        if (node->otherwise)
            place_arrays(node->otherwise, for_team, used, code, places);
    }
}

static const char *note_on_tapes(const Routine *routine, double slots) {
    const Var *longest = NULL;
    double taped = 0;
    for (guint i = 0; i < routine->vars->len; i++) {
        const Var *var = routine->vars->pdata[i];
        taped += var->loop ? (double)var->size : 0;
        if (var->loop && (!longest || var->size > longest->size))
            longest = var;
    }
    if (!longest || taped < slots / 2)
        return "";
    g_autofree char *note = location_message(
        longest->loop->at, "the gradient needs room for every iteration that this loop, and those "
                           "in it, could make. A `for` with a `break` can allow fewer than a "
                           "`while`");
    return arena_printf(routine->arena, "\n%s", note);
}

kc_status ir_lay_out(const Routine *routine, bool for_team, ModelCode *code, Place **places,
                     kc_error *error) {
    *places = ARENA_NEW(routine->arena, Place, routine->vars->len);
    place_arrays(routine->body, for_team, (Slots){0}, code, *places);
    const double slots = (double)(code->shared_slots + code->private_slots);
    code->work_note = note_on_tapes(routine, slots);
    if (slots > INT32_MAX)
        return FAIL(
            error, KC_BAD_INPUT,
            "the model needs %.3g numbers of workspace for each chain, and the limit is %d%s",
            slots, INT32_MAX, code->work_note);
    pack_data(routine, code, *places);
    return KC_OK;
}
