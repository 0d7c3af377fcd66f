// From one normal to all the points that may bear.
#pragma once
#include "outline.cuh"
#include "side.cuh"

// Rods lie along each other if their axes have this cosine.
constexpr double PARALLEL = 0.98;

// Gaps that differ by less are as good as equal.
DEVICE double slack_of(const Primitive& a, const Primitive& b) {
    return 1e-4 * fmin(a.thickness, b.thickness);
}

// For two rods that lie along each other, adds the ends of the stretch that they share.
OUTLINED void side_by_side(Work& work, const Primitive& a, const Primitive& b, Vec3 normal,
                           double margin) {
    if (!a.is_rod() || !b.is_rod()) return;
    Vec3 za = a.axis(2), zb = b.axis(2), apart = b.center - a.center;
    double cosine = dot(za, zb), half = a.convex.size.z;
    if (fabs(cosine) < PARALLEL || fabs(dot(za, normal)) > 0.5) return;
    // Where the planes through the second's ends cut the first's axis.
    double middle = dot(zb, apart) / cosine, reach = b.convex.size.z / fabs(cosine);
    double low = fmax(middle - reach, -half), high = fmin(middle + reach, half);
#pragma unroll 1
    for (u32 which = 0; low < high && which < 2; which++) {
        Vec3 end = za * (which ? high : low), across = apart - end;
        auto [outward, distance] = sideways(across - zb * dot(zb, across));
        Vec3 arm = flank(a, outward) * a.convex.size.x;
        double gap = distance - dot(arm, outward) - b.convex.size.x;
        if (gap < margin && dot(outward, normal) > 0.7)
            work.add({outward, a.center + end + arm, gap});
    }
}

// Two pieces, and the sides that they show along a normal.
struct Facing {
    const Primitive* pieces[2];
    ShownSide sides[2];
    Vec3 normal;
    double margin;
};

// Cuts the steeper side to the outline of the flatter one.
OUTLINED void cut_sides(Work& work, const Facing& both) {
    u32 flat = !(both.sides[0].facing > both.sides[1].facing), steep = 1 - flat;
    Polygon &frame = work.scratch.polygons[2], *kept = work.scratch.polygons;
    const Vec3 &normal = both.normal, *corners = frame.corners;
    list_corners(work.hulls(), *both.pieces[flat], both.sides[flat], both.sides[steep], normal,
                 frame);
    list_corners(work.hulls(), *both.pieces[steep], both.sides[steep], both.sides[flat], normal,
                 *kept);
    u32 cuts = frame.count > 2 ? frame.count : 0;
#pragma unroll 1
    for (u32 index = 0; index < cuts; index++) {
        Vec3 up =
            normal * sign_of(dot(cross(corners[1] - corners[0], corners[2] - corners[1]), normal));
        // Edges that lie along each other must not cross by rounding.
        double give = 1e-9 * fmin(both.pieces[0]->radius, both.pieces[1]->radius);
        Vec3 inward = cross(up, corners[index] - corners[index == 0 ? cuts - 1 : index - 1]);
        Vec3 size = sizes(inward);
        cut_polygon(kept[index % 2], inward,
                    dot(inward, corners[index]) - give * (size.x + size.y + size.z),
                    kept[1 - index % 2]);
    }
    Vec3 on_flat = cuts > 0 ? corners[cuts - 1] : both.pieces[flat]->center;
    Vec3 rise = both.sides[flat].normal * (1 / fmin(both.sides[flat].facing, 1.0));
#pragma unroll 1
    for (u32 index = 0; index < kept[cuts % 2].count; index++) {
        Vec3 corner = kept[cuts % 2].corners[index];
        double gap = dot(rise, corner - on_flat);
        if (gap < both.margin) work.add({normal, flat == 0 ? corner - normal * gap : corner, gap});
    }
}

