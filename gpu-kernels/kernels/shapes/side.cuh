// The face or segment that a piece shows to another.
#pragma once
#include "work.cuh"

constexpr double ROOT_OF_HALF = 0.7071067811865476;

struct ShownSide {
    // Outwards. For a segment it is the direction itself.
    Vec3 normal;
    // The cosine between the two; negative for a segment, and 2 for a plane.
    double facing;
    // Of a box's axis, or of a face among those of all hulls.
    u32 index;
};

// From a rod's axis to the line along it that is farthest in a direction, over its radius.
DEVICE Vec3 flank(const Primitive& rod, Vec3 toward) {
    if (rod.form() != CYLINDER) return toward;
    return sideways(toward - rod.axis(2) * dot(rod.axis(2), toward)).normal;
}

OUTLINED void find_side(const Hulls& hulls, const Primitive& piece, Vec3 toward, ShownSide& side) {
    const Convex& own = piece.convex;
    Vec3 along = own.axes.local(toward), size = sizes(along);
    side = {toward, -1, 0};
    if (own.form == HULL) {
        // The flattest face need not be one of those at the farthest vertex.
        const Hull& hull = hulls.list[own.hull];
        Vec3 tip = hulls.farthest(hull, along);
        side.facing = -HUGE_NUMBER, side.index = hull.faces.first;
#pragma unroll 1
        for (u32 face = hull.faces.first; face < hull.faces.end; face++) {
            double cosine = dot(hulls.faces[face].normal, along);
            if (cosine > side.facing && hulls.height(face, tip) > -1e-5 * hull.width)
                side.facing = cosine, side.index = face;
        }
        side.normal = own.axes * hulls.faces[side.index].normal;
    } else if (own.form == BOX || own.form == SHEET || own.form == HALF_SPACE ||
               (own.form == CYLINDER && size.z > ROOT_OF_HALF)) {
        u32 index = own.form != BOX            ? 2
                    : size.x == greatest(size) ? 0
                    : size.y == greatest(size) ? 1
                                               : 2;
        side = {piece.axis(index) * sign_of(entry(along, index)),
                own.form == HALF_SPACE ? 2 : entry(size, index), index};
    }
}

// Lists the corners in order, either way round. `opposite` is the other piece's side.
OUTLINED void list_corners(const Hulls& hulls, const Primitive& piece, const ShownSide& side,
                           const ShownSide& opposite, const Vec3& normal, Polygon& all) {
    const Convex& own = piece.convex;
    all.count = 0;
    if (own.form == BOX) {
        auto arm = [&](u32 axis) { return piece.axis(axis % 3) * entry(own.size, axis % 3); };
        Vec3 center = own.position + side.normal * entry(own.size, side.index);
        Vec3 u = arm(side.index + 1), v = arm(side.index + 2);
        all.push(center + (u + v)), all.push(center + (v - u));
        all.push(center + (-u - v)), all.push(center + (u - v));
    } else if (own.form == SHEET) {
        all.push(own.position), all.push(own.axes.x), all.push(own.axes.y);
        if (!is_zero(own.size - own.axes.y)) all.push(own.size);
    } else if (own.form == HULL) {
        Span outline = hulls.outlines[side.index];
        u32 whole = outline.end - outline.first, count = min(whole, MOST_CORNERS);
#pragma unroll 1
        for (u32 index = 0; index < count; index++) {
            Vec3 vertex = hulls.vertices[hulls.corners[outline.first + index * whole / count]];
            all.push(own.position + own.axes * (vertex * own.size.x));
        }
    } else if (own.form == CYLINDER && side.facing > 0) {
        // A regular polygon bears alike however it is turned, so it can follow the tilt.
        Vec3 down = around(normal).x * 1e-4 - opposite.normal;
        Vec3 u =
            unit_or(down - side.normal * dot(side.normal, down), 1e-12, own.axes.x) * own.size.x;
        Vec3 v = cross(side.normal, u), center = own.position + side.normal * own.size.z;
#pragma unroll 1
        for (u32 quarter = 0; quarter < 4; quarter++) {
            all.push(center + u), all.push(center + (u + v) * ROOT_OF_HALF);
            Vec3 next = -u;
            u = v, v = next;
        }
    } else if (piece.is_rod()) {
        Vec3 middle = own.position + flank(piece, side.normal) * own.size.x;
        all.push(middle - own.axes.z * own.size.z), all.push(middle + own.axes.z * own.size.z);
    } else if (piece.is_round()) {
        all.push(support_of(hulls, piece, side.normal));
    }
}

// Puts into `kept` the part of a polygon whose height along `inward` is at least `level`.
OUTLINED void cut_polygon(const Polygon& all, Vec3 inward, double level, Polygon& kept) {
    kept.count = 0;
#pragma unroll 1
    for (u32 index = 0; index < all.count; index++) {
        Vec3 from = all.corners[index == 0 ? all.count - 1 : index - 1], to = all.corners[index];
        double before = dot(inward, from) - level, height = dot(inward, to) - level;
        // A segment has one side, not two.
        if ((before < 0) != (height < 0) && (all.count > 2 || index == 1))
            kept.push(from + (to - from) * (before / (before - height)));
        if (height >= 0) kept.push(to);
    }
}
