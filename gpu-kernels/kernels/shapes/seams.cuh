// One piece against several that may join up: which of them hide others, and which make one face.
#pragma once
#include "pair.cuh"

constexpr double EQUAL = 1e-4, ALIGNED = 0.9997, SHARPEST = 10;

#define FOR_EACH_HIT(index, ground) \
    _Pragma("unroll 1") for (u32 index = (ground).hits.first; index < (ground).hits.end; index++)

// Its solid must be in place. Its lists begin where those of the ground before end.
DEVICE void open_ground(const Work& work, Ground& ground, double margin, double slack) {
    ground.margin = margin, ground.slack = slack;
    ground.hits = {work.candidates.size, work.candidates.size};
    ground.first_point = work.points.size;
}

// Its points will come with `tag`.
OUTLINED void add_piece(Work& work, Ground& ground, u32 tag, const Primitive& piece) {
    u32 start = work.points.size;
    meet_pair(work, ground.solid, piece, ground.margin);
    if (work.points.size == start || !work.candidates.fits(1)) return;
    u32 index = work.candidates.size++;
    GroundHit& hit = work.hit(index);
    hit.piece = piece, hit.points = work.since(start);
    hit.lowest = work.points[lowest_of(work.points, hit.points)];
    hit.tag = tag, hit.role = ON_EDGE, hit.under = index;
    ground.hits.end = index + 1;
}

// How far along `normal` a piece begins.
OUTLINED double level_of(const Hulls& hulls, const GroundHit& hit, Vec3 normal) {
    if (hit.piece.form() == HALF_SPACE && squared(hit.piece.axis(2) + normal) > 1e-24)
        return -HUGE_NUMBER;
    return dot(normal, support_of(hulls, hit.piece, -normal));
}

// Whether all of another's piece is behind the plane of `cover`, give or take `slack`.
OUTLINED bool hides(const Hulls& hulls, const GroundHit& cover, const GroundHit& other,
                    double slack) {
    double level = level_of(hulls, cover, cover.lowest.normal) - slack;
    return level_of(hulls, other, cover.lowest.normal) >= level;
}

DEVICE void put_under(const Work& work, const Ground& ground, u32 hidden, u32 cover) {
    FOR_EACH_HIT(index, ground) {
        if (work.hit(index).under == hidden) work.hit(index).under = cover;
    }
}

// The edge of a step too low to count may be nearer to a round solid than the floor before it,
// which then goes first.
OUTLINED void prefer_floor(Work& work, const Ground& ground, u32 index) {
    const GroundHit& edge = work.hit(index);
#pragma unroll 1
    for (u32 floor = index + 1; floor < ground.hits.end; floor++) {
        const GroundHit& it = work.hit(floor);
        if (!(it.lowest.gap <= edge.lowest.gap + ground.slack)) return;
        if (hides(work.hulls(), it, edge, ground.slack) &&
            !hides(work.hulls(), edge, it, ground.slack)) {
            for (; floor > index; floor--) work.candidates.swap(floor);
            return;
        }
    }
}

// A round solid cannot strike an edge that lies in the floor under it: `Plane::crease` on the host.
OUTLINED void roll_over_crease(Work& work, const Ground& ground, u32 index) {
    GroundHit& hit = work.hit(index);
    Overhang face;
    if (hit.under != index || !best_face(work.hulls(), hit.piece, ground.solid, face)) return;
    Vec3 edge = hit.lowest.flipped().at, way = edge - face.at;
    double radius = ground.solid.radius;
#pragma unroll 1
    for (u32 top = ground.hits.first; top < index; top++) {
        auto [down, at, gap] = work.hit(top).lowest;
        if (work.hit(top).under != top || gap - dot(down, edge - at) > ground.slack) continue;
        double angle = norm(face.outward + down), sunk = fmin(gap, 0.0);
        if (angle < LEVEL && gap - face.gap + angle * ground.margin <= ground.slack)
            return put_under(work, ground, index, top);
        double off = norm(cross(way, face.outward)), aside = dot(way, cross(face.outward, down));
        bool ahead = 1e-6 * radius <= off && off < ground.margin + SHALLOW * radius &&
                     fabs(aside) <= BESIDE * radius * angle;
        if (ahead && angle < SHALLOW && face.gap >= sunk - ground.slack) {
            hit.lowest = {-face.outward, face.at, face.gap - sunk}, hit.role = ON_RAMP;
            return;
        }
    }
}

// Makes a piece's points anew along `normal`, with `otherwise` if there is that and it is lower.
// If there are none, it keeps those that it had and returns false.
OUTLINED bool turn_hit(Work& work, const Ground& ground, GroundHit& hit, Vec3 normal,
                       const Point* otherwise) {
    u32 start = work.points.size;
    clip(work, ground.solid, hit.piece, normal, ground.margin);
    u32 lowest = lowest_of(work.points, work.since(start));
    if (otherwise && otherwise->gap < ground.margin &&
        (lowest == NONE ||
         otherwise->gap + EQUAL * ground.solid.thickness < work.points[lowest].gap))
        work.add(*otherwise);
    if (work.points.size == start) return false;
    hit.points = work.since(start), hit.lowest = work.points[lowest_of(work.points, hit.points)];
    return true;
}

