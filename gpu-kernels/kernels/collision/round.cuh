// The one point at which a ball or an ellipsoid meets any convex piece: solver-core's
// shape/collision/pair.rs and ellipsoid.rs, where the methods are explained.
#pragma once
#include "convex.cuh"
#include "manifolds.cuh"
#include "gjk.cuh"

// Of an ellipsoid, along a unit vector.
DEVICE Vec3 tip_of(const Convex& body, Vec3 toward) {
    Vec3 stretched = each_times(body.size, body.axes.local(toward));
    return body.position + body.axes * (each_times(body.size, stretched) / norm(stretched));
}

// An ellipsoid with this matrix Q reaches sqrt(n · Q n) along the unit vector n.
struct Quadric {
    // xx, yy, zz and yz, zx, xy.
    Vec3 diagonal, off;

    DEVICE static Quadric of(const Convex& body) {
        auto outer = [](Vec3 a) {
            return Quadric{each_times(a, a), {a.y * a.z, a.z * a.x, a.x * a.y}};
        };
        Quadric x = outer(body.axes.x * body.size.x), y = outer(body.axes.y * body.size.y),
                z = outer(body.axes.z * body.size.z);
        return {x.diagonal + y.diagonal + z.diagonal, x.off + y.off + z.off};
    }

    DEVICE Matrix columns() const {
        return {{diagonal.x, off.z, off.y}, {off.z, diagonal.y, off.x}, {off.y, off.x, diagonal.z}};
    }
    DEVICE Vec3 operator*(Vec3 vector) const { return columns() * vector; }
    DEVICE double height(Vec3 normal) const { return sqrt(dot(*this * normal, normal)); }
};

DEVICE Outcome between_ellipsoids(const Convex& a, const Convex& b, double margin, Point& found) {
    Quadric qa = Quadric::of(a), qb = Quadric::of(b);
    Vec3 apart = b.position - a.position, normal = sideways(apart).normal;
    auto gap_along = [&](Vec3 n) { return dot(apart, n) - qa.height(n) - qb.height(n); };
    double gap = gap_along(normal);
    // Perram and Wertheim's iteration leaves Newton's method on the right hill.
#pragma unroll 1
    for (u32 round = 0; round < ROUNDS; round++) {
        if (gap >= margin) return FAR;
        double ia = 1 / qa.height(normal), ib = 1 / qb.height(normal);
        Matrix m = Quadric{qa.diagonal * ia + qb.diagonal * ib + all_of(fmax(gap, 0.0)),
                           qa.off * ia + qb.off * ib}
                       .columns();
        Vec3 next =
            sideways(Matrix{cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)} * apart).normal;
        bool settled = dot(next, normal) > 0.97;
        normal = next, gap = gap_along(next);
        if (settled || gap > 0) break;
    }
#pragma unroll 1
    for (u32 round = 0; round < ROUNDS; round++) {
        if (gap >= margin) return FAR;
        Matrix frame = around(normal);
        Vec3 u = frame.x, v = frame.y;
        double uu = 0, uv = 0, vv = 0, slope_u = dot(apart, u), slope_v = dot(apart, v);
        auto bend = [&](const Quadric& q) {
            double inverse = 1 / q.height(normal);
            Vec3 point = q * normal * inverse;
            double pu = dot(point, u), pv = dot(point, v);
            uu += (dot(q * u, u) - pu * pu) * inverse;
            uv += (dot(q * u, v) - pu * pv) * inverse;
            vv += (dot(q * v, v) - pv * pv) * inverse;
            slope_u -= pu, slope_v -= pv;
        };
        bend(qa), bend(qb);
        double lift = fmax(gap, -0.9 * (uu * vv - uv * uv) / (uu + vv));
        uu += lift, vv += lift;
        Vec3 step = (u * (vv * slope_u - uv * slope_v) + v * (uu * slope_v - uv * slope_u)) /
                    (uu * vv - uv * uv);
        bool last = squared(step) < 1e-9;
#pragma unroll 1
        for (u32 halving = 0; halving < ROUNDS; halving++, step = step * 0.5) {
            Vec3 next = direction(normal + step).normal;
            if (double there = gap_along(next); last || there >= gap) {
                normal = next, gap = there;
                break;
            }
        }
        if (last) break;
    }
    found = {normal, a.position + qa * normal / qa.height(normal), gap};
    return FOUND;
}

// Against the endless cylinder about a rod's axis, along which the ellipsoid is an ellipse.
DEVICE Point on_side(const Convex& body, const Convex& rod) {
    Vec3 x = each_times(body.axes.local(rod.axes.x), body.size);
    Vec3 y = each_times(body.axes.local(rod.axes.y), body.size);
    double odd = 0.5 * (squared(x) - squared(y)), xy = dot(x, y),
           spread = sqrt(odd * odd + xy * xy);
    double major = sqrt(0.5 * (squared(x) + squared(y)) + spread);
    Vec3 along = sideways(odd > 0 ? Vec3{odd + spread, xy, 0} : Vec3{xy, spread - odd, 0}).normal;
    Vec3 u = rod.axes * along, v = cross(rod.axes.z, u), apart = rod.position - body.position;
    Ray ray = away_from_ellipsoid({major, norm(cross(x, y)) / major, major},
                                  {dot(apart, u), dot(apart, v), 0});
    Vec3 normal = u * ray.normal.x + v * ray.normal.y;
    return {normal, tip_of(body, normal), ray.distance - rod.size.x};
}

