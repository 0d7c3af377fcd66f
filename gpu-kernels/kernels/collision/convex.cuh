// One convex piece in the world, and the questions that it answers in closed form:
// solver-core's shape/collision/convex.rs.
#pragma once
#include "../search/shapes.cuh"

enum Form : u32 { BALL, CAPSULE, CYLINDER, BOX, ELLIPSOID, HULL, TRIANGLES, SHEET, HALF_SPACE };

// More than any but hopeless cases take.
constexpr u32 ROUNDS = 60;

struct Face {
    Vec3 normal;
    double offset;
};

struct Edge {
    u32 ends[2], faces[2];
};

HOST_STRUCT(Span);
HOST_STRUCT(Hull);

struct Hulls {
    HOST_FIELDS(Hulls);

    DEVICE double height(u32 face, Vec3 point) const {
        return dot(faces[face].normal, point) - faces[face].offset;
    }

    DEVICE Vec3 farthest(const Hull& hull, Vec3 toward) const {
        Vec3 best = vertices[hull.vertices.first];
#pragma unroll 1
        for (u32 at = hull.vertices.first + 1; at < hull.vertices.end; at++)
            if (dot(vertices[at], toward) > dot(best, toward)) best = vertices[at];
        return best;
    }

    DEVICE Ray away(const Hull& hull, Vec3 point) const {
        u32 top = hull.faces.first;
#pragma unroll 1
        for (u32 face = top + 1; face < hull.faces.end; face++)
            if (height(face, point) > height(top, point)) top = face;
        Ray over = {faces[top].normal, height(top, point)};
        Vec3 foot = point - over.normal * over.distance;
        bool beside = false;
#pragma unroll 1
        for (u32 face = hull.faces.first; over.distance > 0 && face < hull.faces.end; face++)
            beside |= face != top && height(face, foot) > 0;
        if (!beside) return over;
        Vec3 least = {infinity(), 0, 0};
#pragma unroll 1
        for (u32 at = hull.edges.first; at < hull.edges.end; at++) {
            const Edge& edge = edges[at];
            if (height(edge.faces[0], point) <= 0 && height(edge.faces[1], point) <= 0) continue;
            Vec3 to =
                point - nearest_on_segment(vertices[edge.ends[0]], vertices[edge.ends[1]], point);
            if (squared(to) < squared(least)) least = to;
        }
        return norm(least) > 1e-9 * hull.width ? direction(least) : over;
    }
};

// The outward normal at the nearest point of an ellipsoid, and the signed distance. The normal is
// along p / (a² + t), where |a p / (a² + t)| = 1, and Newton's method climbs to that t.
DEVICE Ray away_from_ellipsoid(Vec3 radii, Vec3 point) {
    double least = smallest(radii);
    point = with_signs(most(sizes(point), all_of(1e-12 * least)), point);
    Vec3 excess = each_times(radii, radii) - all_of(least * least), pull = each_times(radii, point);
    double shift = fmax(greatest(sizes(pull) - excess), norm(pull) - greatest(excess));
#pragma unroll 1
    for (u32 round = 0; round < ROUNDS; round++) {
        Vec3 inverse = inverses(excess + all_of(shift)), unit = each_times(pull, inverse);
        double sum = squared(unit);
        double step = (sqrt(sum) - 1) * sum / dot(each_times(unit, unit), inverse);
        shift += step;
        if (step <= 1e-7 * shift) break;
    }
    Vec3 normal = direction(each_times(point, inverses(excess + all_of(shift)))).normal;
    return {normal, dot(normal, point) - norm(each_times(radii, normal))};
}

// From the solid in which no coordinate is positive.
DEVICE Ray away_from_corner(Vec3 point) {
    double depth = greatest(point);
    if (depth > 0) return direction(most(point, {}));
    return {point.x == depth   ? Vec3{1, 0, 0}
            : point.y == depth ? Vec3{0, 1, 0}
                               : Vec3{0, 0, 1},
            depth};
}

// A vector of no length points along x, which is across a rod.
DEVICE Ray sideways(Vec3 vector) { return is_zero(vector) ? Ray{{1, 0, 0}, 0} : direction(vector); }

struct Convex {
    HOST_FIELDS(Convex);

