// Computes a dear function of an indexed value once for each index, in the place of each use.
//
//     for n: use(log(sigma[group[n]]))   ->   for g: t[g] = log(sigma[g]); for n: use(t[group[n]])
//
// The value must depend, in the loop, on just one int that is data, its key, and only through loads
// that are in range for every value within the key's bounds, from arrays that the loop does not
// write. It runs after differentiation, when computing an entry that is never used can do no harm.
#include "host/ir/passes/passes.h"
#include "host/ir/rewrite.h"

enum { LEAST_COST = 8, LEAST_REUSE = 3, MOST_COST = 1 << 20 };

typedef struct {
    const Node *key; // The one int, of those that change in the loop, that the value depends on.
    int cost;
    int keyed_uses; // By nodes with the same key.
    Var *table;
} Memo;

typedef struct {
    Rewrite rewrite;
    Memo *memos; // [order]
} Memoising;

static const Node *without_offset(const Node *index) {
    return index->op == OP_ADD && is_constant(index->args[1]) ? index->args[0] : index;
}

// A load is safe for any index within the bounds of its key if it is for any within its own.
static const Node *key_of_load(const Node *load, const Node *statement) {
    const Node *index = load->args[0];
    const bool is_safe = index->low >= 0 && index->high < (double)load->var->size;
    if (!is_safe || index->is_varying || !is_within(index, statement) ||
        ir_any_within(load->var->writes, statement))
        return NULL;
    return without_offset(index);
}

static void find_key(Memo *memos, const Node *node, const Node *statement) {
    Memo *memo = &memos[node->order];
    if (node->op == OP_LOAD && node->type == TYPE_REAL)
        memo->key = key_of_load(node, statement);
    if (!op_is_pure(node->op))
        return;
    Memo found = {.cost = op_info(node->op)->cost};
    FOR_ARGS (i, node) {
        if (!is_within(node->args[i], statement))
            continue;
        const Memo *arg = &memos[node->args[i]->order];
        if (!arg->key || (found.key && found.key != arg->key))
            return;
        found.key = arg->key;
        found.cost = MIN(found.cost + arg->cost, MOST_COST);
    }
    *memo = found;
    FOR_ARGS (i, node)
        if (is_within(node->args[i], statement))
            memos[node->args[i]->order].keyed_uses++;
}

static bool is_worth_a_table(const Memo *memo, const Node *node) {
    return memo->key && node->type == TYPE_REAL && node->is_varying && memo->cost >= LEAST_COST &&
           memo->keyed_uses < node->uses &&
           ir_executions(node) >= LEAST_REUSE * (memo->key->high - memo->key->low + 1);
}

// Builds the value again, for this value of its key.
static Node *at_key(Builder *b, const Node *node, const Node *statement, Node *key,
                    GHashTable *built) {
    if (!is_within(node, statement))
        return node->copy;
    Node *value = g_hash_table_lookup(built, node), *args[MAX_ARGS] = {0};
    if (value)
        return value;
    if (node->op == OP_LOAD) {
        const Node *index = node->args[0];
        value = ir_load(b, node->var->copy,
                        without_offset(index) == index ? key : ir_add(b, key, index->args[1]));
    } else {
        FOR_ARGS (i, node)
            args[i] = at_key(b, node->args[i], statement, key, built);
        value = rebuild_op(b, node, args);
    }
    g_hash_table_insert(built, (void *)node, value);
    return value;
}

static void fill_table(Builder *b, Memo *memo, const Node *node, const Node *statement) {
    g_autoptr(GHashTable) built = g_hash_table_new(NULL, NULL);
    Node *size = ir_constant(b, TYPE_INT, memo->key->high - memo->key->low + 1);
    memo->table = ir_array(b, TYPE_REAL, size);
    Node *entry = ir_open_loop(b, size),
         *key = ir_add(b, entry, ir_constant(b, TYPE_INT, memo->key->low));
    ir_store(b, memo->table, entry, at_key(b, node, statement, key, built));
    ir_close(b);
}

static Node *visit(Rewrite *rewrite, Node *old) {
    Builder *b = &rewrite->build;
    Memo *memos = ((Memoising *)rewrite)->memos, *memo = &memos[old->order];
    if (memo->table)
        return ir_load(b, memo->table,
                       ir_subtract(b, memo->key->copy, ir_constant(b, TYPE_INT, memo->key->low)));
    if (old->op == OP_LOOP && !ir_owner(old)) {
        FOR_NESTED (node, b->routine, old)
            find_key(memos, node, old);
        FOR_NESTED (node, b->routine, old)
            if (is_worth_a_table(&memos[node->order], node))
                fill_table(b, &memos[node->order], node, old);
    }
    return rewrite_copy(rewrite, old);
}

void ir_memoise(Routine *routine) {
    g_autofree Memo *memos = g_new0(Memo, routine->nodes->len + 1);
    ir_find_varying(routine);
    ir_rewrite(routine, &((Memoising){{.visit = visit}, memos}).rewrite);
    ir_remove_dead_code(routine);
}
