// Two boxes, by their fifteen separating axes.
#pragma once
#include "manifold.cuh"

constexpr double PREFER_FACES = 1e-5;

// Finds the axis that leaves the most room between them. Returns whether that is under `margin`.
OUTLINED bool find_axis(const Primitive& a, const Primitive& b, double margin, Ray& axis) {
    // Row `i` of `turn` is an axis of the first in the second's axes.
    auto turn = [&](u32 i) { return b.convex.axes.local(a.axis(i)); };
    Vec3 ha = a.convex.size, hb = b.convex.size, apart = a.convex.axes.local(b.center - a.center);
    Matrix rows = {turn(0), turn(1), turn(2)},
           spread = {sizes(rows.x), sizes(rows.y), sizes(rows.z)};
    Vec3 of_a = sizes(apart) - ha - spread.local(hb), of_b = sizes(rows * apart) - hb - spread * ha;
    double gap = fmax(greatest(of_a), greatest(of_b));
    if (gap >= margin) return false;
    u32 face = 0, edges = NONE;
    while (face < 5 && entry(face < 3 ? of_a : of_b, face % 3) != gap) face++;

    double needed = gap + PREFER_FACES * fmin(a.thickness, b.thickness),
           most = needed * fabs(needed);
#pragma unroll 1
    for (u32 index = 0; index < 9; index++) {
        u32 i = index / 3, p = (i + 1) % 3, q = (i + 2) % 3;
        u32 j = index % 3, r = (j + 1) % 3, s = (j + 2) % 3;
        double pj = dot(a.axis(p), b.axis(j)), qj = dot(a.axis(q), b.axis(j));
        double room = fabs(entry(apart, q) * pj - entry(apart, p) * qj) -
                      (entry(ha, p) * fabs(qj) + entry(ha, q) * fabs(pj)) -
                      (entry(hb, r) * fabs(dot(a.axis(i), b.axis(s))) +
                       entry(hb, s) * fabs(dot(a.axis(i), b.axis(r))));
        // Signed squares need no root. Parallel edges have no axis.
        double square = pj * pj + qj * qj;
        if (square > 1e-8 && room * fabs(room) / square > most)
            most = room * fabs(room) / square, edges = index;
    }
    Vec3 normal = face < 3 ? a.axis(face) : b.axis(face - 3);
    if (edges != NONE) {
        gap = copysign(sqrt(fabs(most)), most);
        normal = sideways(cross(a.axis(edges / 3), b.axis(edges % 3))).normal;
    }
    axis = {normal * sign_of(dot(normal, b.center - a.center)), gap};
    return gap < margin;
}

// The steeper face of two boxes as the flatter one sees it: two coordinates of the foot along the
// normal, and the gap.
struct SeenFace {
    Vec3 center, u, v;
    double width, height;
};

// Lists the corners of what of it is over the flatter face and nearer than `margin`.
OUTLINED void cut_face(const SeenFace& face, double margin, Polygon& all) {
    all.count = 0;
    auto offer = [&](Vec3 corner, bool wanted) {
        if (wanted && corner.z < margin) all.push(corner);
    };
    // Edges that lie along each other must not cross by rounding.
    double give = 1e-9 * fmin(face.width, face.height);
#pragma unroll 1
    for (u32 edge = 0; edge < 4; edge++) {
        Vec3 from = face.center + (edge % 2 ? face.u : face.v) * (edge < 2 ? 1 : -1);
        Vec3 along = edge % 2 ? face.v : face.u;
        double sense = edge == 0 || edge == 3 ? 1 : -1;
        auto per = [](double rate) { return 1 / copysign(fmax(fabs(rate), 1e-100), rate); };
        double x = -from.x * per(along.x) * sense, dx = (face.width + give) * fabs(per(along.x));
        double y = -from.y * per(along.y) * sense, dy = (face.height + give) * fabs(per(along.y));
        double enter = fmax(fmax(x - dx, y - dy), -1.0), leave = fmin(fmin(x + dx, y + dy), 1.0);
        offer(from + along * sense * enter, enter <= leave);
        offer(from + along * sense * leave, enter <= leave && leave < 1);
    }
    const Vec3 &center = face.center, &u = face.u, &v = face.v;
    double inverse = 1 / (u.x * v.y - u.y * v.x);
#pragma unroll 1
    for (u32 corner = 0; corner < 4; corner++) {
        double x = corner == 0 || corner == 3 ? face.width : -face.width;
        double y = corner < 2 ? face.height : -face.height, dx = x - center.x, dy = y - center.y;
        double s = (dx * v.y - dy * v.x) * inverse, t = (u.x * dy - u.y * dx) * inverse;
        offer({x, y, center.z + s * u.z + t * v.z}, fabs(s) < 1 && fabs(t) < 1);
    }
    if (all.count <= 3) return;
    // Into their order around the outline, by a measure that grows with the angle.
    Vec3 mean = {};
#pragma unroll 1
    for (u32 at = 0; at < all.count; at++) mean = mean + all.corners[at];
    mean = mean / all.count;
    List<Vec3> corners = {{all.corners, all.count, all.count}, all.count, false};
    corners.sort({0, all.count}, [&](Vec3 corner) {
        double x = corner.x - mean.x, y = corner.y - mean.y;
        return copysign(1 - x / (fabs(x) + fabs(y) + 1e-300), y);
    });
}