// Against an edge, a corner or a rim: the point of `other` that is nearest to the centre in a
// metric in which the ellipsoid is nearly a ball.
DEVICE Outcome on_edge(const Hulls& hulls, const Convex& body, const Convex& other, double margin,
                       Point& found) {
    double least = smallest(body.size), lift = 0;
    Vec3 toward = other.position - body.position;
#pragma unroll 1
    for (u32 round = 1;; round++) {
        Vec3 squares = each_times(body.size, body.size) + all_of(lift);
        Vec3 shrink = inverses({sqrt(squares.x), sqrt(squares.y), sqrt(squares.z)});
        auto corner = [&](Vec3 way) {
            Vec3 at = other.support(hulls, body.axes * each_times(way, shrink));
            return each_times(body.axes.local(at - body.position), shrink);
        };
        Vec3 nearest = each_times(body.axes.local(toward), inverses(shrink));
        Outcome outcome = nearest_to_origin(corner, nearest, 1 + fmax(margin, 0.0) / least);
        if (outcome != FOUND) return outcome == FAR && round == 1 ? FAR : DEEP;
        Vec3 normal = direction(body.axes * each_times(nearest, shrink)).normal;
        Vec3 at = tip_of(body, normal);
        double height = dot(normal, at - body.position);
        double gap = dot(normal, body.axes * each_times(nearest, inverses(shrink))) - height;
        double next = gap * height;
        if (gap >= margin) return FAR;
        if (next < -0.3 * least * least) return DEEP;
        if (fabs(next - lift) < 1e-6 * least * least + 1e-3 * fabs(next) || round == 6) {
            found = {normal, at, gap};
            return FOUND;
        }
        lift = next, toward = normal;
    }
}

// The lowest point of an ellipsoid over the flat face of `other` that it is farthest out of.
// Returns whether that settles the matter.
DEVICE bool on_face(const Hulls& hulls, const Convex& body, const Convex& other, double margin,
                    Point& found) {
    Span faces =
        other.form == HULL ? hulls.list[other.hull].faces : Span{other.form == BOX ? 0u : 2u, 3};
    if (other.form == CAPSULE || is_zero(other.axes.z)) return false;
    found.gap = -infinity();
#pragma unroll 1
    for (u32 face = faces.first; face < faces.end; face++) {
        Vec3 outward = face == 0 ? other.axes.x : face == 1 ? other.axes.y : other.axes.z;
        double level = face == 0 ? other.size.x : face == 1 ? other.size.y : other.size.z;
        if (other.form == HULL) {
            outward = other.axes * hulls.faces[face].normal;
            level = hulls.faces[face].offset * other.size.x;
        } else if (other.form != HALF_SPACE) {
            outward = outward * copysign(1.0, dot(outward, body.position - other.position));
            if (other.form == SHEET) level = 0;
        }
        Vec3 lowest = tip_of(body, -outward);
        double gap = dot(outward, lowest - other.position) - level;
        if (gap > found.gap) found = {-outward, lowest, gap};
    }
    if (found.gap >= margin || other.form == HALF_SPACE) return true;
    // No way out is shorter than that of a single point.
    if (other.form == SHEET) {
        return found.gap > -0.1 * smallest(body.size) &&
               other.inset(found.at) >= fmax(-found.gap, 0.0);
    }
    return other.away(hulls, found.at).distance <= found.gap + 1e-10 * greatest(body.size);
}

DEVICE Point from_ball(Vec3 center, double radius, Ray away) {
    return {-away.normal, center - away.normal * radius, away.distance - radius};
}

// The gap of what is FOUND may be over the margin. An overlap that is DEEP is not found. Without
// `edges`, what is left to `on_edge` is UNSETTLED.
DEVICE Outcome nearest(const Hulls& hulls, const Convex& body, const Convex& other, double margin,
                       Point& found, bool edges = true) {
    if (body.form == BALL) {
        found = from_ball(body.position, body.size.x, other.away(hulls, body.position));
        return FOUND;
    }
    if (other.form == ELLIPSOID) return between_ellipsoids(body, other, margin, found);
    Vec3 center = other.position;
    if (other.form != BALL) {
        if (on_face(hulls, body, other, margin, found)) return FOUND;
        bool rounded = other.form == CAPSULE;
        if (rounded || other.form == CYLINDER) {
            found = on_side(body, other);
            double height = dot(other.axes.z, found.at - other.position);
            double depth = fmin(found.gap + (rounded ? other.size.x : 0), 0.0);
            if (found.gap >= margin || fabs(height) <= other.size.z + depth) return FOUND;
            center = center + other.axes.z * copysign(other.size.z, height);
        }
        if (!rounded) return edges ? on_edge(hulls, body, other, margin, found) : UNSETTLED;
    }
    Ray away = away_from_ellipsoid(body.size, body.axes.local(center - body.position));
    found = from_ball(center, other.size.x, {body.axes * away.normal, away.distance}).flipped();
    return dot(found.normal, center - other.position) <= 0 ? FOUND : DEEP;
}
