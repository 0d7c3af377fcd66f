// A wall's movement during one step: solver-core's model/movement.rs.
#pragma once
#include "../vector.cuh"

struct Trajectory {
    HOST_FIELDS(Trajectory);

    // Where a point is in the frame in which the wall stands still.
    DEVICE Vec3 at_rest(Vec3 point) const { return turn.undo(point - shift); }

    // The wall's velocity at a point, or with `order` 1, its rate of change.
    DEVICE Vec3 rate_at(Vec3 point, u32 order) const {
        return linear[order] + cross(angular[order], point - pivot);
    }

    DEVICE double travel(Vec3 point, double radius, double seconds) const {
        auto most = [&](u32 order) {
            return norm(rate_at(point, order)) + radius * norm(angular[order]);
        };
        return seconds * (most(0) + 0.5 * most(1) * seconds);
    }
};
