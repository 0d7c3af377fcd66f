// Two spheres: `spheres` in solver-core's contact/find.rs.
#pragma once
#include "../state.cuh"

// Spheres that pass each other by less than this share of their distance in a step keep the
// normal that they start with.
constexpr double SLIGHT_TURN = 0.01;

struct Plane {
    Vec3 normal;
    double gap, true_gap;
};

// The normal of two that approach briskly is that at which they would strike or pass each other
// within `horizon` if they moved straight on.
DEVICE Plane between_spheres(const Body& body, const Body& other, double horizon) {
    Vec3 apart = other.position - body.position, velocity = other.velocity - body.velocity;
    double touching = body.radius + other.radius, slight = SLIGHT_TURN * touching;
    Ray ray = direction(apart);
    double true_gap = ray.distance - touching;
    double closing = -dot(apart, velocity), speed_squared = squared(velocity);
    bool brisk = speed_squared * (horizon * horizon) > slight * slight;
    if (!(brisk && true_gap > 0 && closing > 0)) return {ray.normal, true_gap, true_gap};
    double discriminant =
        closing * closing - speed_squared * (squared(apart) - touching * touching);
    double time = (closing - sqrt(fmax(discriminant, 0.0))) / speed_squared;
    Vec3 normal = direction(apart + velocity * fmin(time, horizon)).normal;
    return {normal, dot(normal, apart) - touching, true_gap};
}
