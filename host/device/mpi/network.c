// The network on MPI. Its blocking calls spin, on a core that another rank or thread may need, so
// messages are started and then polled.
#include "host/device/ranks/network.h"

#include <mpi.h>
#include <sched.h>

enum {
    LONGEST_PIECE = 1 << 30, // MPI counts in an int.
    BYTES_A_MICROSECOND = 200,
    LONGEST_SLEEP = 1000, // Microseconds.
    WAIT_PER_SLEEP = 8,   // So sleeping lengthens a wait by no more than an eighth.
};

static GMutex lock; // One thread at a time is in MPI.

static bool is_complete(MPI_Request *request) {
    int is_done = 0;
    g_mutex_lock(&lock);
    MPI_Test(request, &is_done, MPI_STATUS_IGNORE);
    g_mutex_unlock(&lock);
    return is_done;
}

// A long message may move only while it is polled, so there is no sleep until it is overdue.
static void await(MPI_Request *request, int bytes) {
    const int64_t due = g_get_monotonic_time() + bytes / BYTES_A_MICROSECOND;
    while (!is_complete(request)) {
        const int64_t overdue = g_get_monotonic_time() - due;
        if (overdue < 0)
            sched_yield();
        else
            g_usleep(CLAMP(overdue / WAIT_PER_SLEEP, 1, LONGEST_SLEEP));
    }
}

// The analyser knows only of MPI_Wait as the end of a request.
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
static void transfer(int other, char *message, size_t bytes, bool is_outgoing) {
    for (size_t done = 0; done < bytes; done += LONGEST_PIECE) {
        const int count = (int)MIN(bytes - done, LONGEST_PIECE);
        MPI_Request request;
        g_mutex_lock(&lock);
        if (is_outgoing)
            MPI_Isend(message + done, count, MPI_BYTE, other, 0, MPI_COMM_WORLD, &request);
        else
            MPI_Irecv(message + done, count, MPI_BYTE, other, 0, MPI_COMM_WORLD, &request);
        g_mutex_unlock(&lock);
        await(&request, count);
    }
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static void network_send(int to, const void *message, size_t bytes) {
    transfer(to, (char *)message, bytes, true);
}

static void network_receive(int from, void *message, size_t bytes) {
    transfer(from, message, bytes, false);
}

static void network_close(void) { MPI_Finalize(); }

// A launcher may bind each rank to cores of its own, several to a socket, or none at all.
static void find_place(Network *network) {
    MPI_Comm machine;
    int neighbours = 0, rivals = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, network->rank, MPI_INFO_NULL,
                        &machine);
    MPI_Comm_rank(machine, &network->place);
    MPI_Comm_size(machine, &neighbours);
    cpu_set_t own = {0};
    sched_getaffinity(0, sizeof own, &own);
    g_autofree cpu_set_t *all = g_new(cpu_set_t, neighbours);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, machine);
    MPI_Comm_free(&machine);
    for (int i = 0; i < neighbours; i++) {
        CPU_AND(&all[i], &all[i], &own);
        rivals += CPU_COUNT(&all[i]) > 0;
    }
    network->cores = MAX(CPU_COUNT(&own) / MAX(rivals, 1), 1);
}

KC_API NetworkOpen kilochain_mpi_open;

kc_status kilochain_mpi_open(Network *network, kc_error *error) {
    int has_started = 0, threading = 0;
    MPI_Initialized(&has_started);
    if (has_started)
        return FAIL(error, KC_FAILED, "cannot share chains, since MPI has been started already");
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threading);
    if (threading < MPI_THREAD_SERIALIZED) {
        MPI_Finalize();
        return FAIL(error, KC_FAILED, "cannot share chains, since this MPI has no thread support");
    }
    *network = (Network){.send = network_send, .receive = network_receive, .close = network_close};
    MPI_Comm_rank(MPI_COMM_WORLD, &network->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &network->size);
    find_place(network);
    return KC_OK;
}