    DEVICE static Convex half_space(Vec3 point, Vec3 normal) {
        return {HALF_SPACE, 0, point, {{}, {}, normal}, {}};
    }

    // A flat polygon keeps its corners in place of all but its z axis, which is zero if it has no
    // area. A triangle repeats its last corner.
    DEVICE static Convex sheet(Vec3 a, Vec3 b, Vec3 c, Vec3 d) {
        Ray up = direction(cross(b - a, c - a));
        bool flat = up.distance > 1e-10 * fmax(squared(b - a), squared(c - a));
        return {SHEET, 0, a, {b, c, flat ? up.normal : Vec3{}}, d};
    }

    // Calls `each` with the ends of a sheet's sides.
    template <class Each>
    DEVICE void each_side(Each each) const {
        each(position, axes.x), each(axes.x, axes.y), each(axes.y, size), each(size, position);
    }

    // How far within a sheet's sides a point is, seen along its normal; negative outside.
    DEVICE double inset(Vec3 point) const {
        double least = is_zero(axes.z) ? -1 : infinity();
        each_side([&](Vec3 from, Vec3 to) {
            Vec3 inward = cross(axes.z, to - from);
            if (!is_zero(inward)) least = fmin(least, dot(inward, point - from) / norm(inward));
        });
        return least;
    }

    // Its farthest point in a direction, which must be of unit length for a ball or a capsule.
    DEVICE Vec3 support(const Hulls& hulls, Vec3 toward) const {
        if (form == HALF_SPACE) return position;
        if (form == BALL) return position + toward * size.x;
        if (form == SHEET) {
            Vec3 best = position;
            each_side(
                [&](Vec3, Vec3 to) { best = dot(to, toward) > dot(best, toward) ? to : best; });
            return best;
        }
        Vec3 along = axes.local(toward), local = with_signs(size, along);
        if (form == CAPSULE) return position + axes.z * local.z + toward * size.x;
        if (form == CYLINDER) {
            Ray across = direction({along.x, along.y, 0});
            local = Vec3{across.normal.x * size.x, across.normal.y * size.x, local.z};
        } else if (form == ELLIPSOID) {
            local = each_times(size, direction(each_times(size, along)).normal);
        } else if (form == HULL) {
            local = hulls.farthest(hulls.list[hull], along) * size.x;
        }
        return position + axes * local;
    }

    // The outward normal at its surface's nearest point, and the distance, negative inside.
    DEVICE Ray away(const Hulls& hulls, Vec3 point) const {
        Vec3 offset = point - position, p = axes.local(offset);
        if (form == HALF_SPACE) return {axes.z, p.z};
        if (form == SHEET) {
            if (inset(point) >= 0) return {axes.z * copysign(1.0, p.z), fabs(p.z)};
            each_side([&](Vec3 from, Vec3 to) {
                Vec3 off = point - nearest_on_segment(from, to, point);
                if (squared(off) < squared(offset)) offset = off;
            });
            return sideways(offset);
        }
        Ray ray;
        if (form == BALL) {
            ray = sideways(offset);
            return {ray.normal, ray.distance - size.x};
        } else if (form == CAPSULE) {
            ray = sideways({p.x, p.y, p.z - fmin(fmax(p.z, -size.z), size.z)});
            ray.distance -= size.x;
        } else if (form == CYLINDER) {
            Ray out = sideways({p.x, p.y, 0});
            ray = away_from_corner({out.distance - size.x, -infinity(), fabs(p.z) - size.z});
            ray.normal = out.normal * ray.normal.x + Vec3{0, 0, copysign(ray.normal.z, p.z)};
        } else if (form == BOX) {
            ray = away_from_corner(sizes(p) - size);
            ray.normal = with_signs(ray.normal, p);
        } else if (form == ELLIPSOID) {
            ray = away_from_ellipsoid(size, p);
        } else {
            ray = hulls.away(hulls.list[hull], p / size.x);
            ray.distance *= size.x;
        }
        return {axes * ray.normal, ray.distance};
    }

    // How far along `normal` it begins.
    DEVICE double level(const Hulls& hulls, Vec3 normal) const {
        if (form == HALF_SPACE && squared(axes.z + normal) > 1e-24) return -infinity();
        return dot(normal, support(hulls, -normal));
    }
};
