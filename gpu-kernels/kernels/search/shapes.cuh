// The pieces of every type of wall, and their nearest points: solver-core's geometry/wall.rs.
#pragma once
#include "../state.cuh"
#include "dimples.cuh"
#include "images.cuh"
#include "trajectory.cuh"

enum Shape : u32 { PLANE, BLOCK_SHAPE, REVOLVED, MESH };

HOST_STRUCT(Wall);
HOST_STRUCT(Node);
HOST_STRUCT(Walls);

// Within this many ranges of its axis, a hollow band is met in fixed directions.
constexpr double ON_AXIS = 1e-3;

DEVICE Vec3 nearest_on_segment(Vec3 from, Vec3 to, Vec3 point) {
    Vec3 along = to - from;
    double covered = dot(point - from, along), length_squared = squared(along);
    if (covered <= 0) return from;
    return covered >= length_squared ? to : from + along * (covered / length_squared);
}

DEVICE Ray away_from_triangle(const Walls& walls, u32 corner, Vec3 point) {
    Vec3 a = walls.points[corner], b = walls.points[corner + 1], c = walls.points[corner + 2];
    Vec3 normal = cross(b - a, c - a), nearest;
    auto within = [&](Vec3 from, Vec3 to) {
        return dot(cross(to - from, point - from), normal) > 0;
    };
    // The normal of a sliver is rounding noise.
    bool sliver = squared(normal) <= 1e-20 * squared(b - a) * squared(c - a);
    if (within(a, b) && within(b, c) && within(c, a) && !sliver) {
        nearest = point - normal * (dot(point - a, normal) / squared(normal));
    } else {
        auto nearer = [&](Vec3 p, Vec3 q) {
            return squared(q - point) < squared(p - point) ? q : p;
        };
        nearest = nearer(nearest_on_segment(a, b, point), nearest_on_segment(b, c, point));
        nearest = nearer(nearest, nearest_on_segment(c, a, point));
    }
    return direction(point - nearest);
}

DEVICE Ray lowest_face(Vec3 depths, double sign) {
    Ray face = {{sign, 0, 0}, -depths.x};
    if (-depths.y > face.distance) face = {{0, sign, 0}, -depths.y};
    if (-depths.z > face.distance) face = {{0, 0, sign}, -depths.z};
    return face;
}

DEVICE Ray away_from_block(const Wall& block, Vec3 point) {
    if (!Aabb{block.a, block.b}.contains(point)) {
        return direction(point - least(most(point, block.a), block.b));
    }
    Ray low = lowest_face(point - block.a, -1), high = lowest_face(block.b - point, 1);
    return low.distance > high.distance ? low : high;
}

DEVICE Vec3 off_axis(const Wall& wall, Vec3 point) {
    return {point.x - wall.a.x, point.y - wall.a.y, 0};
}

// A point as seen in the half-plane `toward`, and the nearest point of a band there.
struct Meridian {
    Vec3 seen, nearest, away;

    DEVICE Meridian(const Walls& walls, const Wall& wall, u32 band, Vec3 toward, Vec3 point) {
        seen = {dot(off_axis(wall, point), toward), point.z, 0};
        nearest = nearest_on_segment(walls.points[band], walls.points[band + 1], seen);
        away = seen - nearest;
    }
    DEVICE Ray ray(Vec3 toward) const {
        return direction({toward.x * away.x, toward.y * away.x, away.y});
    }
};

// A piece within range of a point.
struct Piece {
    u32 index;
    Ray ray;
    Vec3 bend, toward;
    bool dimpled;
};

// A band is met in the half-plane through the centre. A sphere near the axis can meet a narrow
// band all the way round, so it also gets the planes a quarter and a half turn on.
template <class Each>
DEVICE void visit_bands(const Walls& walls, const Wall& wall, Vec3 point, double range, Each each) {
    Vec3 offset = off_axis(wall, point);
    double from_axis = norm(offset);
    bool on_axis = from_axis < ON_AXIS * range;
    Vec3 outward = from_axis > 0 ? offset / from_axis : Vec3{1, 0, 0};
    Vec3 ahead = on_axis ? Vec3{1, 0, 0} : outward, sideways = {-ahead.y, ahead.x, 0};
    for (u32 band = wall.first; band + 1 < wall.end; band++) {
        // Turn 0 is through the centre. On the axis, turn 1 stands in for it if it is hollow.
#pragma unroll 1
        for (u32 turn = 0; turn < 5; turn += turn == 0 && !on_axis ? 2 : 1) {
            Vec3 toward = turn == 0 ? outward : turn == 1 || turn == 4 ? ahead : sideways;
            if (turn > 2) toward = -toward;
            Meridian at(walls, wall, band, toward, point);
            bool near =
                squared(at.away) + (from_axis * from_axis - at.seen.x * at.seen.x) < range * range;
            Ray ray = near ? at.ray(toward) : Ray{};
            double hollow = at.nearest.x > 0 ? fmax(-dot(ray.normal, toward), 0.0) : 0;
            if (turn == 0 ? near && !(on_axis && hollow > 0) : hollow > 0) {
                double curvature = turn == 0 ? hollow / fmax(from_axis, 0.25 * range) : 0;
                Piece piece = {band, ray, sideways * sqrt(curvature), toward, false};
                // A dimple is never nearer than its band, so it is looked for only where that is
                // met.
                if (wall.dimples != NONE && dot(toward, offset) > 0.9 * from_axis) {
                    const Dimples& dimples = walls.dimples[wall.dimples];
                    piece.dimpled = dimples.lie_in(walls.points[band], walls.points[band + 1]) &&
                                    dimples.recess(offset, point.z, piece.ray);
                }
                if (!piece.dimpled || piece.ray.distance < range) each(piece);
            }
            if (hollow == 0 && (turn == 0 || !on_axis)) break;
        }
    }
}

// Calls `each` with every piece of a wall that is nearer than `range`, in the CPU's order.
template <class Each>
DEVICE void visit_pieces(const Walls& walls, const Wall& wall, Vec3 point, double range,
                         Each each) {
    auto flat = [&](u32 index, Ray ray) {
        if (ray.distance < range) each(Piece{index, ray, {}, {}, false});
    };
    if (wall.shape == PLANE) {
        flat(0, {wall.b, dot(point - wall.a, wall.b)});
    } else if (wall.shape == BLOCK_SHAPE) {
        if (Aabb{wall.a, wall.b}.grown(range).contains(point))
            flat(0, away_from_block(wall, point));
    } else if (wall.shape == REVOLVED) {
        visit_bands(walls, wall, point, range, each);
    } else {
        Aabb near = Aabb{point, point}.grown(range);
        for (u32 at = wall.first; at < wall.end;) {
            const Node& node = walls.nodes[at];
            bool met = node.bounds.meets(near);
            if (met && node.corner != NONE)
                flat(node.corner, away_from_triangle(walls, node.corner, point));
            at = met ? at + 1 : node.after;
        }
    }
}
