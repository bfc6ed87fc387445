// Joining the other ranks that a launcher has started, and leaving them.
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/device/modules.h"
#include "host/device/ranks/calls.h"
#include "host/device/ranks/ranks.h"
#include "kilochain/ranks.h"

#define INDEPENDENT "KILOCHAIN_INDEPENDENT"
#define OR_RUN_APART "; or set " INDEPENDENT "=1, to have each rank run a job of its own"

// A process has one place in one job, so these are global.
static Network network;
static pid_t member; // The process that joined; a forked child is alone.

const Network *ranks_network(void) { return member == getpid() ? &network : NULL; }
int ranks_count(void) { return ranks_network() ? network.size : 1; }
int ranks_place(void) { return network.place; }
int ranks_threads(void) { return g_getenv("OMP_NUM_THREADS") ? 0 : network.cores; }

int ranks_machine_cores(void) {
    return ranks_network() ? (int)sysconf(_SC_NPROCESSORS_ONLN) : (int)g_get_num_processors();
}

typedef struct {
    int rank, size;
} Launch;

static int number_in(const char *variable) {
    const char *text = g_getenv(variable);
    gint64 number = 0;
    return text && g_ascii_string_to_signed(text, 10, 0, G_MAXINT, &number, NULL) ? (int)number : 0;
}

// Slurm comes last, since mpirun starts its own daemons with srun. SLURM_NTASKS would not do: a
// batch script, which is one process, has that too.
static Launch read_launch(void) {
    static const struct {
        const char *rank, *size;
    } launchers[] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++)
        if (number_in(launchers[i].size) > 0)
            return (Launch){number_in(launchers[i].rank), number_in(launchers[i].size)};
    return (Launch){0, 1};
}

// Sets *is_common where every rank must be failing alike.
static kc_status connect_ranks(Launch launch, bool *is_common, kc_error *error) {
    g_autofree char *path = module_path("mpi");
    *is_common = !g_file_test(path, G_FILE_TEST_EXISTS);
    if (*is_common)
        return FAIL(error, KC_FAILED,
                    "%d ranks were started, but this build has no MPI support; install the "
                    "headers of your MPI (on Debian, libmpich-dev or libopenmpi-dev) and build "
                    "again" OR_RUN_APART,
                    launch.size);
    // Global, since an MPI's plug-ins may look for its symbols; and never closed.
    void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    NetworkOpen *open = module ? (NetworkOpen *)dlsym(module, NETWORK_OPEN) : NULL;
    if (!open)
        return FAIL(error, KC_FAILED, "cannot load MPI support: %s", dlerror());
    Network opened;
    TRY(open(&opened, error));
    *is_common = opened.size != launch.size;
    if (*is_common) {
        opened.close();
        return FAIL(error, KC_FAILED,
                    "%d ranks were started, but MPI sees %d; use the mpirun of the MPI that "
                    "kilochain was built with, or give srun its --mpi type" OR_RUN_APART,
                    launch.size, opened.size);
    }
    network = opened;
    member = getpid();
    return KC_OK;
}

// Its layout must never change, for it is what tells versions apart.
typedef struct {
    char version[32];
    uint8_t job[32]; // SHA-256
} Greeting;

static Greeting greeting_of(const char *const *arguments) {
    Greeting greeting = {0};
    g_strlcpy(greeting.version, kc_version(), sizeof greeting.version);
    g_autoptr(GChecksum) job = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *folder = g_get_current_dir();
    g_checksum_update(job, (const guchar *)folder, (gssize)strlen(folder) + 1);
    for (; *arguments; arguments++)
        g_checksum_update(job, (const guchar *)*arguments, (gssize)strlen(*arguments) + 1);
    g_checksum_get_digest(job, greeting.job, &(gsize){sizeof greeting.job});
    return greeting;
}

static kc_status hear_greetings(const Greeting *own, kc_error *error) {
    g_autofree Greeting *greetings = g_new(Greeting, network.size);
    for (int rank = 1; rank < network.size; rank++)
        network.receive(rank, &greetings[rank], sizeof(Greeting));
    for (int rank = 1; rank < network.size; rank++) {
        if (strcmp(greetings[rank].version, own->version) != 0)
            return FAIL(error, KC_FAILED, "rank 0 has kilochain %s, but rank %d has %s",
                        own->version, rank, greetings[rank].version);
        if (memcmp(greetings[rank].job, own->job, sizeof own->job) != 0)
            return FAIL(error, KC_BAD_INPUT,
                        "ranks 0 and %d have different arguments or working folders; make them the "
                        "same, to share one job" OR_RUN_APART,
                        rank);
    }
    return KC_OK;
}

static void leave(void) {
    if (!ranks_network())
        return;
    for (int rank = 1; rank < network.size && network.rank == 0; rank++)
        network.send(rank, &(Request){.call = CALL_LEAVE}, sizeof(Request));
    network.close();
    member = 0;
}

// A launcher passes its signals to every rank, and rank 0 needs the others until it has saved.
static void serve_through_signals(void) {
    const struct sigaction ignore = {.sa_handler = SIG_IGN};
    struct sigaction on_interrupt, on_termination;
    sigaction(SIGINT, &ignore, &on_interrupt);
    sigaction(SIGTERM, &ignore, &on_termination);
    serve(&network);
    leave();
    sigaction(SIGINT, &on_interrupt, NULL);
    sigaction(SIGTERM, &on_termination, NULL);
}

kc_status kc_ranks_join(const char *const *arguments, bool *is_first, kc_error *error) {
    REQUIRE(error, arguments, is_first);
    const Launch launch = read_launch();
    *is_first = launch.size == 1 || number_in(INDEPENDENT) > 0;
    if (*is_first)
        return KC_OK;
    *is_first = launch.rank == 0;
    bool is_common = false;
    const kc_status status = connect_ranks(launch, &is_common, error);
    if (status != KC_OK)
        return is_common && !*is_first ? KC_OK : status; // Rank 0 tells it for all.

    const Greeting greeting = greeting_of(arguments);
    *is_first = network.rank == 0;
    if (!*is_first) {
        network.send(0, &greeting, sizeof greeting);
        serve_through_signals();
        return KC_OK;
    }
    atexit(leave);
    return hear_greetings(&greeting, error);
}
