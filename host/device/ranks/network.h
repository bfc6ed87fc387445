// Messages between ranks: all that is asked of MPI, which is a module of its own, mpi.so.
//
// No call returns a failure. When a rank or a link is lost, MPI and its launcher end the whole job.
#ifndef KILOCHAIN_DEVICE_RANKS_NETWORK_H
#define KILOCHAIN_DEVICE_RANKS_NETWORK_H

#include "host/base/error.h"

typedef struct {
    int rank, size;
    int place; // Among the ranks of its machine, from 0.
    int cores; // Its part of those that it may run on, which other ranks may run on too.

    // Messages between two ranks keep their order, and the receiver must know their sizes. Any
    // thread may call these. They sleep while they wait.
    void (*send)(int to, const void *message, size_t bytes);
    void (*receive)(int from, void *message, size_t bytes);
    void (*close)(void);
} Network;

// The module exports one function of this type, under this name.
typedef kc_status NetworkOpen(Network *network, kc_error *error);
#define NETWORK_OPEN "kilochain_mpi_open"

#endif
