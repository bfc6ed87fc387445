#include "host/nuts/feed.h"

#include "host/model/split.h"
#include "kernels/nuts/feed.h"

struct Feed {
    Splitter *splitter;
    SplitPoints points;
    Kernel *offer;
    uint8_t *is_busy, *host_is_busy; // [chain]
    int32_t *busy, *host_busy;       // [chain] Their numbers.
};

const Density *feed_density(Arena *arena, const Density *density) {
    Density *fed = arena_copy(arena, density, 1, sizeof(Density));
    const SplitDensity *split = density->split;
    fed->solo = fed->team = (ModelCode){
        .source = "#define IS_FED",
        .shared_slots = FED_VECTOR + FED_VECTORS * ((int64_t)density->dimension + WIDEST_PACK),
        .work_note = "",
        .cause_count = split->cause_count,
        .causes = split->causes,
        .may_run_long = split->outer.solo.may_run_long || split->rows.may_run_long,
    };
    return fed;
}

kc_status feed_open(Sampler *sampler, int run_chains, Program *program, kc_error *error) {
    Device *device = sampler->device;
    Arena *arena = sampler->arena;
    const int chains = sampler->args.chain_count;
    const int64_t slots = sampler->args.work_slots, lanes = sampler->shape.lanes;
    double *work = sampler->args.work;
    // A chain at rest shares the steps of its tile, and reads what is here.
    device_zero(device, work, sizeof(double) * slots * lanes * ((chains - 1) / lanes + 1));
    Feed *feed = sampler->feed = ARENA_NEW(arena, Feed, 1);
    *feed = (Feed){
        .offer = program_kernel(program, "nuts_offer"),
        .is_busy = DEVICE_NEW(device, arena, uint8_t, chains),
        .host_is_busy = ARENA_NEW(arena, uint8_t, chains),
        .busy = DEVICE_NEW(device, arena, int32_t, chains),
        .host_busy = ARENA_NEW(arena, int32_t, chains),
    };
    TRY(splitter_open(device, arena, sampler->density->split, run_chains, sampler->pacer.progress,
                      &feed->splitter, error));
    const LaneTable vector = {work + FED_VECTOR * lanes, slots, lanes};
    feed->points = (SplitPoints){vector,
                                 vector,
                                 {work + FED_LP * lanes, slots, lanes},
                                 {work + FED_REJECTION * lanes, slots, lanes}};
    return KC_OK;
}

// Brings the busy chains' positions to the model, and lists those chains. No chain wakes during a
// call of feed_advance, so the list is unchanged if its length is.
static kc_status offer(const Sampler *sampler, Grid grid, int *count, kc_error *error) {
    const Feed *feed = sampler->feed;
    Device *device = sampler->device;
    const int chains = sampler->args.chain_count;
    device_launch(device, feed->offer, grid, &(OfferArgs){sampler->args, feed->is_busy});
    TRY(device_download(device, feed->host_is_busy, feed->is_busy, chains, error));
    const int before = *count;
    *count = 0;
    for (int chain = 0; chain < chains; chain++)
        if (feed->host_is_busy[chain])
            feed->host_busy[(*count)++] = chain;
    if (*count != before)
        device_upload(device, feed->busy, feed->host_busy, sizeof(int32_t) * *count);
    return KC_OK;
}

kc_status feed_advance(Sampler *sampler, Grid grid, kc_error *error) {
    const Feed *feed = sampler->feed;
    NutsArgs args = sampler->args;
    args.max_steps = 0; // Only carries out the orders, if there are any.
    device_launch(sampler->device, sampler->advance, grid, &args);
    args.max_steps = 1;
    int steps = 0;
    for (int count = 0; steps < sampler->args.max_steps; steps++) {
        TRY(offer(sampler, grid, &count, error));
        if (count == 0)
            break;
        splitter_evaluate(feed->splitter, feed->points, feed->busy, count);
        device_launch(sampler->device, sampler->advance, grid, &args);
    }
    TRY(device_download(sampler->device, sampler->reports, args.reports,
                        grid.blocks * sizeof(TileReport), error));
    for (int64_t tile = 0; tile < grid.blocks; tile++)
        sampler->reports[tile].steps = steps;
    return KC_OK;
}
