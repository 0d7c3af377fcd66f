// The point that a manifold lacks by the end of a step.
#pragma once
#include "pair.cuh"

// An overlap of this share of the thickness is worth a point.
constexpr double NOTABLE = 2e-3;

// Those of a solid and of the piece that it meets.
struct Travels {
    const Travel &own, &other;
};

DEVICE Quaternion turn_by(Vec3 vector) {
    auto [axis, angle] = direction(vector);
    return {cospi(angle / (2 * PI)), axis * sinpi(angle / (2 * PI))};
}

// Finds where the first piece will be as the second sees it, and how it will have turned, if it
// slides or turns enough. The points that it has will hold the two apart.
OUTLINED bool foresee(const Work& work, const Primitive& a, const Primitive& b,
                      const Travels& travels, Span held, Primitive& moved, Quaternion& turn) {
    const Travel &own = travels.own, &other = travels.other;
    auto slip = [&](const Point& point) { return other.at(point.flipped().at) - own.at(point.at); };
    double left = HUGE_NUMBER, notable = NOTABLE * fmin(a.thickness, b.thickness);
#pragma unroll 1
    for (u32 at = held.first; at < held.end; at++)
        left = fmin(left, work.points[at].gap + dot(work.points[at].normal, slip(work.points[at])));
    const Point& lowest = work.points[lowest_of(work.points, held)];
    double turning =
        norm(other.turn - own.turn) * fmax(a.radius, b.thickness < infinity() ? b.radius : 0);
    if (norm(cross(slip(lowest), lowest.normal)) + turning < fmax(left, 0.0) + 2 * notable)
        return false;

    Quaternion first = turn_by(own.turn), back = turn_by(other.turn).inverse();
    Vec3 end = own.center + own.shift + first.apply(a.center - own.center);
    end = end - lowest.normal * (notable - fmin(left, 0.0)) - other.center - other.shift;
    moved = a, turn = back * first;
    moved.center = moved.convex.position = other.center + back.apply(end);
    moved.convex.axes = turn.apply(a.convex.axes);
    return true;
}

// Of a solid's piece on another piece. `held` are the points that hold the first, and not empty.
OUTLINED bool find_missed(Work& work, const Primitive& a, const Primitive& b,
                          const Travels& travels, Span held, AimedPoint& missed) {
    // One point tells all of a round piece, and no other side of a box is near the one that it
    // shows.
    if (a.is_round() || b.is_round() ||
        (a.form() == BOX && (b.form() == BOX || b.form() == HALF_SPACE)))
        return false;
    Primitive moved;
    Quaternion turn;
    Point there;
    if (!foresee(work, a, b, travels, held, moved, turn) ||
        !nearest_point(work, moved, b, 0, there) || !(there.gap < 0))
        return false;
    Vec3 at = a.center + turn.undo(there.at - moved.center), far = there.flipped().at;
    // A corner that is among the points already has only turned, which they follow.
#pragma unroll 1
    for (u32 index = held.first; index < held.end; index++) {
        const Point& known = work.points[index];
        if (fmin(norm(known.at - at), norm(known.flipped().at - far)) <
            NOTABLE * fmin(a.thickness, b.thickness))
            return false;
    }
    double least = work.points[lowest_of(work.points, held)].gap;
    double gap = fmax(dot(there.normal, far - at), nextafter(fmin(least, 0.0), 1.0));
    missed = {{there.normal, at, gap}, far, least, 0, false};
    return true;
}
