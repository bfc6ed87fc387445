#include "host/model/shape.h"

enum {
    MAX_THREADS = 256,         // In a block. More would leave each thread too few registers.
    RESIDENT_WARPS = 8,        // That a multiprocessor can hold, however many registers they use.
    MANY_PARAMETERS = 64,      // From here on, one thread is too slow for a chain's vectors.
    MEMBER_ELEMENTS = 8,       // A member's least share of one of those vectors.
    PARAMETER_OPERATIONS = 30, // The sampler's own, for each parameter in each step.
    MEMBER_OPERATIONS = 500    // A member's least share of a gradient: it must dwarf the barriers.
};

static bool read_override(const DeviceTraits *traits, TileShape *shape) {
    const char *text = g_getenv("KILOCHAIN_SHAPE");
    g_auto(GStrv) words = g_strsplit(text ? text : "", "x", 2);
    gint64 lanes = 0, team = 0;
    if (g_strv_length(words) != 2 ||
        !g_ascii_string_to_signed(words[0], 10, 1, traits->info.lanes, &lanes, NULL) ||
        !g_ascii_string_to_signed(words[1], 10, 1, traits->max_team / lanes, &team, NULL))
        return false;
    *shape = (TileShape){(int)lanes, (int)team};
    return lanes == traits->info.lanes || (lanes == 1 && team % traits->info.lanes == 0);
}

// The largest team, a power of two in [least, most], in which each member has this much to do.
static int largest_team(int least, int most, double work, double share) {
    int team = least;
    while (2 * team <= most && work / (2 * team) >= share)
        team *= 2;
    return team;
}

// The warps that each tile can have, if all tiles are to be on the device at once.
static int64_t room_for(int64_t tiles, const DeviceTraits *traits) {
    return (int64_t)RESIDENT_WARPS * traits->info.processors / tiles;
}

bool is_crowded(TileShape shape, const DeviceTraits *traits, int64_t chains) {
    return traits->max_team > 1 && shape.team == 1 &&
           room_for(tile_count(shape, chains), traits) == 0;
}

TileShape model_shape(const Density *density, const DeviceTraits *traits, int64_t chains) {
    const int warp = traits->info.lanes, most = MIN(traits->max_team, MAX_THREADS);
    const TileShape shape = {warp, 1};
    TileShape asked;
    if (traits->max_team == 1 || !density->team.source)
        return shape;
    if (read_override(traits, &asked))
        return asked;
    if (density->split) // The sampler's vectors are all that its kernel has to share.
        return (TileShape){1, largest_team(warp, most, density->dimension, MEMBER_ELEMENTS)};

    // A team waits while one member does the rest, so it pays only up to this size.
    const double shared = density->shared_operations;
    const double share = MAX(density->operations - shared, MEMBER_OPERATIONS);
    // With very many parameters the sampler's own vectors are work enough to share.
    const bool is_divisible =
        shared + (double)PARAMETER_OPERATIONS * density->dimension >= warp * share / 4;
    const bool tiles_are_few = 2 * tile_count(shape, chains) < traits->info.processors;
    // Members spend much of a step waiting for each other, so they get only the room that is left,
    // or what long vectors need.
    if (is_divisible && (density->dimension >= MANY_PARAMETERS || tiles_are_few)) {
        const int64_t room =
            MAX(warp * room_for(chains, traits), density->dimension / MEMBER_ELEMENTS);
        return (TileShape){1, largest_team(warp, (int)MIN(most, room), shared, share)};
    }
    const int64_t room = room_for(tile_count(shape, chains), traits);
    return (TileShape){warp, largest_team(1, (int)MIN(most / warp, room), shared, share)};
}
