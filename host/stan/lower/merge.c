// Values that come out of branches: each branch stores its own in a variable declared before them.
#include "host/stan/lower/lower.h"

void merge_add(Lowering *l, Merge *merge, const Value *value) {
    Builder *b = &l->build;
    if (!merge->value) {
        merge->value = lazy_value(l, value->type, value->dims, true);
        const Var prototype = {.type = scalar_type(value->type), .is_cell = value->rank == 0};
        merge->value->var = ir_declare_at(b, merge->home, NULL, prototype);
        for (int d = 0; d < value->rank; d++)
            merge->dims[d] =
                ir_declare_at(b, merge->home, NULL, (Var){.type = TYPE_INT, .is_cell = true});
    }
    Value *merged = merge->value;
    merged->is_data &= value->is_data;
    for (int d = 0; d < value->rank; d++) {
        ir_store(b, merge->dims[d], NULL, value->dims[d]);
        if (merged->dims[d] != value->dims[d])
            merged->dims[d] = NULL;
    }
    if (value->rank > 0)
        ir_reserve(b, merged->var, element_count(l, value->dims, value->rank));
    copy_elements(l, stored_value(l, merged->var, value->type, value->dims, NULL, NULL), value);
}

const Value *merge_result(Lowering *l, const Merge *merge) {
    const Value *merged = merge->value;
    // A size that all branches agree on stays data even if the choice between them varies.
    Node *dims[KC_MAX_RANK];
    for (int d = 0; d < merged->rank; d++) {
        const bool is_agreed = merged->dims[d] && ir_is_visible(merged->dims[d], merge->home);
        dims[d] = is_agreed ? merged->dims[d] : ir_load(&l->build, merge->dims[d], NULL);
    }
    Value *result = stored_value(l, merged->var, merged->type, dims, NULL, NULL);
    result->is_data = merged->is_data;
    return settled(l, result);
}
