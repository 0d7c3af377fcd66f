// Two convex pieces: the way to their nearest point, and from there to their manifold.
#pragma once
#include "boxes.cuh"
#include "gjk.cuh"
#include "ratio.cuh"

// Finds the lowest point of `a` over a flat face of `b`. Returns whether that settles the matter.
OUTLINED bool over_face(const Hulls& hulls, const Primitive& a, const Primitive& b, double margin,
                        Point& found) {
    Overhang over;
    if ((b.form() == HULL && a.is_polyhedron()) || !best_face(hulls, b, a, over)) return false;
    found = {-over.outward, over.at, over.gap};
    if (over.gap >= margin) return true;
    // No way out is shorter than that of a single point.
    if (b.form() == SHEET)
        return over.gap > -0.05 * a.thickness && b.convex.inset(over.at) >= fmax(-over.gap, 0.0);
    return distance_from(hulls, b, over.at) <= over.gap + 1e-10 * a.radius;
}

// The same of where the round sides of two rods cross.
OUTLINED bool between_sides(const Primitive& a, const Primitive& b, double margin, Point& found) {
    if (!a.is_rod() || !b.is_rod()) return false;
    Vec3 za = a.axis(2), zb = b.axis(2), apart = b.center - a.center, across = cross(za, zb);
    Vec3 normal = unit_or(across, 1e-6, {}) * sign_of(dot(across, apart));
    if (is_zero(normal)) return false;
    double ra = a.convex.size.x, rb = b.convex.size.x, gap = dot(normal, apart) - ra - rb;
    double s = dot(cross(apart, zb), across) / squared(across);
    double t = dot(cross(apart, za), across) / squared(across);
    bool within =
        fabs(s) <= a.convex.size.z + fmin(gap, 0.0) && fabs(t) <= b.convex.size.z + fmin(gap, 0.0);
    found = {normal, a.center + za * s + normal * ra, gap};
    return gap >= margin || (within && gap > -0.5 * fmin(ra, rb));
}

// These two are one function in collision/. Apart, they leave registers for their callers.
OUTLINED Outcome from_round(const Hulls& hulls, const Convex& body, const Convex& other,
                            double margin, Point& found) {
    return nearest(hulls, body, other, margin, found, false);
}

OUTLINED Outcome round_on_edge(const Hulls& hulls, const Convex& body, const Convex& other,
                               double margin, Point& found) {
    return on_edge(hulls, body, other, margin, found);
}

// Finds the nearest or deepest point. It may return false if its gap is over `margin`.
OUTLINED bool nearest_point(Work& work, const Primitive& a, const Primitive& b, double margin,
                            Point& found) {
    const Hulls& hulls = work.hulls();
    if (b.form() == HALF_SPACE) {
        found.at = support_of(hulls, a, -b.axis(2)), found.normal = -b.axis(2);
        found.gap = dot(found.normal, b.center - found.at);
        return true;
    }
    bool flip = b.form() == BALL ? a.form() != BALL : b.is_round() && !a.is_round();
    const Primitive &first = flip ? b : a, &second = flip ? a : b;
    Outcome outcome = DEEP;
    if (first.is_round()) {
        outcome = from_round(hulls, first.convex, second.convex, margin, found);
        if (outcome == UNSETTLED)
            outcome = round_on_edge(hulls, first.convex, second.convex, margin, found);
    } else if (over_face(hulls, a, b, margin, found) ||
               (flip = over_face(hulls, b, a, margin, found)) ||
               between_sides(a, b, margin, found)) {
        outcome = FOUND;
    }
    if (outcome == FAR || (outcome == DEEP && !between_any(work, first, second, margin, found)))
        return false;
    if (flip) found = found.flipped();
    return true;
}

// Adds the points at which they are nearer than `margin`. Only `b` may be a piece of wall.
OUTLINED void meet_pair(Work& work, const Primitive& a, const Primitive& b, double margin) {
    double range = a.radius + b.radius + margin;
    if (squared(b.center - a.center) >= range * range) return;
    bool ratio = work.by_ratio && a.is_polyhedron() && b.is_polyhedron();
    if (!ratio && a.form() == BOX && b.form() == BOX && meet_boxes(work, a, b, margin)) return;
    Point point;
    if (!(ratio && by_ratio(work.hulls(), a, b, point)) &&
        !nearest_point(work, a, b, margin, point))
        return;
    if (!(point.gap < margin)) return;
    if (a.is_round() || b.is_round())
        work.add(point);
    else
        spread_around(work, a, b, point, margin);
}
