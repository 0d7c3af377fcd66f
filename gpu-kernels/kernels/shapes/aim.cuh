// The points of a ground, with their planes aimed at where the solid would strike, or pass.
//
// To aim, the solid is moved on to a plane and meets the same pieces there as a ground of their
// own. The host recurses for that. Here the grounds are a stack, which one loop works through.
#pragma once
#include "../collision/seams.cuh"
#include "missed.cuh"
#include "seams.cuh"

constexpr u32 LOWER_POINTS = 4;

// Sets the course of the solid from `ground.lowest`. Returns whether it will come to that point's
// plane, and slide on the way there.
OUTLINED bool set_course(Ground& ground, const Primitive& piece, const Travels& travels) {
    const Primitive& solid = ground.solid;
    auto [normal, at, gap] = ground.lowest;
    if (gap <= 0 || piece.form() == HALF_SPACE) return false;
    ground.travel =
        (travels.own.of_piece(solid, at) - travels.other.of_piece(piece, at + normal * gap)) *
        LOOK_AHEAD;
    double approach = dot(normal, ground.travel);
    if (!(approach > gap)) return false;
    ground.moved = ground.travel * (gap / approach);
    // A round piece's thickness is also the measure of how its normal turns.
    double slight =
        FLUSH * (solid.is_round() == piece.is_round() ? fmin(solid.thickness, piece.thickness)
                 : solid.is_round()                   ? solid.thickness
                                                      : piece.thickness);
    return squared(ground.moved - normal * gap) > slight * slight;
}

// Makes the next ground, of the top hit and all that it hides. Returns false if the solid would
// strike one of them on the plane that it has.
DEVICE bool move_on(Work& work, const Ground& ground, Ground& next) {
    const Primitive& solid = ground.solid;
    next.solid = solid;
    next.solid.move(ground.moved);
    FOR_EACH_HIT(index, ground) {
        const Primitive& piece = work.hit(index).piece;
        if (work.hit(index).under != ground.top || solid.is_round() || piece.is_round()) continue;
        double near = FLUSH * fmin(solid.thickness, piece.thickness);
        if (distance_from(work.hulls(), piece, ground.lowest.at + ground.moved) < near ||
            distance_from(work.hulls(), next.solid, ground.lowest.flipped().at) < near)
            return false;
    }
    open_ground(work, next, ground.margin + norm(ground.moved), ground.slack);
    FOR_EACH_HIT(index, ground) {
        const GroundHit& hit = work.hit(index);
        if (hit.under == ground.top) add_piece(work, next, hit.tag, hit.piece);
    }
    return true;
}

// Takes the points from `start` on, which the next ground has found, back to where the solid is.
// Drops them and returns false if none has turned the plane.
OUTLINED bool bring_back(Work& work, const Ground& ground, u32 start) {
    bool turned = false;
#pragma unroll 1
    for (u32 index = start; index < work.found.size; index++) {
        AimedPoint& aimed = work.found[index];
        auto [normal, at, there] = aimed.point;
        double gap = fmax(there, 0.0) + dot(normal, ground.moved);
        if (gap < 0) {
            // The plane that it passes along: `Plane::passing` on the host.
            double approach = dot(ground.lowest.normal, ground.travel);
            Ray passing =
                direction(ground.lowest.normal * -dot(normal, ground.travel) + normal * approach);
            normal = passing.normal, gap = fmax(there, 0.0) * approach / passing.distance;
        }
        aimed.point = {normal, at - ground.moved, gap};
        aimed.true_gap = ground.lowest.gap, aimed.has_no_twin = false;
        turned |= norm(normal - ground.lowest.normal) >= UNTURNED;
    }
    if (!turned) work.found.size = start;
    return turned;
}

// Adds a point unless the ground has its twin. Returns whether it is new.
OUTLINED bool keep_point(Work& work, const Ground& ground, const Tagged& point) {
#pragma unroll 1
    for (u32 index = ground.first_found; index < work.found.size; index++) {
        const AimedPoint& it = work.found[index];
        if (it.has_no_twin && norm(it.point.at - point.at) < SAME * ground.solid.thickness &&
            dot(it.point.normal, point.normal) > 1 - 1e-6)
            return false;
    }
    work.found.push(AimedPoint::of(point.tag, point, true));
    return true;
}

