// A moving wall where a plain sphere meets it: `MovingWall` in solver-core's contact/follow.rs.
#pragma once
#include "../search/shapes.cuh"
#include "real.cuh"

// The direction round a wall of revolution at a point, and the curvature along it.
DEVICE Ray hoop_of(const Walls& walls, u32 index, Vec3 point, Vec3 normal, double core) {
    const Wall& wall = walls.list[index];
    if (wall.shape != REVOLVED) return {};
    Quaternion turn = {1, {}};
    if (wall.movement != NONE) {
        turn = walls.trajectories[wall.movement].turn;
        point = walls.trajectories[wall.movement].at_rest(point);
    }
    Vec3 offset = off_axis(wall, point);
    if (is_zero(offset)) return {};
    return {turn.apply(direction({-offset.y, offset.x, 0}).normal),
            -dot(normal, turn.apply(offset)) / fmax(squared(offset), core * core)};
}

struct MovingWall {
    HOST_FIELDS(MovingWall);

    DEVICE static MovingWall of(const Walls& walls, const WallContact& contact,
                                const Body& sphere) {
        u32 wall = contact.wall;
        Vec3 center = sphere.position - contact.shift, normal = contact.normal;
        if (walls.list[wall].movement == NONE) return {};
        const Trajectory& path = walls.trajectories[walls.list[wall].movement];
        Ray hoop = hoop_of(walls, wall, center, normal, 0.5 * sphere.radius);
        return {cast<Real>(path.linear[0]),
                cast<Real>(path.linear[1]),
                cast<Real>(path.angular[0]),
                cast<Real>(path.angular[1]),
                cast<Real>(center + normal * sphere.radius - path.pivot),
                cast<Real>(hoop.normal),
                cast<Real>(sphere.velocity),
                Real(hoop.distance),
                Real(sphere.radius)};
    }

    DEVICE Real3 velocity() const { return cross(angular, arm, linear); }

    DEVICE Real3 follow(Real3 normal, Real3 shift, Real seconds) {
        shift = axpy(linear, -seconds, shift);
        Real3 turn = angular * seconds, center = axpy(normal, -radius, arm);
        Real slid = dot(hoop, cross(center, turn, shift), 0);
        normal = unit(axpy(hoop, -curvature * slid, cross(turn, normal, normal)));
        arm = axpy(normal, radius, center + shift);
        linear = axpy(linear_gain, seconds, linear);
        angular = axpy(angular_gain, seconds, angular);
        return normal;
    }
};
