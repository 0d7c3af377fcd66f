// A moving wall or a belt where a plain sphere meets it: `MovingWall` in solver-core's
// contact/follow.rs.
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

// The velocity of a belt where it has this normal: solver-core's model/belt.rs.
DEVICE Real3 along_surface(Real3 velocity, Real3 normal) {
    constexpr Real SQUARELY = 0.01, LEAST = 0x1p-126;
    Real3 along = axpy(normal, -dot(normal, velocity, 0), velocity);
    Real whole = dot(velocity, velocity, 0);
    return along * sqrt(whole / fmax(dot(along, along, LEAST), SQUARELY * SQUARELY * whole));
}

struct MovingWall {
    HOST_FIELDS(MovingWall);

    DEVICE static MovingWall of(const Walls& walls, const WallContact& contact, const Body& sphere,
                                Vec3 belt) {
        u32 wall = contact.wall;
        Vec3 center = sphere.position - contact.shift, normal = contact.normal;
        u32 movement = walls.list[wall].movement;
        if (movement == NONE && is_zero(belt)) return {};
        Trajectory path = movement == NONE ? Trajectory{} : walls.trajectories[movement];
        Ray hoop = hoop_of(walls, wall, center, normal, 0.5 * sphere.radius);
        return {cast<Real>(path.linear[0]),
                cast<Real>(path.linear[1]),
                cast<Real>(path.angular[0]),
                cast<Real>(path.angular[1]),
                cast<Real>(center + normal * sphere.radius - path.pivot),
                cast<Real>(hoop.normal),
                cast<Real>(sphere.velocity),
                along_surface(cast<Real>(belt), cast<Real>(normal)),
                Real(hoop.distance),
                Real(sphere.radius)};
    }

    DEVICE Real3 velocity() const { return cross(angular, arm, linear); }
    DEVICE Real3 surface_velocity() const { return velocity() + running; }

    DEVICE Real3 follow(Real3 normal, Real3 shift, Real seconds) {
        shift = axpy(linear, -seconds, shift);
        Real3 turn = angular * seconds, center = axpy(normal, -radius, arm);
        Real slid = dot(hoop, cross(center, turn, shift), 0);
        normal = unit(axpy(hoop, -curvature * slid, cross(turn, normal, normal)));
        arm = axpy(normal, radius, center + shift);
        running = axpy(normal, -dot(normal, running, 0), running);
        linear = axpy(linear_gain, seconds, linear);
        angular = axpy(angular_gain, seconds, angular);
        return normal;
    }
};
