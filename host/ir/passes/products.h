// Splits a density around the products of data matrices with vectors, in its largest loop over rows
// that has some. kernels/model/split.h says how the parts then work together.
//
//     for n:                                     outer:  passes b and a
//       s = a; for k: s += x[n, k] * b[k]   ->   kernel: products = x * b
//       target += f(s)                           rows:   for n: target += f(a + products[n])
//
// The loop must leave nothing behind but what it adds to the target, so that its rows can run apart
// and in any order. Each vector must be the same in every row, and each matrix data.
#ifndef KILOCHAIN_IR_PASSES_PRODUCTS_H
#define KILOCHAIN_IR_PASSES_PRODUCTS_H

#include "host/ir/ir.h"
#include "host/model/code.h"

// Of a surveyed routine that is not yet differentiated. Zero where it has no such loop.
ProductSize ir_find_products(Routine *routine);

typedef struct {
    Routine *outer, *rows; // Surveyed, and ready to be differentiated.
    SplitLayout layout;
} SplitRoutines;

// The routine must have products. It keeps its body, but must be surveyed again.
kc_status ir_split_products(Routine *routine, SplitRoutines *split, kc_error *error);

#endif