// A cap stands in by an octagon. This adds where its true rim crosses the other side's outline.
OUTLINED void cross_rim(Work& work, const Facing& both, u32 cap) {
    auto is_disc = [&](u32 end) {
        return both.pieces[end]->form() == CYLINDER && both.sides[end].facing > 0;
    };
    auto middle_of = [&](u32 end) {
        return both.pieces[end]->center + both.sides[end].normal * both.pieces[end]->convex.size.z;
    };
    if (!is_disc(cap)) return;
    const ShownSide &side = both.sides[cap], &other = both.sides[1 - cap];
    Polygon& outline = work.scratch.polygons[0];
    outline.count = 0;
    if (!is_disc(1 - cap))
        list_corners(work.hulls(), *both.pieces[1 - cap], other, side, both.normal, outline);
    Vec3 center = middle_of(cap), toward = cap == 0 ? both.normal : -both.normal;
    double radius = both.pieces[cap]->convex.size.x;
    if (cap == 0 && is_disc(1)) {
        // Two rims that all but lie in one plane cross on this line, within the second.
        Vec3 offset = middle_of(1) - center;
        auto [along, apart] = sideways(offset - other.normal * dot(other.normal, offset));
        double second = both.pieces[1]->convex.size.x;
        double back = (apart * apart + second * second - radius * radius) / (2 * apart);
        if (apart > 0.05 * radius && fabs(back) < second) {
            Vec3 across = cross(other.normal, along) * sqrt(second * second - back * back);
            outline.push(middle_of(1) - along * back + across);
            outline.push(middle_of(1) - along * back - across);
        }
    }
    auto gap_of = [&](Vec3 point) { return dot(side.normal, point - center) / side.facing; };
    auto foot_of = [&](Vec3 point) { return point - center - toward * gap_of(point); };
#pragma unroll 1
    for (u32 index = 0; index < outline.count; index++) {
        Vec3 from = outline.corners[index], to = outline.corners[(index + 1) % outline.count];
        Vec3 foot = foot_of(from), way = foot_of(to) - foot;
        double a = squared(way), b = dot(foot, way),
               root = sqrt(b * b - a * (squared(foot) - radius * radius));
        double enter = (-b - root) / a, leave = (-b + root) / a;
#pragma unroll 1
        for (u32 end = 0; enter < 1 && leave > 0 && end < 2; end++) {
            Vec3 point = mixed(from, to, end ? fmin(leave, 1.0) : fmax(enter, 0.0));
            if (gap_of(point) < both.margin)
                work.add({both.normal, cap == 0 ? center + foot_of(point) : point, gap_of(point)});
        }
    }
}

// Adds the points at which the sides that look along `normal` are nearer than `margin`.
OUTLINED void clip(Work& work, const Primitive& a, const Primitive& b, Vec3 normal, double margin) {
    u32 start = work.points.size;
    Facing both = {{&a, &b}, {}, normal, margin};
    find_side(work.hulls(), a, both.normal, both.sides[0]);
    find_side(work.hulls(), b, -both.normal, both.sides[1]);
    if (fmax(both.sides[0].facing, both.sides[1].facing) < 0.2) {
        side_by_side(work, a, b, both.normal, both.margin);
    } else {
        cut_sides(work, both);
#pragma unroll 1
        for (u32 cap = 0; cap < 2; cap++) {
            u32 before = work.points.size;
            cross_rim(work, both, cap);
            if (work.points.size > before)
                thin_loose(work.points, start, fmin(a.thickness, b.thickness));
        }
    }
    within_reach(work.points, start, both.margin / fmin(a.radius, b.radius));
    thin(work.points, start, fmin(a.thickness, b.thickness));
}

// Finds the edge of `piece` at `nearest` that a rod lies along, as a rod without thickness.
OUTLINED bool edge_along(Work& work, const Primitive& piece, const Primitive& rod,
                         const Point& nearest, Primitive& edge) {
    if (!rod.is_rod() || piece.is_rod()) return false;
    ShownSide side;
    find_side(work.hulls(), piece, nearest.normal, side);
    if (side.facing > 1 - 1e-9) return false;
    Polygon& face = work.scratch.polygons[0];
    list_corners(work.hulls(), piece, side, side, nearest.normal, face);
#pragma unroll 1
    for (u32 index = 0; index < face.count; index++) {
        Vec3 from = face.corners[index], to = face.corners[(index + 1) % face.count];
        if (!(norm(nearest_on_segment(from, to, nearest.at) - nearest.at) <
              10 * slack_of(piece, rod)))
            continue;
        edge = Primitive::segment(from, to);
        if (fabs(dot(edge.axis(2), rod.axis(2))) > PARALLEL) return true;
    }
    return false;
}

// Adds the manifold of two pieces that are not round, given their nearest point.
OUTLINED void spread_around(Work& work, const Primitive& a, const Primitive& b,
                            const Point& nearest, double margin) {
    Points& points = work.points;
    u32 start = points.size;
    clip(work, a, b, nearest.normal, margin);
#pragma unroll 1
    for (u32 flip = 0; flip < 2; flip++) {
        auto seen = [&](const Point& point) { return flip ? point.flipped() : point; };
        const Primitive& rod = flip ? a : b;
        Point own = seen(nearest);
        Primitive edge;
        if (!edge_along(work, flip ? b : a, rod, own, edge)) continue;
        u32 ends = points.size;
        side_by_side(work, edge, rod, own.normal, margin);
        // Where the rod crosses the edge changes with every tremor, if it is all but parallel.
        bool along = points.size - ends == 2 && fabs(dot(edge.axis(2), rod.axis(2))) > 1 - 1e-4;
#pragma unroll 1
        for (u32 at = ends; along && at-- > start;) {
            if (distance_from(work.hulls(), edge, seen(points[at]).at) < 10 * slack_of(a, b))
                points.remove(at), ends--;
        }
#pragma unroll 1
        for (u32 at = ends; at < points.size; at++)
            points[at] = {
                seen({points[at].normal, points[at].at, fmax(points[at].gap, nearest.gap)}), 0};
    }
#pragma unroll 1
    for (u32 at = start; at < points.size; at++) {
        if (points[at].gap <= nearest.gap + slack_of(a, b) &&
            dot(points[at].normal, nearest.normal) > 1 - 1e-5)
            return;
    }
    work.add(nearest);
}
