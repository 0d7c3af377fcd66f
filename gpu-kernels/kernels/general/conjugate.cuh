// Bounds that Gauss-Seidel does not settle: solver-core's mechanism/conjugate.rs, where the method
// and the constants are described. One thread runs it. It ends rig.cuh.
#pragma once

constexpr u32 MOST_ITERATIONS = 20000;
constexpr double YIELD = 1e-12;

DEVICE bool Rig::is_free(u32 index) const {
    const Bound& bound = bounds[index];
    double impulse = rows[u32(bound.row)].impulse;
    return !bound.is_held && bound.least < impulse && impulse < bound.most;
}

DEVICE bool Rig::descend(u32& left, u32 number) const {
    u32 count = 0;
    double size = 0, misfit = 0;
#pragma unroll 1
    for (u32 index = 0; index < bounds.length; index++) {
        if (!is_free(index)) continue;
        const Bound& bound = bounds[index];
        const RigRow& row = rows[u32(bound.row)];
        double residual = -(speed_of(row, number) + bias_of(bound) + bound.softness * row.impulse);
        double diagonal = row.mobility + bound.softness;
        unknowns[count++] = {index, diagonal, residual, residual / diagonal, 0};
        size += row.impulse * row.impulse * row.mobility;
        misfit += residual * (residual / diagonal);
    }
    if (count < unknowns.length) unknowns[count].bound = bounds.length;
    Rig alone = *this;
    alone.speeds = moved;
#pragma unroll 1
    for (double enough = SETTLED * fmax(misfit, size); misfit > enough && left > 0;) {
        left--;
#pragma unroll 1
        for (u32 at = 0; at < moved.length; at++) moved[at] = 0;
        alone.keep_speeds();
#pragma unroll 1
        for (u32 at = 0; at < count; at++)
            alone.kick(rows[u32(bounds[u32(unknowns[at].bound)].row)], unknowns[at].direction);
        alone.spread();
        double curvature = 0, room = infinity(), stop_at = 0, before = misfit;
        u32 stop = 0;
#pragma unroll 1
        for (u32 at = 0; at < count; at++) {
            Unknown& it = unknowns[at];
            const Bound& bound = bounds[u32(it.bound)];
            const RigRow& row = rows[u32(bound.row)];
            it.response = alone.along(row, 0) + (bound.softness + YIELD * it.diagonal) * it.direction;
            curvature += it.direction * it.response;
            double end = it.direction > 0 ? bound.most : bound.least;
            double way = fabs((end - row.impulse) / it.direction);
            if (way < room) room = way, stop = u32(bound.row), stop_at = end;
        }
        double length = fmin(misfit / curvature, room);
#pragma unroll 1
        for (u32 at = 0; at < moved.length; at++) speeds[at] += length * moved[at];
        misfit = 0;
#pragma unroll 1
        for (u32 at = 0; at < count; at++) {
            Unknown& it = unknowns[at];
            rows[u32(bounds[u32(it.bound)].row)].impulse += length * it.direction;
            it.residual -= length * it.response;
            misfit += it.residual * it.residual / it.diagonal;
        }
        if (length == room) {
            rows[stop].impulse = stop_at;
            return true;
        }
#pragma unroll 1
        for (u32 at = 0; at < count; at++) {
            Unknown& it = unknowns[at];
            it.direction = it.residual / it.diagonal + misfit / before * it.direction;
        }
    }
    return false;
}

DEVICE void Rig::settle_bounds(u32 number) const {
    u32 left = MOST_ITERATIONS;
    bool is_done = bounds[0].is_unsettled;
#pragma unroll 1
    for (u32 round = 0; round < MOST_ROUNDS && !is_done; round++) {
#pragma unroll 1
        while (descend(left, number)) {}
        bounds[0].is_unsettled = left == 0;
        if (left == 0 || sweep_bounds(0, 1, number)) return;
        // The unknowns are the bounds that were free before that round, in their order.
        is_done = true;
#pragma unroll 1
        for (u32 index = 0, at = 0; index < bounds.length; index++) {
            bool was_free = unknowns[at].bound == index;
            at += was_free, is_done &= was_free == is_free(index);
        }
    }
}
