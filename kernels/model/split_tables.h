// Addressing the tables of a split density (see split.h).
#ifndef KILOCHAIN_KERNELS_MODEL_SPLIT_TABLES_H
#define KILOCHAIN_KERNELS_MODEL_SPLIT_TABLES_H

#include "kernels/model/model.h"
#include "kernels/model/split.h"

DEVICE double *entry_in(const LaneTable *table, int column, int slot) {
    const int lanes = (int)table->lanes;
    return table->values + (column / lanes * table->slots + slot) * lanes + column % lanes;
}

// This thread's lanes, which start at the column.
DEVICE real *lanes_in(const LaneTable *table, int column, int slot) {
    return (real *)entry_in(table, column, slot);
}

#endif
