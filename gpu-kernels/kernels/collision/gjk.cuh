// The point of a convex set that is nearest to the origin, after Gilbert, Johnson and Keerthi:
// solver-core's shape/collision/gjk.rs, for a set whose size is about 1.
#pragma once
#include "../vector.cuh"

enum Outcome : u32 { FAR, FOUND, DEEP, UNSETTLED };

// The fewest corners that hold the nearest point so far, but for the one that was found last.
struct Simplex {
    Vec3 b, c, nearest;
    u32 others;
};

DEVICE Simplex nearer(const Simplex& one, const Simplex& other) {
    return squared(other.nearest) < squared(one.nearest) ? other : one;
}

DEVICE Simplex on_segment(Vec3 fresh, Vec3 b) {
    Vec3 along = b - fresh;
    double covered = -dot(fresh, along);
    if (covered <= 0) return {b, b, fresh, 0};
    return {b, b, fresh + along * fmin(covered / squared(along), 1.0), 1};
}

DEVICE Simplex on_triangle(Vec3 fresh, Vec3 b, Vec3 c) {
    Vec3 normal = cross(b - fresh, c - fresh);
    double of_b = dot(cross(c - fresh, fresh), normal), of_c = dot(cross(fresh, b - fresh), normal);
    if (of_b <= 0 || of_c <= 0 || squared(normal) - of_b - of_c <= 0)
        return nearer(on_segment(fresh, b), on_segment(fresh, c));
    return {b, c, normal * (dot(normal, fresh) / squared(normal)), 2};
}

// `corner` gives the set's farthest point in a direction, and `best` comes as a guess at where the
// set lies. FAR means farther than `far`.
template <class Corner>
DEVICE Outcome nearest_to_origin(Corner corner, Vec3& best, double far) {
    if (is_zero(best)) best = {1, 0, 0};
    Vec3 a = {}, b = {}, c = {};
    u32 count = 0;
#pragma unroll 1
    for (u32 round = 0; round <= 64; round++) {
        double square = squared(best);
        if (count > 0 && square < 1e-12) return DEEP;
        Vec3 fresh = corner(-best);
        if (count == 0) {
            a = best = fresh, count = 1;
            continue;
        }
        double level = dot(fresh, best);
        if (level > 0 && level * level > far * far * square) return FAR;
        if ((square - level) * (square - level) <= 1e-22 * square) break;

        Simplex next = on_segment(fresh, a);
        if (count > 1) next.nearest = {infinity(), 0, 0};
        // The faces of a tetrahedron that look at the origin, or the one triangle.
#pragma unroll 1
        for (u32 face = 0; face < (count == 3 ? 3 : count - 1); face++) {
            Vec3 normal = cross(a - fresh, b - fresh), first = a;
            if (count == 2 || dot(normal, fresh) * dot(normal, c - fresh) >= 0)
                next = nearer(next, on_triangle(fresh, a, b));
            a = b, b = c, c = first;
        }
        if (next.nearest.x == infinity()) return DEEP;
        if (squared(next.nearest) >= square) {
            // Rounding has stopped the descent. Only a plane between them proves them apart.
            if (level < square - 1e-6 * sqrt(square)) return DEEP;
            break;
        }
        a = fresh, b = next.b, c = next.c, count = next.others + 1, best = next.nearest;
    }
    return FOUND;
}
