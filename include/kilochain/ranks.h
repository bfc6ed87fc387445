// Sharing chains among the processes that mpirun or srun starts.
#ifndef KILOCHAIN_RANKS_H
#define KILOCHAIN_RANKS_H

#include "kilochain/core.h"

// Call it once, before any other work, in a program that does not use MPI itself.
//
// In rank 0, and in a process that is alone, it sets *is_first and returns at once. From then on
// kc_sample, kc_mixture and kc_dlm share their chains with the other ranks. In those it returns
// when rank 0 exits, with *is_first false, and the program should then end.
//
// It fails unless all ranks have the same working folder and the same `arguments`, a list that ends
// with NULL. With $KILOCHAIN_INDEPENDENT set to 1, every process is alone.
KC_API kc_status kc_ranks_join(const char *const *arguments, bool *is_first, kc_error *error);

#endif
