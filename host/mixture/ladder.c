#include "host/mixture/ladder.h"

#include <math.h>

#include "host/mixture/sketch.h"

enum { THINNING = 4 };

int slice_count(int points) { return (points - 1) / SLICE_POINTS + 1; }

static const SketchNode *upload_sketch(Device *device, Sketch sketch, Arena *arena) {
    return device_clone(device, arena, sketch.nodes, sketch.count, sizeof(SketchNode));
}

static MixtureData upload_rung(Device *device, const double *points, int count, int bins,
                               int run_points, Arena *arena) {
    const Sketch sketch = sketch_points(points, count, bins, arena);
    MixtureData data = {
        .points = device_clone(device, arena, points, count, sizeof(double)),
        .point_count = count,
        .slices = slice_count(count),
        .run_points = run_points,
        .nodes = upload_sketch(device, sketch, arena),
        .node_count = sketch.count,
    };
    if (run_points > 2 * CHEBYSHEV_NODES)
        data.run_nodes =
            upload_sketch(device, sketch_runs(points, count, run_points, arena), arena);
    return data;
}

Ladder ladder_upload(Device *device, const MixtureProblem *problem, Arena *arena) {
    Ladder ladder = {0};
    const double *points = problem->points;
    for (int count = problem->count;; count /= THINNING) {
        const int bins = (int)ceil(problem->sketch_bins * cbrt((double)count / problem->count));
        const int run_points = MAX(problem->run_points >> ladder.count, 1);
        const MixtureData rung = upload_rung(device, points, count, bins, run_points, arena);
        ladder.rungs[ladder.count++] = rung;
        ladder.most_nodes = MAX(ladder.most_nodes, rung.node_count);
        if (rung.slices == 1)
            return ladder;
        double *thinner = ARENA_NEW(arena, double, count / THINNING);
        for (int i = 0; i < count / THINNING; i++)
            thinner[i] = points[i * THINNING + 1 + i % 2];
        points = thinner;
    }
}

MixtureData ladder_rung(const Ladder *ladder, int sweep, int warmup) {
    return ladder
        ->rungs[sweep < warmup ? (int64_t)(warmup - 1 - sweep) * ladder->count / warmup : 0];
}
