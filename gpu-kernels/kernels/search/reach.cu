// How far each grain may move within the step, from its own speed and those around it.
#include "cells.cuh"

HOST_STRUCT(ReachRule);

// The first kernel of a search, which also empties the cells and the tally.
KERNEL find_reaches(Store store, Reaches reaches, Cells cells, Seam seam, Array<Tool> tools,
                    ReachRule rule, Array<Tally> tallies, Array<u32> barrier) {
    if (this_thread() == 0) tallies[0] = {};
    FOR_EACH(cell, cells.list.length) cells.list[cell] = {NONE, 0, 0, 0};
    sync_grid(barrier);

    FOR_EACH(grain, store.count()) {
        Body body = store.body(grain);
        Vec3 center = body.position;
        float speed = drive(store, body);
        u32 own = cells.level_of(store, grain);
        if (!load_relaxed(cells.levels[own].occupied)) atomicMax(&cells.levels[own].occupied, 1ull);
        if (grain < store.owned)
            store.speeds[grain] = speed = fmaxf(speed, rule.again ? store.speeds[grain] : 0.0f);
        else if (grain < seam.copied)
            continue;
        else
            center = center - seam.shifts[seam.side_of(grain) / 2];
        for (u32 level = 0; level <= own; level++) {
            Cell& cell = cells.list[cells.levels[level].cell_of(center)];
            // Speeds are not negative, so their bits are in the same order as they are.
            atomicMax(&cell.any_speed, __float_as_uint(speed));
            if (level == own && own + 1 < cells.levels.length)
                atomicMax(&cell.own_speed, __float_as_uint(speed));
        }
    }
    sync_grid(barrier);

    FOR_EACH(grain, store.owned) {
        Ball sphere = store.spheres[grain];
        u32 around = 0, own = cells.level_of(store, grain);
        for (u32 level = 0; level <= own; level++) {
            cells.levels[level].each_cell_around(sphere.center, [&](u32 at) {
                const Cell& cell = cells.list[at];
                around = max(around, level == own ? cell.any_speed : cell.own_speed);
            });
        }
#pragma unroll 1
        for (u32 at = 0; at < tools.length; at++) {
            const Tool& tool = tools[at];
            double range = tool.radius + tool.reach + 2 * (sphere.range + rule.longest);
            float speed = float(norm(tool.velocity) + norm(tool.spin) * tool.radius);
            if (squared(tool.position - sphere.center) < range * range)
                around = max(around, __float_as_uint(speed));
        }
        double speed = 0.5 * store.speeds[grain] + rule.knock * __uint_as_float(around);
        reaches.lengths[grain] = float(fmin(rule.horizon * speed + rule.margin, rule.longest));
    }
    if (seam.copied == store.owned) return;
    sync_grid(barrier);
    FOR_EACH(index, seam.copied - store.owned)
        reaches.lengths[store.owned + index] = reaches.lengths[seam.origins[index]];
}
