// The depth of an overlap, by van den Bergen's expanding polytope.
#pragma once
#include "work.cuh"

// The set of the differences of two pieces' cores.
struct Differences {
    const Hulls& hulls;
    const Primitive &a, &b;
    double size;
};

// Its farthest point in a direction.
OUTLINED void find_corner(const Differences& set, Vec3 toward, Corner& corner) {
    corner.on_first = core_of(set.hulls, set.a, toward);
    Vec3 on_second = core_of(set.hulls, set.b, -toward);
    corner.at = corner.on_first - on_second;
}

// Of three corners where the line along `normal` through the origin meets their plane, times their
// sum.
DEVICE Vec3 weights_of(Vec3 a, Vec3 b, Vec3 c, Vec3 normal) {
    double of_b = dot(cross(c - a, a), normal), of_c = dot(cross(a, b - a), normal);
    return {dot(cross(b - a, c - a), normal) - of_b - of_c, of_b, of_c};
}

OUTLINED void make_face(Polytope& all, u32 face, u32 a, u32 b, u32 c) {
    Vec3 first = all.corners[a].at;
    Ray up = sideways(cross(all.corners[b].at - first, all.corners[c].at - first));
    all.faces[face] = up.distance == 0 ? PolytopeFace{{}, infinity(), {a, b, c}}
                                       : PolytopeFace{up.normal, dot(up.normal, first), {a, b, c}};
}

// The corner that is farthest from the first, one way or the other.
OUTLINED void find_across(const Differences& set, const Corner& first, Vec3 axis, Corner& corner) {
    Corner behind;
    find_corner(set, axis, corner), find_corner(set, -axis, behind);
    if (!(dot(axis, corner.at - first.at) > dot(axis, first.at - behind.at))) corner = behind;
}

// Returns false, with the answer in `found`, if the set is flat.
OUTLINED bool begin_polytope(const Differences& set, Polytope& all, Point& found) {
    Corner *corners = all.corners, &first = corners[0];
    Vec3 guess = sideways(set.b.center - set.a.center).normal;
    find_corner(set, guess, first), find_across(set, first, guess, corners[1]);
    auto along = [&] { return sideways(corners[1].at - first.at).normal; };
    find_across(set, first, around(along()).x, corners[2]);
    find_across(set, first, around(along()).y, corners[3]);
    auto area = [&](u32 third) { return cross(along(), corners[third].at - first.at); };
    if (!(norm(area(2)) > norm(area(3)))) corners[2] = corners[3];
    found.normal = unit_or(area(2), 1e-9 * set.size, around(along()).x);
    find_across(set, first, found.normal, corners[3]);
    double height = dot(found.normal, corners[3].at - first.at);
    found.at = first.on_first, found.gap = -dot(found.normal, first.at);
    if (fabs(height) <= 1e-9 * set.size) return false;
    if (!(height > 0)) corners[4] = corners[1], corners[1] = corners[2], corners[2] = corners[4];
    make_face(all, 0, 0, 2, 1), make_face(all, 1, 0, 1, 3);
    make_face(all, 2, 1, 2, 3), make_face(all, 3, 2, 0, 3);
    return true;
}

// Takes in a corner. Returns the number of faces.
OUTLINED u32 expand_polytope(Polytope& all, u32 count, u32 fresh, double size) {
    u32 kept = 0;
#pragma unroll 1
    for (u32 from = 0; from < fresh; from++) all.sides[from] = 0;
#pragma unroll 1
    for (u32 index = 0; index < count; index++) {
        const PolytopeFace& face = all.faces[index];
        if (dot(face.normal, all.corners[fresh].at) - face.offset > 1e-11 * size) {
            auto [a, b, c] = face.corners;
            all.sides[a] |= 1ull << b, all.sides[b] |= 1ull << c, all.sides[c] |= 1ull << a;
        } else {
            all.faces[kept++] = face;
        }
    }
#pragma unroll 1
    for (u32 from = 0; from < fresh; from++) {
#pragma unroll 1
        for (u64 rest = all.sides[from]; rest != 0 && kept < 2 * POLYTOPE_CORNERS;
             rest &= rest - 1) {
            u32 to = __ffsll(rest) - 1;
            if ((all.sides[to] >> from & 1) == 0) make_face(all, kept++, from, to, fresh);
        }
    }
    return kept;
}

// The point is on the first piece's core.
OUTLINED void find_deepest(const Differences& set, Polytope& all, Point& found) {
    if (!begin_polytope(set, all, found)) return;
    PolytopeFace best = all.faces[0];
    u32 count = 4;
    found.gap = -infinity();
#pragma unroll 1
    for (u32 fresh = 4; fresh < POLYTOPE_CORNERS; fresh++) {
        u32 lowest = 0;
#pragma unroll 1
        for (u32 face = 1; face < count; face++)
            if (all.faces[face].offset < all.faces[lowest].offset) lowest = face;
        const PolytopeFace& face = all.faces[lowest];
        find_corner(set, face.normal, all.corners[fresh]);
        double reach = dot(face.normal, all.corners[fresh].at);
        if (reach < -found.gap) best = face, found.gap = -reach;
        if (reach - face.offset < 1e-9 * set.size) break;
        count = expand_polytope(all, count, fresh, set.size);
    }
    // The triangle that the normal passes through may be another, in or near the same plane.
    double most = -infinity();
#pragma unroll 1
    for (u32 index = 0; index <= count; index++) {
        PolytopeFace face = index < count ? all.faces[index] : best;
        if (index < count && !(dot(face.normal, best.normal) > 0.9)) continue;
        const Corner &a = all.corners[face.corners[0]], &b = all.corners[face.corners[1]],
                     &c = all.corners[face.corners[2]];
        Vec3 weights = weights_of(a.at, b.at, c.at, best.normal);
        weights = weights / (weights.x + weights.y + weights.z);
        if (!(smallest(weights) >= most)) continue;
        most = smallest(weights),
        weights = {fmax(weights.x, 0.0), fmax(weights.y, 0.0), fmax(weights.z, 0.0)};
        found.at = (a.on_first * weights.x + b.on_first * weights.y + c.on_first * weights.z) /
                   (weights.x + weights.y + weights.z);
    }
    found.normal = best.normal;
}
