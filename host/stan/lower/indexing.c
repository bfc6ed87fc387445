// Indexing, slicing and transposition, as views that copy nothing.
#include "host/stan/lower/lower.h"

// What selects along one dimension of the base. With none of these, all of it is taken.
typedef struct {
    Node *single;      // Counts from 0, and is checked already.
    Node *first;       // Of a range.
    const Value *list; // An array of indices.
    const Site *site;
} Selector;

typedef struct {
    const Value *base;
    Selector selectors[KC_MAX_RANK];
} Selection;

static Node *selected_element(Lowering *l, const Value *self, Node *const *index) {
    const Selection *selection = self->detail;
    const Value *base = selection->base;
    Node *inner[KC_MAX_RANK];
    for (int d = 0; d < base->rank; d++) {
        const Selector *selector = &selection->selectors[d];
        if (selector->single) {
            inner[d] = selector->single;
            continue;
        }
        Node *i = *index++;
        Node *chosen = selector->list    ? element_of(l, selector->list, &i)
                       : selector->first ? ir_add(&l->build, selector->first, i)
                                         : NULL;
        inner[d] = chosen ? ir_index(&l->build, selector->site, chosen, base->dims[d]) : i;
    }
    return base->element(l, base, inner);
}

static Type selected_type(const Selection *selection) {
    Type type = selection->base->type;
    const Selector *inner = &selection->selectors[type.array_rank];
    for (int d = type.array_rank; d-- > 0;)
        type.array_rank -= selection->selectors[d].single != NULL;
    if (type.base == BASE_MATRIX && (inner[0].single || inner[1].single))
        type.base = !inner[0].single ? BASE_VECTOR : !inner[1].single ? BASE_ROW_VECTOR : BASE_REAL;
    else if ((type.base == BASE_VECTOR || type.base == BASE_ROW_VECTOR) && inner[0].single)
        type.base = BASE_REAL;
    return type;
}

// sizes[d] is how much is kept of the base's dimension d, or NULL for all of it.
static const Value *view_of(Lowering *l, const Selection *selection, Node *const *sizes) {
    const Value *base = selection->base;
    Node *dims[KC_MAX_RANK];
    bool may_repeat = base->may_repeat;
    for (int d = 0, rank = 0; d < base->rank; d++) {
        if (!selection->selectors[d].single)
            dims[rank++] = sizes[d] ? sizes[d] : base->dims[d];
        may_repeat |= selection->selectors[d].list != NULL;
    }
    Value *view = lazy_value(l, selected_type(selection), dims, base->is_data);
    view->element = selected_element;
    view->detail = selection;
    view->var = base->var;
    view->is_cheap = base->is_cheap;
    view->may_repeat = may_repeat && view->rank > 0;
    return view;
}

const Value *item_of(Lowering *l, const Value *value, Node *i) {
    Selection *selection = ARENA_NEW(l->arena, Selection, 1);
    *selection = (Selection){value, {{.single = i}}};
    return view_of(l, selection, (Node *[KC_MAX_RANK]){0});
}

// Fills the selector, and returns the size that it leaves, if it leaves the dimension.
static Node *lower_selector(Lowering *l, const Expr *expr, Node *size, Selector *selector) {
    Builder *b = &l->build;
    if (expr->kind == EXPR_RANGE) {
        const Expr *from = expr->args.items[0], *to = expr->args.items[1];
        if (!from && !to)
            return size;
        selector->first = from ? lower_int(l, from, "an index") : ir_int(b, 1);
        Node *last = to ? lower_int(l, to, "an index") : size;
        return ir_at_least_zero(b, ir_add(b, ir_subtract(b, last, selector->first), ir_int(b, 1)));
    }
    const Value *index = lower_expression(l, expr);
    if (!is_of_family(index->type, "ints"))
        lower_fail(l, expr->at,
                   "an index must be an int, an array of ints or a range, but this is %s",
                   type_name(l->arena, index->type));
    if (index->rank == 0) {
        selector->single = ir_index(b, selector->site, scalar_of(l, index), size);
        return NULL;
    }
    selector->list = settled(l, index);
    return index->dims[0];
}

// Whether assigning through the list might change the list, as in a[a] = b and a[c[a]] = b.
static bool may_read(const Value *list, const Var *var) {
    return list->var == var || (list->may_repeat && is_local(var) && var->type == TYPE_INT);
}

const Value *lower_indexing(Lowering *l, const Value *base, const Expr *expr) {
    const int count = expr->args.count - 1;
    if (count > base->rank)
        lower_fail(l, expr->at, "%s takes at most %d %s, not %d", type_name(l->arena, base->type),
                   base->rank, base->rank == 1 ? "index" : "indices", count);
    const Expr *named = expr->args.items[0];
    const bool has_name = named->kind == EXPR_NAME && !l->frame->is_library;
    Selection *selection = ARENA_NEW(l->arena, Selection, 1);
    Node *sizes[KC_MAX_RANK] = {0};
    bool has_list = false;
    for (int d = 0; d < count; d++) {
        const Expr *index = expr->args.items[d + 1];
        Selector *selector = &selection->selectors[d];
        selector->site = site_new(l, index->at, "the index%s%s must be from 1 to the size",
                                  has_name ? " of " : "", has_name ? named->name : "");
        sizes[d] = lower_selector(l, index, base->dims[d], selector);
        has_list |= selector->list != NULL;
        if (selector->list && base->var && may_read(selector->list, base->var))
            selector->list = stored_copy(l, selector->list);
    }
    selection->base = has_list ? settled(l, base) : base; // A list often repeats its indices.
    return view_of(l, selection, sizes);
}

static Node *transposed_element(Lowering *l, const Value *self, Node *const *index) {
    const Value *base = self->detail;
    return base->element(l, base, (Node *[]){index[1], index[0]});
}

const Value *transposed(Lowering *l, const Value *value) {
    if (value->rank == 1)
        return retyped(l, value,
                       (Type){value->type.base == BASE_VECTOR ? BASE_ROW_VECTOR : BASE_VECTOR, 0});
    Value *view = arena_copy(l->arena, value, 1, sizeof *value);
    view->dims[0] = value->dims[1];
    view->dims[1] = value->dims[0];
    view->element = transposed_element;
    view->detail = value;
    return view;
}