// Whether another piece begins where the foot of an overhang is.
OUTLINED bool is_flush(const Work& work, const Ground& ground, u32 index, const Overhang& over) {
    double level = -dot(over.outward, over.at - over.outward * over.gap);
    FOR_EACH_HIT(other, ground) {
        if (other != index &&
            fabs(level_of(work.hulls(), work.hit(other), -over.outward) - level) <= ground.slack)
            return true;
    }
    return false;
}

// A corner that has sunk in right at a seam is nearer to leaving each piece sideways than upwards,
// but not to leaving both.
OUTLINED void prefer_face(Work& work, const Ground& ground, u32 index) {
    GroundHit& hit = work.hit(index);
    double deepest = 0;
    FOR_EACH_HIT(other, ground) deepest = fmin(deepest, work.hit(other).lowest.gap);
    // The normal is that of a face that it has sunk into, or else of one that it is aligned with.
    Point chosen = {{}, {}, SHARPEST * deepest - ground.slack};
    bool sunk = false;
#pragma unroll 1
    for (u32 face = 0; face < face_count(work.hulls(), hit.piece); face++) {
        Overhang over;
        find_overhang(work.hulls(), hit.piece, face, ground.solid, over);
        if (!sunk && -dot(over.outward, hit.lowest.normal) > ALIGNED) chosen.normal = -over.outward;
        if (over.gap >= chosen.gap &&
            distance_from(work.hulls(), hit.piece, over.at - over.outward * over.gap) <
                1e-3 * EQUAL * ground.solid.thickness &&
            is_flush(work, ground, index, over))
            chosen = {-over.outward, over.at, over.gap}, sunk = true;
    }
    if (is_zero(chosen.normal)) return;
    if (is_zero(chosen.normal - hit.lowest.normal) ||
        turn_hit(work, ground, hit, chosen.normal, sunk ? &chosen : nullptr))
        hit.role = ON_FACE;
}

// Whether the solid is on `floor`, and a face of `hit` rises from that before it.
OUTLINED bool rises_from(const Hulls& hulls, const Ground& ground, const GroundHit& hit,
                         const Overhang& face, const GroundHit& floor) {
    const Vec3& down = floor.lowest.normal;
    Vec3 bearing = floor.lowest.flipped().at;
    double slack = ground.slack, depth = dot(down, bearing);
    bool rises = floor.role == ON_FACE && face.gap >= fmin(floor.lowest.gap, 0.0) - slack &&
                 dot(down, face.outward) < -0.1 &&
                 dot(down, hit.lowest.flipped().at - bearing) >= -slack &&
                 dot(face.outward, bearing) >= dot(face.outward, face.at) - face.gap - slack &&
                 level_of(hulls, hit, down) < depth - slack;
    // It may be about to pass the face by.
#pragma unroll 1
    for (u32 side = 0; rises && side < 2; side++) {
        Vec3 along = unit_or(cross(down, face.outward), 0, down) * (side ? -1 : 1);
        double reach = dot(along, support_of(hulls, ground.solid, along)) + slack;
        rises = level_of(hulls, hit, along) <= reach;
    }
    return rises;
}

// The solid would catch on the edge of such a face, and meets its plane instead.
OUTLINED void round_crease(Work& work, const Ground& ground, GroundHit& hit) {
    Overhang face;
    if (hit.role != ON_EDGE || !best_face(work.hulls(), hit.piece, ground.solid, face)) return;
    bool rises = false;
    FOR_EACH_HIT(floor, ground)
    rises = rises || rises_from(work.hulls(), ground, hit, face, work.hit(floor));
    double level = dot(face.outward, face.at) - face.gap;
    Point point = {-face.outward, hit.lowest.at, dot(face.outward, hit.lowest.at) - level};
    if (rises && turn_hit(work, ground, hit, point.normal, &point)) hit.role = ON_RAMP;
}

// Sets each piece's `under`. Of two that hide each other, the nearer stays. The plane at an edge
// may be one that the solid can never meet, so it comes last, and hides no face.
OUTLINED void hide_pieces(const Work& work, const Ground& ground) {
    FOR_EACH_HIT(index, ground) work.hit(index).under = index;
#pragma unroll 1
    for (u32 by_edges = 0; by_edges < 2; by_edges++) {
#pragma unroll 1
        for (u32 index = ground.hits.end; index-- > ground.hits.first;) {
            const GroundHit& hit = work.hit(index);
            FOR_EACH_HIT(other, ground) {
                if (hit.under != index || (by_edges && hit.role != ON_EDGE)) break;
                const GroundHit& cover = work.hit(other);
                if (cover.under == other &&
                    (by_edges ? other < index : other != index && cover.role != ON_EDGE) &&
                    hides(work.hulls(), cover, hit, ground.slack))
                    put_under(work, ground, index, other);
            }
        }
    }
}

