// A convex piece against a wall of revolution. Within a hollow band each corner meets the true
// surface. A bulging band, or one whose edge is within reach, is cut into flat facets.
#pragma once
#include "../collision/wall_pieces.cuh"
#include "seams.cuh"

// A cap lies on a wall if their normals have this cosine.
constexpr double LYING = 0.95;

// A cone or a tube from inside, and a piece in the wall's own coordinates.
struct Hollow {
    const Wall& wall;
    const Primitive& body;
    // In the half-plane.
    Vec3 normal;
    double level, margin;

    DEVICE Vec3 outward(Vec3 point) const { return sideways(off_axis(wall, point)).normal; }
};

// Of a ball, whose radius may be 0.
OUTLINED void touch_hollow(const Hollow& band, Vec3 center, double radius, Point& point) {
    Vec3 normal = -(band.outward(center) * band.normal.x + Vec3{0, 0, band.normal.y});
    point = {normal, center + normal * radius,
             dot(band.normal, meridian_of(band.wall, center)) - band.level - radius};
}

// Whether any of the points from `start` on is within `range` of a place.
DEVICE bool any_near(const Points& points, u32 start, Vec3 at, double range) {
#pragma unroll 1
    for (u32 index = start; index < points.size; index++)
        if (norm(points[index].at - at) < range) return true;
    return false;
}

// Adds the lowest points of a smooth piece, by going to its farthest point along the wall's normal
// until that stays put.
OUTLINED void descend(Work& work, const Hollow& band, const Primitive& piece, bool several) {
#pragma unroll 1
    for (u32 start = work.points.size, way = 0; way < (several ? 4 : 1); way++) {
        Vec3 toward = band.outward(band.body.center);
        if (way == 1 || way == 2) toward = {-toward.y, toward.x, 0};
        Point point;
        touch_hollow(band, piece.center + toward * (way < 2 ? piece.radius : -piece.radius), 0,
                     point);
#pragma unroll 1
        for (u32 round = 0; round < 50; round++) {
            Vec3 before = point.normal;
            touch_hollow(band, support_of(work.hulls(), piece, before), 0, point);
            if (squared(point.normal - before) < 1e-16) break;
        }
        if (point.gap < band.margin &&
            !any_near(work.points, start, point.at, 50 * SAME * piece.thickness))
            work.add(point);
    }
}

// Adds those of one rim of a cylinder. The band's points begin at `start`.
OUTLINED void lay_rim(Work& work, const Hollow& band, double end, u32 start) {
    const Primitive& body = band.body;
    Primitive rim = body;
    rim.move(body.axis(2) * end), rim.convex.size.z = 0;
    u32 first = work.points.size;
    descend(work, band, rim, true);
    // The lowest points of a cap that lies on the wall race round it as it rocks.
    if (first == work.points.size || !(fabs(dot(work.points[first].normal, body.axis(2))) > LYING))
        return;
#pragma unroll 1
    for (u32 eighth = 1; eighth < 8; eighth++) {
        Vec3 u = work.points[first].at - rim.center;
        Point point;
        touch_hollow(
            band,
            rim.center + u * cospi(eighth / 4.0) + cross(body.axis(2), u) * sinpi(eighth / 4.0), 0,
            point);
        if (point.gap < band.margin &&
            !any_near(work.points, start, point.at, 0.3 * body.convex.size.x))
            work.add(point);
    }
}

// Adds the lowest few points of the piece.
OUTLINED void meet_hollow(Work& work, const Hollow& band) {
    const Convex& own = band.body.convex;
    u32 start = work.points.size;
    Span corners = {0, own.form == BOX ? 8u : own.form == CAPSULE ? 2u : 0u};
    if (own.form == HULL) corners = work.hulls().list[own.hull].vertices;
#pragma unroll 1
    for (u32 at = corners.first; at < corners.end; at++) {
        auto side = [&](u32 axis) { return at >> axis & 1 ? 1.0 : -1.0; };
        Vec3 local = own.form == HULL  ? work.hulls().vertices[at] * own.size.x
                     : own.form == BOX ? each_times(own.size, {side(0), side(1), side(2)})
                                       : Vec3{0, 0, side(0) * own.size.z};
        Point point;
        touch_hollow(band, own.position + own.axes * local, band.body.skin(), point);
        if (point.gap < band.margin) work.add(point);
    }
#pragma unroll 1
    for (u32 end = 0; own.form == CYLINDER && end < 2; end++)
        lay_rim(work, band, end ? own.size.z : -own.size.z, start);
    if (band.body.is_round()) {
        // Flatter than the wall, it can touch in two places.
        double flattest = 2 * band.body.radius * band.body.radius / band.body.thickness;
        descend(work, band, band.body, norm(off_axis(band.wall, own.position)) < 2 * flattest);
    }
    work.points.sort(work.since(start), [](const Point& point) { return point.gap; });
    work.points.size = min(work.points.size, start + MOST_POINTS);
}
