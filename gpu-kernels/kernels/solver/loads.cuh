// The loads on the walls.
#pragma once
#include "../vector.cuh"

// Or an impulse and its moment, or a velocity and a spin.
struct Load {
    Vec3 force, torque;
};

DEVICE Load join(const Load& a, const Load& b) { return {a.force + b.force, a.torque + b.torque}; }

HOST_STRUCT(Loads);