// As `clip` does for any faces, but in the flatter face's own coordinates.
OUTLINED void clip_boxes(Work& work, const Primitive& a, const Primitive& b, const Vec3& normal,
                         double margin) {
    auto face_of = [](Vec3 along) -> u32 {
        Vec3 size = sizes(along);
        return size.x > size.y && size.x > size.z ? 0 : size.y > size.z ? 1 : 2;
    };
    Vec3 of_a = a.convex.axes.local(normal), of_b = -b.convex.axes.local(normal);
    bool second = fabs(entry(of_a, face_of(of_a))) <= fabs(entry(of_b, face_of(of_b)));
    const Primitive &frame = second ? b : a, &steep = second ? a : b;
    Vec3 toward = second ? of_b : of_a, along = second ? of_a : of_b;
    u32 i = face_of(toward), j = (i + 1) % 3, k = (i + 2) % 3, l = face_of(along);
    double rise = 1 / entry(toward, i);
    Vec3 middle = frame.center + frame.axis(i) * copysign(entry(frame.convex.size, i), rise);
    auto arm = [&](u32 axis) { return steep.axis(axis % 3) * entry(steep.convex.size, axis % 3); };
    auto seen = [&](Vec3 vector) {
        double gap = dot(frame.axis(i), vector) * rise;
        return Vec3{dot(frame.axis(j), vector) - gap * entry(toward, j),
                    dot(frame.axis(k), vector) - gap * entry(toward, k), gap};
    };
    SeenFace face = {seen(steep.center + arm(l) * sign_of(entry(along, l)) - middle),
                     seen(arm(l + 1)), seen(arm(l + 2)), entry(frame.convex.size, j),
                     entry(frame.convex.size, k)};
    Polygon& all = work.scratch.polygons[0];
    cut_face(face, margin, all);
#pragma unroll 1
    for (u32 index = 0; index < all.count; index++) {
        Vec3 corner = all.corners[index];
        Vec3 at = middle + frame.axis(j) * corner.x + frame.axis(k) * corner.y;
        work.add({normal, second ? at - normal * corner.z : at, corner.z});
    }
}

// Adds their manifold, and returns true, unless they are across a gap with no faces that look at
// each other.
OUTLINED bool meet_boxes(Work& work, const Primitive& a, const Primitive& b, double margin) {
    Ray axis;
    if (!find_axis(a, b, margin, axis)) return true;
    u32 start = work.points.size;
    clip_boxes(work, a, b, axis.normal, margin);
    u32 lowest = within_reach(work.points, start, margin / fmin(a.radius, b.radius));
    double gap = axis.distance, slack = slack_of(a, b);
    if (lowest == NONE || !(work.points[lowest].gap <= gap + slack + 0.5 * fmax(gap, 0.0))) {
        work.points.size = start;
        return false;
    }
    // A corner that is just past the other's edge may come over it within the step.
    if (work.points[lowest].gap > gap + slack) work.points[lowest].gap = gap;
    thin(work.points, start, fmin(a.thickness, b.thickness));
    return true;
}
