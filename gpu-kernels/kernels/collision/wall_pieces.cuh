// The walls as an ellipsoid meets them: solver-core's shape/collision/mod.rs and revolved.rs.
// A hollow band is met on its true surface. Any other is cut into flat facets.
#pragma once
#include "../search/wall_contacts.cuh"
#include "round.cuh"

// Facets depart from the surface by at most this share of the body's thickness.
constexpr double FACET_ERROR = 1e-3;

// The most points that an ellipsoid has on a hollow band.
constexpr u32 HOLLOW_POINTS = 4;

// Marks a hollow band in `PieceId::facets`. Its facets are the sides to look for a point from.
constexpr u32 HOLLOW = NONE;

// From a band to a point, in the half-plane through that.
DEVICE Vec3 band_normal(const Walls& walls, u32 band, Vec3 center) {
    Vec3 along = direction(walls.points[band + 1] - walls.points[band]).normal;
    return Vec3{-along.y, along.x, 0} * copysign(1.0, cross(along, center - walls.points[band]).z);
}

DEVICE Vec3 meridian_of(const Wall& wall, Vec3 point) {
    return {norm(off_axis(wall, point)), point.z, 0};
}

DEVICE Convex wall_piece(const Walls& walls, PieceId id, Vec3 center) {
    const Wall& wall = walls.list[id.owner];
    if (wall.shape == PLANE) return Convex::half_space(wall.a, wall.b);
    if (wall.shape == BLOCK_SHAPE) {
        return {BOX,
                0,
                (wall.a + wall.b) * 0.5,
                {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                (wall.b - wall.a) * 0.5};
    }
    Vec3 a = walls.points[id.index], b = walls.points[id.index + 1], c, d;
    if (wall.shape == MESH) {
        c = d = walls.points[id.index + 2];
    } else if (id.facets == 0) {
        return Convex::half_space({center.x, center.y, a.y}, {0, 0, center.z < a.y ? -1.0 : 1.0});
    } else {
        // The corners are as far outside the surface as the middles are inside.
        double pitch = 2.0 / id.facets, swell = 1 + pitch * pitch * (PI * PI / 16);
        Vec3 wide = a.x < b.x ? b : a, narrow = a.x < b.x ? a : b;
        auto line = [&](u32 index, Vec3& outer, Vec3& inner) {
            double turns = index % id.facets * pitch;
            Vec3 out = Vec3{cospi(turns), sinpi(turns), 0} * swell;
            outer = Vec3{wall.a.x, wall.a.y, wide.y} + out * wide.x;
            inner = Vec3{wall.a.x, wall.a.y, narrow.y} + out * narrow.x;
        };
        line(id.facet, a, d), line(id.facet + 1, b, c);
    }
    return Convex::sheet(a, b, c, d);
}

// Whether one end of a band is within `range` of a point in the half-plane, and in no corner.
DEVICE bool is_open_edge(const Walls& walls, const Wall& wall, u32 band, u32 end, Vec3 center,
                         double range) {
    Vec3 from = walls.points[band], to = walls.points[band + 1], at = end ? to : from;
    if (!(norm(at - center) < range)) return false;
    if (end ? band + 2 == wall.end : band == wall.first) return at.x != 0;
    Vec3 next = walls.points[end ? band + 2 : band - 1] - at;
    double side = copysign(1.0, cross(to - from, center - from).z);
    return !(dot(next, band_normal(walls, band, center)) >= -1e-9 * norm(next) &&
             (end ? side : -side) * cross(next, center - at).z > 0);
}

// The facets of a band that may be in a ball, for a body of this thickness: from the one that it
// leaves in `id` on, so many.
DEVICE u32 facets_near(const Walls& walls, Ball ball, double thickness, PieceId& id) {
    auto [outward, from_axis] = sideways(off_axis(walls.list[id.owner], ball.center));
    double widest =
        fmin(from_axis + ball.range, fmax(walls.points[id.index].x, walls.points[id.index + 1].x));
    u32 needed = u32(fmin(PI * sqrt(widest / (4 * FACET_ERROR * thickness)), 65536.0));
    for (id.facets = 32; id.facets < needed;) id.facets *= 2;
    double middle = atan2(outward.y, outward.x), pitch = 2 * PI / id.facets;
    double spread = ball.range < from_axis ? asin(ball.range / from_axis) : PI;
    double first = floor((middle - spread) / pitch), last = floor((middle + spread) / pitch);
    id.facet = u32(first + 2 * id.facets);
    return min(u32(last - first) + 1, id.facets);
}

// One ellipsoid's view of one group of walls, in whose frame `ball` is.
struct NearWalls {
    const Walls& walls;
    const Reaches& reaches;
    u32 grain, movement;
    Ball ball;
    double radius, thickness;

    DEVICE bool has(u32 wall) const {
        return walls.on[wall] && walls.list[wall].movement == movement &&
               reaches.type_of_anchor(grain, wall) != APART;
    }

    // Whether a height is in a floor or a ceiling, where an edge does not matter.
    DEVICE bool buries(double height) const {
        bool buried = false;
#pragma unroll 1
        for (u32 index = 0; index < walls.list.length; index++) {
            const Wall& wall = walls.list[index];
            buried |= wall.shape == PLANE && fabs(wall.b.z) == 1 && has(index) &&
                      wall.b.z * (height - wall.a.z) <= 1e-4 * thickness;
        }
        return buried;
    }

    // The facets to try of a band that is within range: from the id's own on, so many.
    DEVICE u32 cut(const Wall& wall, Vec3 center, PieceId& id) const {
        Vec3 normal = band_normal(walls, id.index, center);
        bool has_edge = false;
#pragma unroll 1
        for (u32 end = 0; end < 2; end++) {
            has_edge |= is_open_edge(walls, wall, id.index, end, center, ball.range) &&
                        !buries(walls.points[id.index + end].y);
        }
        if (normal.x > 0 || has_edge) return facets_near(walls, ball, thickness, id);
        if (normal.x == 0) return 1;
        // Flatter than the wall, it can touch in two places.
        id.facets = HOLLOW;
        return center.x < 4 * radius * radius / thickness ? HOLLOW_POINTS : 1;
    }

    // Calls `each` with every piece that may be within range.
    template <class Each>
    DEVICE void visit(Each each) const {
#pragma unroll 1
        for (u32 index = 0; index < walls.list.length; index++) {
            if (!has(index)) continue;
            const Wall& wall = walls.list[index];
            // A plane or a block has one turn, a profile one for each band, and a mesh for nodes.
            u32 end = wall.shape == MESH ? wall.end : wall.shape == REVOLVED ? wall.end - 1 : 1;
#pragma unroll 1
            for (u32 at = wall.first; at < end;) {
                PieceId id = {index, at++, 0, 0};
                Aabb near = Aabb{ball.center, ball.center}.grown(ball.range);
                u32 count = 0;
                if (wall.shape == PLANE) {
                    count = dot(wall.b, ball.center - wall.a) < ball.range;
                } else if (wall.shape == BLOCK_SHAPE) {
                    count = near.meets({wall.a, wall.b});
                } else if (wall.shape == MESH) {
                    const Node& node = walls.nodes[id.index];
                    id.index = node.corner;
                    if (node.bounds.meets(near))
                        count = node.corner != NONE;
                    else
                        at = node.after;
                } else {
                    Vec3 center = meridian_of(wall, ball.center);
                    Vec3 nearest =
                        nearest_on_segment(walls.points[at - 1], walls.points[at], center);
                    if (norm(nearest - center) < ball.range) count = cut(wall, center, id);
                }
#pragma unroll 1
                for (; count > 0; count--, id.facet++) each(id);
            }
        }
    }
};

// A lowest point of an ellipsoid in a cone or a tube, found by going to its farthest point along
// the wall's normal until that stays put.
DEVICE Point on_hollow(const Walls& walls, PieceId id, const Convex& body) {
    const Wall& wall = walls.list[id.owner];
    Vec3 normal = band_normal(walls, id.index, meridian_of(wall, body.position));
    double level = dot(normal, walls.points[id.index]), radius = greatest(body.size);
    auto contact = [&](Vec3 at) {
        Ray out = sideways(off_axis(wall, at));
        return Point{-(out.normal * normal.x + Vec3{0, 0, normal.y}), at,
                     normal.x * out.distance + normal.y * at.z - level};
    };
    Vec3 toward = sideways(off_axis(wall, body.position)).normal;
    if (id.facet == 1 || id.facet == 2) toward = {-toward.y, toward.x, 0};
    Point point = contact(body.position + toward * (id.facet < 2 ? radius : -radius));
#pragma unroll 1
    for (u32 round = 0; round < 50; round++) {
        Vec3 before = point.normal;
        point = contact(tip_of(body, before));
        if (squared(point.normal - before) < 1e-16) break;
    }
    return point;
}
