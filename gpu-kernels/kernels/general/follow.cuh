// How a point's normal and arms follow its bodies: solver-core's contact/follow.rs.
#pragma once
#include "../solver/real.cuh"

struct Real2 {
    Real x, y;
};

// `start` plus a matrix, row by row, times a vector.
DEVICE Real2 mapped(Real a, Real b, Real c, Real d, Real2 by, Real2 start) {
    return {fma(a, by.x, fma(b, by.y, start.x)), fma(c, by.x, fma(d, by.y, start.y))};
}

struct alignas(16) PointConstraint {
    // With the gap before the current substep.
    Real4 normal;
    // With the mass along the normal, and the least across it.
    Real4 arms[2];
    // The relative velocity that a unit impulse along the normal gives, and the nudge.
    Real4 response;
    // On the partner, and the set. Until it is weighed, it is per second.
    Real4 impulse;
};

struct Displacement {
    Real3 shift, turns[2];
    Real per_radius[2];

    DEVICE Real3 slip(const PointConstraint& point) const {
        return cross(turns[1], point.arms[1].vector, shift) - cross(turns[0], point.arms[0].vector, {});
    }
    DEVICE Real opening(const PointConstraint& point) const {
        return dot(point.normal.vector, slip(point), 0);
    }
};

struct Curvatures {
    Real3 tangent, radii;
    Real share[4];
    Real3 relative;
    Real range;

    DEVICE void follow(PointConstraint& point, const Displacement& by) {
        Real3 s = tangent, t = cross(point.normal.vector, s, {}), moved = by.slip(point);
        Real2 slip = {dot(moved, s, 0), dot(moved, t, 0)};
        Real2 own = {dot(by.turns[0], t, 0) * by.per_radius[0],
                     -dot(by.turns[0], s, 0) * by.per_radius[0]};
        Real2 more = {fma(dot(by.turns[1], t, 0), by.per_radius[1], -own.x),
                      fma(-dot(by.turns[1], s, 0), by.per_radius[1], -own.y)};
        auto [a, b, c, d] = share;
        Real2 tilt =
            mapped(relative.x, relative.z, relative.z, relative.y, slip, mapped(a, b, c, d, more, own));
        Real gap = fmax(point.normal.extra, Real(0));
        Real xx = fma(gap, relative.x, Real(1)), yy = fma(gap, relative.y, Real(1)),
             xy = gap * relative.z;
        Real scale = 1 / fmax(fma(xx, yy, -(xy * xy)), Real(0.25));
        tilt = mapped(yy, -xy, -xy, xx, {tilt.x * scale, tilt.y * scale}, {});

        slip = {fma(-gap, tilt.x, slip.x), fma(-gap, tilt.y, slip.y)};
        Real2 other =
            mapped(radii.x, radii.z, radii.z, radii.y, more, mapped(-a, -c, -b, -d, slip, {}));
        own = {other.x + slip.x, other.y + slip.y};
        range -= sqrt(fma(own.x, own.x, own.y * own.y));
        if (!(range > 0)) s = t = {};
        auto travel = [&](u32 end, Real2 over) {
            Real3& arm = point.arms[end].vector;
            arm = axpy(axpy(t, over.y, axpy(s, over.x, cross(by.turns[end], arm, {}))),
                       by.per_radius[end], arm);
        };
        travel(0, own), travel(1, other);
        Real3 normal = unit(axpy(t, tilt.y, axpy(s, tilt.x, point.normal.vector)));
        point.normal.vector = normal, tangent = unit(axpy(normal, -dot(s, normal, 0), s));
    }
};