// Once all its pieces have been added.
OUTLINED void arrange_ground(Work& work, Ground& ground) {
    ground.top = ground.hits.first, ground.first_found = work.found.size;
    if (ground.hits.end - ground.hits.first < 2) return;
    work.candidates.sort(ground.hits, [](const Candidate& it) { return it.hit.lowest.gap; });
    if (ground.solid.is_round()) {
        FOR_EACH_HIT(index, ground) prefer_floor(work, ground, index);
        hide_pieces(work, ground);
        FOR_EACH_HIT(index, ground) roll_over_crease(work, ground, index);
    } else {
        FOR_EACH_HIT(index, ground) prefer_face(work, ground, index);
        FOR_EACH_HIT(index, ground) round_crease(work, ground, work.hit(index));
        hide_pieces(work, ground);
    }
}

// Gives the top hit the points that an endless plane would, if the pieces in that plane are under
// all of them. Returns whether they are.
DEVICE bool take_whole_face(Work& work, Ground& ground) {
    const GroundHit& top = work.hit(ground.top);
    u32 members = 0, start = work.points.size;
    FOR_EACH_HIT(index, ground) members += work.hit(index).under == ground.top;
    if (top.role == ON_EDGE || (top.role == ON_FACE && members == 1)) return false;
    Primitive plane = Primitive::plane(top.lowest.flipped().at, -top.lowest.normal);
    meet_pair(work, ground.solid, plane, ground.margin);
    double within = top.role == ON_RAMP ? fmax(ground.margin, ground.slack) : ground.slack;
#pragma unroll 1
    for (u32 at = start; at < work.points.size; at++) {
        Tagged& point = work.points[at];
        point.tag = NONE;
        FOR_EACH_HIT(index, ground) {
            const GroundHit& hit = work.hit(index);
            if (point.tag == NONE && hit.under == ground.top &&
                distance_from(work.hulls(), hit.piece, point.flipped().at) <= within)
                point.tag = hit.tag;
        }
        if (point.tag == NONE) return work.points.size = start, false;
    }
    ground.points = work.since(start), ground.lower = work.since(work.points.size);
    return true;
}

// Adds the points of the hits under the top one that are on its plane, or those that are not.
OUTLINED void gather_under(Work& work, const Ground& ground, double level, bool flush) {
    FOR_EACH_HIT(index, ground) {
        const GroundHit& hit = work.hit(index);
        if (index == ground.top || hit.under != ground.top) continue;
#pragma unroll 1
        for (u32 at = hit.points.first; at < hit.points.end; at++) {
            const Point& point = work.points[at];
            if ((dot(work.hit(ground.top).lowest.normal, point.flipped().at) <=
                 level + ground.slack) == flush)
                work.points.push({point, hit.tag});
        }
    }
}

// Leaves of the points from `start` on those of their outline, and the lowest if it is lower.
OUTLINED void keep_outline(Points& points, u32 start, double thickness) {
    u32 end = points.size, kept = start;
#pragma unroll 1
    for (u32 at = start; at < end; at++) points.push(points[at]);
    thin_loose(points, end, thickness);
    u32 of_ring = lowest_of(points, {end, points.size}), lowest = lowest_of(points, {start, end});
    if (of_ring == NONE || points[lowest].gap + EQUAL * thickness < points[of_ring].gap)
        points.push(points[lowest]);
#pragma unroll 1
    for (u32 at = start; at < end; at++) {
        bool on_ring = false;
#pragma unroll 1
        for (u32 other = end; other < points.size; other++) {
            const Point &a = points[at], &b = points[other];
            on_ring |= is_zero(a.normal - b.normal) && is_zero(a.at - b.at) && a.gap == b.gap;
        }
        if (on_ring) points[kept++] = points[at];
    }
    points.size = kept;
}

// Gives it its own points with those of all that are flush with it, and the points of lower ones.
OUTLINED void take_face(Work& work, Ground& ground) {
    const GroundHit& top = work.hit(ground.top);
    FOR_EACH_HIT(index, ground) {
        GroundHit& hit = work.hit(index);
        if (index == ground.top || hit.under != ground.top || hit.piece.is_round() ||
            is_zero(hit.lowest.normal - top.lowest.normal))
            continue;
        hit.points = {0, 0};
        turn_hit(work, ground, hit, top.lowest.normal, nullptr);
    }
    double level = level_of(work.hulls(), top, top.lowest.normal);
    u32 start = work.points.size;
#pragma unroll 1
    for (u32 at = top.points.first; at < top.points.end; at++)
        work.points.push({work.points[at], top.tag});
    u32 own = work.points.size;
    gather_under(work, ground, level, true);
    if (work.points.size > own) keep_outline(work.points, start, ground.solid.thickness);
    ground.points = work.since(start);
    gather_under(work, ground, level, false);
    ground.lower = work.since(ground.points.end);
}
