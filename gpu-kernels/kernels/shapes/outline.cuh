// Which of the points of a flat contact to keep. Each function is of the points from `start` on.
#pragma once
#include "work.cuh"

constexpr u32 MOST_POINTS = 8;
constexpr double SAME = 1e-3;

// Drops those that cannot close while the lowest holds, unless the bodies turn against each other
// by more than `turn` radians. Returns the index of the lowest, or NONE.
OUTLINED u32 within_reach(Points& points, u32 start, double turn) {
    u32 index = lowest_of(points, {start, points.size}), kept = start, place = index;
    if (index == NONE) return NONE;
    Vec3 at = points[index].at;
    double least = points[index].gap;
#pragma unroll 1
    for (u32 from = start; from < points.size; from++) {
        Tagged point = points[from];
        double rise = point.gap - least;
        if (from == index) place = kept;
        points[kept] = point;
        kept += point.gap <= 0 || rise * rise <= turn * turn * squared(point.at - at);
    }
    points.size = kept;
    return place;
}

// Drops those of a convex polygon, in order, that add little to it.
OUTLINED void thin(Points& points, u32 start, double thickness) {
    auto area = [](const Point& a, const Point& b, const Point& c) {
        return fabs(dot(cross(b.at - a.at, c.at - a.at), a.normal));
    };
#pragma unroll 1
    while (points.size > start + 1) {
        double whole = 0, least = HUGE_NUMBER;
        u32 worst = NONE, last = points.size - 1;
#pragma unroll 1
        for (u32 at = start + 1; at < last; at++)
            whole += area(points[start], points[at], points[at + 1]);
#pragma unroll 1
        for (u32 at = start; at <= last; at++) {
            const Point &before = points[at == start ? last : at - 1], &point = points[at],
                        &after = points[at == last ? start : at + 1];
            double worth = area(before, point, after), base = squared(after.at - before.at);
            double away = squared(nearest_on_segment(before.at, after.at, point.at) - point.at);
            auto within = [&](double share) {
                double most = (share * thickness) * (share * thickness);
                return worth * worth <= most * base && away < most;
            };
            bool slight = within(0.01) && (worth < 0.03 * whole || within(SAME));
            bool bears_alone = point.gap + 1e-4 * thickness < fmin(before.gap, after.gap);
            if ((slight || points.size - start > MOST_POINTS) && worth < least && !bears_alone)
                least = worth, worst = at;
        }
        if (worst == NONE) return;
        points.remove(worst);
    }
}

// The same for points with one normal, in any order, some of which may be inside the outline.
OUTLINED void thin_loose(Points& points, u32 start, double thickness) {
    u32 end = points.size;
    if (start == end) return;
    // Andrew's monotone chain, along a direction that no box is likely to share.
    Vec3 normal = points[start].normal, origin = points[start].at;
    Vec3 along = around(normal).x + around(normal).y * 0.37;
    points.sort({start, end}, [&](const Point& point) { return dot(point.at - origin, along); });
#pragma unroll 1
    for (u32 back = 0; back < 2; back++) {
#pragma unroll 1
        for (u32 first = points.size, nth = 0; nth < end - start; nth++) {
            const Tagged& point = points[back ? end - 1 - nth : start + nth];
#pragma unroll 1
            for (; points.size > first + 1; points.size--) {
                Vec3 a = points[points.size - 2].at, b = points[points.size - 1].at;
                if (!(dot(cross(b - a, point.at - a), normal) <= 0)) break;
            }
            points.push(point);
        }
    }
#pragma unroll 1
    for (u32 at = end; at < points.size; at++) points[start + at - end] = points[at];
    points.size -= end - start;
    thin(points, start, thickness);
}