// Adds what the `held` points of the top hit will lack. A corner that comes down in a seam is not
// stopped from the side.
DEVICE void add_missed(Work& work, const Ground& ground, Span held, const Travels& travels) {
    if (held.first == held.end) return;
    const Point& lowest = work.points[lowest_of(work.points, held)];
    FOR_EACH_HIT(index, ground) {
        const GroundHit& hit = work.hit(index);
        AimedPoint missed;
        if (hit.under != ground.top ||
            !(hit.lowest.gap < lowest.gap + 0.1 * ground.solid.thickness) ||
            !find_missed(work, ground.solid, hit.piece, travels, held, missed))
            continue;
        if (ground.hits.end - ground.hits.first > 1 &&
            dot(missed.point.normal, lowest.normal) < ALIGNED)
            continue;
        missed.obstacle = hit.tag;
        return work.found.push(missed);
    }
}

// Those of the top hit, which is not aimed.
DEVICE void add_unaimed(Work& work, const Ground& ground, const Travels& travels) {
    const GroundHit& top = work.hit(ground.top);
    bool alone = ground.hits.end - ground.hits.first == 1;
    if (!alone && ground.solid.is_round())
        return work.found.push(AimedPoint::of(top.tag, top.lowest));
#pragma unroll 1
    for (u32 at = ground.points.first; at < ground.points.end; at++) {
        if (alone)
            work.found.push(AimedPoint::of(top.tag, work.points[at]));
        else
            keep_point(work, ground, work.points[at]);
    }
    add_missed(work, ground, {ground.points.first, ground.lower.end}, travels);
    work.points.sort(ground.lower, [](const Point& point) { return point.gap; });
#pragma unroll 1
    for (u32 at = ground.lower.first, kept = 0; at < ground.lower.end && kept < LOWER_POINTS; at++)
        kept += keep_point(work, ground, work.points[at]);
}

// Gives the top hit its points, which the lower ones follow, and the one to aim from.
DEVICE void choose_points(Work& work, Ground& ground) {
    const GroundHit& top = work.hit(ground.top);
    ground.lowest = top.lowest;
    ground.points = top.points, ground.lower = {top.points.end, top.points.end};
    if (ground.hits.end - ground.hits.first == 1 || ground.solid.is_round()) return;
    if (!take_whole_face(work, ground)) take_face(work, ground);
    if (u32 lowest = lowest_of(work.points, ground.points); lowest != NONE)
        ground.lowest = work.points[lowest];
}

// Adds the points of the first ground to those that are found, and empties it.
OUTLINED void finish_ground(Work& work) {
    Ground* grounds = work.scratch.grounds;
    Travel onward = {}, still = {};
    bool is_new = true, is_back = false;
#pragma unroll 1
    for (u32 depth = 0;;) {
        Ground& ground = grounds[depth];
        if (is_new) arrange_ground(work, ground);
        is_new = false;
        while (ground.top < ground.hits.end && work.hit(ground.top).under != ground.top)
            ground.top++;
        if (ground.top == ground.hits.end) {
            work.candidates.size = ground.hits.first, work.points.size = ground.first_point;
            if (depth == 0) return;
            depth--, is_back = true;
            continue;
        }
        const GroundHit& top = work.hit(ground.top);
        if (depth > 0)
            onward.shift = (grounds[depth - 1].travel - grounds[depth - 1].moved) / LOOK_AHEAD;
        Travels travels = {depth > 0 ? onward : *work.solid_travel,
                           depth > 0            ? still
                           : work.ground_travel ? *work.ground_travel
                                                : work.obstacles[top.tag].moving.travel};
        if (!is_back) {
            choose_points(work, ground);
            if (depth < AIMS && top.role != ON_RAMP && set_course(ground, top.piece, travels) &&
                move_on(work, ground, grounds[depth + 1])) {
                depth++, is_new = true;
                continue;
            }
        }
        if (!is_back || !bring_back(work, ground, grounds[depth + 1].first_found))
            add_unaimed(work, ground, travels);
        is_back = false, ground.top++;
    }
}
