// Dimples in an upright cylinder: solver-core's geometry/dimples.rs.
#pragma once
#include "../vector.cuh"

struct Dimples {
    HOST_FIELDS(Dimples);

    DEVICE bool lie_in(Vec3 from, Vec3 to) const {
        return from.x == radius && to.x == radius && fmin(from.y, to.y) <= bottom &&
               top <= fmax(from.y, to.y);
    }

    // If the point is over a dimple, replaces `ray` by that from its surface. `offset` is the
    // horizontal vector to the point from the axis.
    DEVICE bool recess(Vec3 offset, double z, Ray& ray) const {
        constexpr double TAU = 2 * PI;
        double from_axis = norm(offset), height = side * (from_axis - radius);
        double row = floor((z - bottom) / spacing);
        bool past_last_row = bottom + (row + 1) * spacing > top + 1e-9;
        if (height <= 0 || from_axis == 0 || row < 0 || past_last_row) return false;
        double columns = floor(TAU * radius / spacing), stagger = 0.5 * row - floor(0.5 * row);
        double column = (atan2(offset.y, offset.x) - turn) / TAU * columns - stagger;
        double along = (column - round(column)) * TAU * radius / columns;
        double up = z - bottom - (row + 0.5) * spacing, aside = sqrt(along * along + up * up);
        if (aside >= rim) return false;

        Vec3 away = {-aside, bowl - depth - height, 0};
        bool in_bowl = aside * (bowl - depth) < rim * away.y;
        if (!in_bowl) away = {aside - rim, height, 0};
        Vec3 outward = offset / from_axis;
        Vec3 around = Vec3{-outward.y, outward.x, 0} * (radius / from_axis);
        Vec3 sideways = (around * along + Vec3{0, 0, up}) / fmax(aside, 0x1p-1022);
        ray = {direction(sideways * away.x + outward * (side * away.y)).normal,
               in_bowl ? bowl - norm(away) : norm(away)};
        return true;
    }

    // From the cylinder or its dimple, m.
    DEVICE double distance(Vec3 offset, double z) const {
        Ray ray = {{}, fabs(norm(offset) - radius)};
        recess(offset, z, ray);
        return ray.distance;
    }
};
