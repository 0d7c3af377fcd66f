// Hart's ratio metric for convex polyhedra, by the simplex method.
#pragma once
#include "primitive.cuh"

// The active event. Returns false if the centres coincide.
OUTLINED bool by_ratio(const Hulls& hulls, const Primitive& a, const Primitive& b, Point& found) {
    double small = 1e-3 * fmin(a.thickness, b.thickness);
    Vec3 apart = b.center - a.center, toward = unit_or(apart, 1e-6 * small, {});
    if (is_zero(toward)) return false;
    // The first columns are within both bodies, so all of them leave. Each has the first body's
    // part.
    Vec3 u = around(toward).x, v = around(toward).y;
    Vec3 columns[3] = {(toward + u) * small, (toward + (v - u * 0.6)) * small,
                       (toward + (v * -0.9 - u * 0.5)) * small};
    Vec3 parts[3] = {};
    auto row = [&](u32 index) {
        return cross(columns[(index + 1) % 3], columns[(index + 2) % 3]) /
               dot(cross(columns[0], columns[1]), columns[2]);
    };
    auto weight = [&](u32 index) { return fmax(dot(row(index), b.center - a.center), 0.0); };
#pragma unroll 1
    for (u32 pivot = 0; pivot < 200; pivot++) {
        Vec3 dual = row(0) + row(1) + row(2);
        Vec3 on_first = core_of(hulls, a, dual) - a.center;
        Vec3 column = on_first - (core_of(hulls, b, -dual) - b.center);
        if (dot(dual, column) <= 1 + 1e-10) {
            Vec3 normal = dual / norm(dual), event = {};
#pragma unroll 1
            for (u32 index = 0; index < 3; index++) event = event + parts[index] * weight(index);
            double ratio = dot(dual, apart), gap = dot(normal, apart - column);
            // Shrinking it back moves it least on the smaller body.
            Vec3 at = a.radius <= b.radius ? a.center + event / ratio
                                           : b.center + (event - apart) / ratio - normal * gap;
            found = {normal, at, gap};
            return true;
        }
        u32 leaving = NONE;
        double least = 0;
#pragma unroll 1
        for (u32 index = 0; index < 3; index++) {
            double rate = dot(row(index), column), room = weight(index) / rate;
            if (rate > 1e-9 && (leaving == NONE || room < least)) leaving = index, least = room;
        }
        if (leaving == NONE) break;
        columns[leaving] = column, parts[leaving] = on_first;
    }
    return false;
}
