// A parsed Stan program, from the inside.
#ifndef KILOCHAIN_STAN_MODEL_H
#define KILOCHAIN_STAN_MODEL_H

#include "host/base/arena.h"
#include "host/stan/syntax/ast.h"
#include "kilochain/stan.h"

struct kc_model {
    Arena *arena; // Owns the model, its tree and its sources.
    Ast ast;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(kc_model, kc_model_free)

#endif
