// The nearest or deepest point of any two pieces, after Gilbert, Johnson and Keerthi.
#pragma once
#include "epa.cuh"

// The fewest corners that hold the nearest point so far.
struct Cornered {
    Corner corners[3], nearest;
    u32 count;
};

// These two replace `best` if they come nearer. `fresh` is the corner just found, which the nearest
// point always needs.
OUTLINED void try_segment(const Corner& fresh, const Corner& b, Cornered& best) {
    Vec3 along = b.at - fresh.at;
    double covered = -dot(fresh.at, along), share = covered / squared(along);
    bool within = covered > 0 && covered < squared(along);
    const Corner& end = covered <= 0 || within ? fresh : b;
    Vec3 nearest = within ? fresh.at + along * share : end.at;
    if (best.count > 0 && !(squared(nearest) < squared(best.nearest.at))) return;
    best.nearest = {nearest, within ? mixed(fresh.on_first, b.on_first, share) : end.on_first};
    best.corners[0] = end, best.corners[1] = b, best.count = 1 + within;
}

OUTLINED void try_triangle(const Corner& fresh, const Corner& b, const Corner& c, Cornered& best) {
    Vec3 normal = cross(b.at - fresh.at, c.at - fresh.at);
    Vec3 weights = weights_of(fresh.at, b.at, c.at, normal);
    if (smallest(weights) <= 0) return try_segment(fresh, b, best), try_segment(fresh, c, best);
    double inverse = 1 / squared(normal);
    Vec3 nearest = normal * (dot(normal, fresh.at) * inverse);
    if (best.count > 0 && !(squared(nearest) < squared(best.nearest.at))) return;
    Vec3 aside =
        (b.on_first - fresh.on_first) * weights.y + (c.on_first - fresh.on_first) * weights.z;
    best.nearest = {nearest, fresh.on_first + aside * inverse};
    best.corners[0] = fresh, best.corners[1] = b, best.corners[2] = c, best.count = 3;
}

// FAR means farther than `far`, and DEEP overlapping, or too near to tell the direction.
OUTLINED Outcome find_nearest(const Differences& set, double far, Corner& best) {
    Vec3 apart = set.b.center - set.a.center;
    find_corner(set, is_zero(apart) ? Vec3{1, 0, 0} : apart, best);
    Cornered both[2];
    both[0].corners[0] = best, both[0].count = 1;
#pragma unroll 1
    for (u32 round = 0; round < 64; round++) {
        Cornered &last = both[round % 2], &next = both[1 - round % 2];
        if (squared(best.at) < 1e-12 * set.size * set.size) return DEEP;
        Corner fresh;
        find_corner(set, -best.at, fresh);
        double square = squared(best.at), level = dot(fresh.at, best.at);
        if (level > 0 && level * level > far * far * square) return FAR;
        if ((square - level) * (square - level) <= 1e-22 * set.size * set.size * square) break;
        next.count = 0;
        if (last.count == 1) try_segment(fresh, last.corners[0], next);
        // The faces of a tetrahedron that look at the origin, or the one triangle.
#pragma unroll 1
        for (u32 face = 0; face < (last.count == 3 ? 3 : last.count - 1); face++) {
            const Corner &p = last.corners[face], &q = last.corners[(face + 1) % 3];
            Vec3 normal = cross(p.at - fresh.at, q.at - fresh.at);
            if (last.count == 2 ||
                dot(normal, fresh.at) * dot(normal, last.corners[(face + 2) % 3].at - fresh.at) >=
                    0)
                try_triangle(fresh, p, q, next);
        }
        if (next.count == 0) return DEEP;
        if (squared(next.nearest.at) >= square) {
            // Rounding has stopped the descent. Only a plane between them proves them apart.
            if (level < square - 1e-6 * set.size * sqrt(square)) return DEEP;
            break;
        }
        best = next.nearest;
    }
    return FOUND;
}

// Returns whether their gap is under `margin`.
OUTLINED bool between_any(Work& work, const Primitive& a, const Primitive& b, double margin,
                          Point& found) {
    double size = fmax(fmin(a.radius, b.radius), 1e-4 * fmax(a.radius, b.radius));
    Differences set = {work.hulls(), a, b, size};
    Corner nearest;
    Outcome outcome = find_nearest(set, fmax(margin + (a.skin() + b.skin()), 0.0), nearest);
    if (outcome == FAR) return false;
    if (outcome == DEEP)
        find_deepest(set, work.scratch.polytope, found);
    else
        found = {-nearest.at / norm(nearest.at), nearest.on_first, norm(nearest.at)};
    found.at = found.at + found.normal * a.skin(), found.gap -= a.skin() + b.skin();
    return found.gap < margin;
}
