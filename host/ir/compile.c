// The order of the passes.
//
// Until a routine is specialised its arithmetic is kept as written, since it decides indices and
// branches on data. A density's is relaxed after that. Work is hoisted out of branches only once no
// derivative will be taken of it.
#include "host/ir/compile.h"

#include "host/base/memory.h"
#include "host/ir/emit.h"
#include "host/ir/passes/passes.h"
#include "host/ir/passes/products.h"

// In a gradient each iteration may need room on a tape.
static const Limits GRADIENT_LIMITS = {.iterations = 1000, .size = 1000};
static const Limits GENERATOR_LIMITS = {.iterations = 1000000, .size = 10000};

// A C compiler would need hours, and more memory than a machine has, for a longer routine.
enum { MAX_OPTIMISED_NODES = 100000 };

// Each pass makes a copy, and all last as long as the routine.
enum { MEMORY_A_NODE = 2000 };

static double work_of(const Routine *routine, bool only_unshared) {
    double work = 0;
    FOR_CHILDREN (statement, routine->body)
        work += only_unshared && statement->is_shared ? 0 : ir_work(routine, statement);
    return work;
}

static kc_status optimise(Routine *routine, Limits limits, const kc_progress *progress,
                          kc_error *error) {
    TRY(require_memory((double)routine->next_id * MEMORY_A_NODE, "the program", error));
    routine->progress = progress;
    ir_survey(routine);
    ir_simplify(routine, HOIST_CERTAIN, false);
    ir_open_varying_loops(routine);
    TRY(ir_specialise(routine, limits, error));
    ir_simplify(routine, HOIST_CERTAIN, false);
    if (routine->target)
        ir_sink_sums(routine);
    ir_fuse_loops(routine);
    if (routine->nodes->len > MAX_OPTIMISED_NODES)
        return FAIL(error, KC_BAD_INPUT,
                    "with its functions written out and simplified, the program has %u operations, "
                    "and the limit is %d; use loops in the place of repeated calls or statements",
                    routine->nodes->len, MAX_OPTIMISED_NODES);
    return KC_OK;
}

// Runs the last passes and emits the routine, but leaves it as it was: a team cannot be formed from
// what those passes make.
static kc_status finish(Routine *routine, bool for_team, ModelCode *code, kc_error *error) {
    Block *unfinished = routine->body;
    // On a GPU, a team's warps hide each other's waits, and a row's data stays in registers between
    // its two products. Four rows' would not.
    if (routine->target && !for_team)
        ir_jam_loops(routine);
    if (routine->target)
        ir_multiply_under_logs(routine);
    if (for_team)
        ir_place_barriers(routine);
    const bool may_run_long = ir_place_polls(routine);
    ir_cut_into_stages(routine, for_team);
    TRY(ir_emit(routine, for_team, code, error));
    code->may_run_long = may_run_long;
    routine->body = unfinished;
    ir_survey(routine);
    return KC_OK;
}

static kc_status compile_gradient(Routine *routine, Density *density, kc_error *error) {
    TRY(ir_differentiate(routine, error));
    ir_simplify(routine, HOIST_SPECULATIVE, true);
    ir_memoise(routine);
    *density =
        (Density){.dimension = (int)routine->input->size, .operations = work_of(routine, false)};
    return finish(routine, false, &density->solo, error);
}

kc_status ir_compile_density(Routine *routine, const kc_progress *progress, Density *density,
                             kc_error *error) {
    TRY(optimise(routine, GRADIENT_LIMITS, progress, error));
    ir_keep_ratios_exact(routine);
    ir_simplify(routine, HOIST_CERTAIN, true);
    TRY(ir_collapse_sums(routine, error));
    ir_unroll(routine);
    ir_simplify(routine, HOIST_CERTAIN, true);
    ir_sink_sums(routine); // Unrolling has made cells of more sums.
    ir_simplify(routine, HOIST_CERTAIN, true);
    routine->forward = routine->body;
    const ProductSize products = ir_find_products(routine);
    TRY(compile_gradient(routine, density, error));
    density->products = products;
    return KC_OK;
}

kc_status ir_compile_team(Routine *routine, Density *density, kc_error *error) {
    TRY(ir_form_team(routine, error));
    density->shared_operations = MAX(density->operations - work_of(routine, true), 0);
    return finish(routine, true, &density->team, error);
}

kc_status ir_compile_split(Routine *routine, ProductPlan plan, bool for_team, Density *density,
                           kc_error *error) {
    SplitRoutines parts;
    routine->body = routine->forward;
    ir_survey(routine);
    TRY(ir_split_products(routine, &parts, error));
    SplitDensity *split = ARENA_NEW(routine->arena, SplitDensity, 1);
    *split = (SplitDensity){.plan = plan, .layout = parts.layout};

    ir_survey(parts.outer);
    ir_simplify(parts.outer, HOIST_CERTAIN, true);
    TRY(compile_gradient(parts.outer, &split->outer, error));
    if (for_team)
        TRY(ir_compile_team(parts.outer, &split->outer, error));

    Density rows;
    ir_survey(parts.rows);
    ir_simplify(parts.rows, HOIST_CERTAIN, true);
    TRY(compile_gradient(parts.rows, &rows, error));
    split->rows = rows.solo;
    split->rows.may_run_long |= density->solo.may_run_long; // Its kernel polls between chunks.
    split->cause_count = rows.solo.cause_count; // The last code to be emitted knows them all.
    split->causes = rows.solo.causes;
    density->split = split;
    return KC_OK;
}

kc_status ir_compile_generator(Routine *routine, const kc_progress *progress, ModelCode *code,
                               kc_error *error) {
    TRY(optimise(routine, GENERATOR_LIMITS, progress, error));
    ir_unroll(routine);
    ir_simplify(routine, HOIST_SPECULATIVE, false);
    ir_memoise(routine);
    return finish(routine, false, code, error);
}
