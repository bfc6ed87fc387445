#include "host/chains/shares.h"

#include "host/device/ranks/ranks.h"

typedef struct {
    int64_t columns;
    CopyArgs runs;
    double values[]; // [column][chain][length]
} Parcel;

kc_status shares_open(Arena *arena, Device *lead, kc_device_options options, int64_t tiles,
                      Shares *shares, kc_error *error) {
    const int count = (int)MIN(ranks_count(), tiles);
    Device **devices = ARENA_NEW(arena, Device *, count);
    TRY(ranks_open_devices(arena, lead, options, count, devices, error));
    *shares = (Shares){count, ARENA_NEW(arena, Share, count)};
    for (int i = 0; i < count; i++) { // The lead, which has other work, never gets the most.
        const int64_t first = tiles * i / count, end = tiles * (i + 1) / count;
        GPtrArray *parcels = g_ptr_array_new_with_free_func(g_free);
        shares->items[i] = (Share){devices[i], first, end - first, parcels};
        arena_adopt(arena, parcels, (GDestroyNotify)g_ptr_array_unref);
    }
    return KC_OK;
}

void shares_warn(const Shares *shares, kc_fit *fit) {
    if (shares->count < ranks_count())
        fit_warn(fit,
                 "Only %d of the %d ranks had chains to run. Take more --chains, or fewer ranks.",
                 shares->count, ranks_count());
}

static int64_t value_count(int64_t columns, CopyArgs runs) {
    return columns * runs.chains * runs.length;
}

kc_status share_send(Share *share, int64_t columns, CopyArgs runs, kc_error *error) {
    const int64_t count = value_count(columns, runs);
    if (count == 0)
        return KC_OK;
    Parcel *parcel = g_try_malloc(sizeof(Parcel) + count * sizeof(double));
    if (!parcel)
        return FAIL(error, KC_FAILED, "out of memory for the draws of other ranks");
    *parcel = (Parcel){columns, runs};
    g_ptr_array_add(share->parcels, parcel);
    g_autoptr(Arena) arena = arena_new();
    runs.to = DEVICE_NEW(share->device, arena, double, count);
    runs.to_stride = runs.length;
    runs.to_chains = runs.chains;
    copy_runs(share->device, columns, runs);
    return device_download(share->device, parcel->values, runs.to, count * sizeof(double), error);
}

static void deliver(Device *lead, const Parcel *parcel) {
    g_autoptr(Arena) arena = arena_new();
    CopyArgs runs = parcel->runs;
    runs.from = device_clone(lead, arena, parcel->values, value_count(parcel->columns, runs),
                             sizeof(double));
    runs.from_stride = runs.length;
    runs.from_chains = runs.chains;
    copy_runs(lead, parcel->columns, runs);
}

typedef struct {
    ShareWork *work;
    void *context;
    int share;
    GThread *thread;
    kc_status status;
    kc_error error;
} Errand;

static void *run_errand(void *pointer) {
    Errand *errand = pointer;
    errand->status = errand->work(errand->context, errand->share, &errand->error);
    return NULL;
}

// A thread for each lets work that waits for its device between launches overlap with the rest.
kc_status shares_run(const Shares *shares, ShareWork *work, void *context, kc_error *error) {
    g_autofree Errand *errands = g_new(Errand, shares->count);
    for (int i = 1; i < shares->count; i++) {
        errands[i] = (Errand){work, context, .share = i};
        errands[i].thread = g_thread_new("kilochain share", run_errand, &errands[i]);
    }
    kc_status status = work(context, 0, error);
    for (int i = 1; i < shares->count; i++) {
        g_thread_join(errands[i].thread);
        if (status == KC_OK && errands[i].status != KC_OK) {
            status = errands[i].status;
            *error = errands[i].error;
        }
        GPtrArray *parcels = shares->items[i].parcels;
        for (guint p = 0; p < parcels->len && status == KC_OK; p++)
            deliver(shares->items[0].device, parcels->pdata[p]);
        g_ptr_array_set_size(parcels, 0);
    }
    return status;
}
