// A round piece against several that may join up: solver-core's shape/collision/seams.rs.
#pragma once
#include "../search/wall_contacts.cuh"
#include "round.cuh"

// Normals that differ by less than this are one.
constexpr double UNTURNED = 1e-9;

DEVICE double round_thickness(const Convex& piece) {
    return piece.form == BALL || piece.form == ELLIPSOID ? 2 * smallest(piece.size) : infinity();
}

// The share of `travel` after which a piece comes to the plane of a point, if it does and slides on
// the way there. Otherwise 0.
DEVICE double crossing(const Point& point, Vec3 travel, double thickness) {
    double approach = dot(point.normal, travel), slight = FLUSH * thickness;
    if (!(point.gap > 0 && approach > point.gap)) return 0;
    double share = point.gap / approach;
    return squared(travel * share - point.normal * point.gap) > slight * slight ? share : 0;
}

// Fills a manifold's room.
struct Hits {
    const Array<Slot>& slots;
    // The hits of the current piece begin where the points so far end.
    u32 first, end;
    // Whether the manifold is left to shapes/.
    bool deferred;

    DEVICE void add(const Hulls& hulls, const Convex& solid, const Convex& piece, PieceId id,
                    double margin) {
        Point point;
        Outcome outcome = nearest(hulls, solid, piece, margin, point);
        deferred |= outcome == DEEP;
        if (outcome == FOUND && point.gap < margin) slots[end++].hit = {point, 0, id, false, false};
    }

    // Of a hollow band, unless it has that point already.
    DEVICE void add_loose(const Point& point, PieceId id, double thickness) {
        constexpr double TWINS = 0.05;
        for (u32 at = first; at < end; at++) {
            const Hit& hit = slots[at].hit;
            if (hit.loose && hit.id.owner == id.owner && hit.id.index == id.index &&
                norm(hit.point.at - point.at) < TWINS * thickness)
                return;
        }
        slots[end++].hit = {point, 0, id, false, true};
    }

    // Marks the hits whose pieces are wholly behind the plane of a nearer one.
    template <class PieceAt>
    DEVICE void hide(const Hulls& hulls, double slack, PieceAt piece_at) {
        if (end - first < 2) return;
#pragma unroll 1
        for (u32 next = first; next < end; next++) {
            Hit hit = slots[next].hit;
            if (!hit.loose) hit.level = piece_at(hit.id).level(hulls, hit.point.normal);
            u32 at = next;
            for (; at > first && slots[at - 1].hit.point.gap > hit.point.gap; at--)
                slots[at].hit = slots[at - 1].hit;
            slots[at].hit = hit;
        }
#pragma unroll 1
        for (u32 index = first + 1; index < end; index++) {
            Hit& hit = slots[index].hit;
            if (hit.loose) continue;
            Convex piece = piece_at(hit.id);
#pragma unroll 1
            for (u32 other = first; other < index && !hit.hidden; other++) {
                const Hit& cover = slots[other].hit;
                hit.hidden =
                    !cover.loose && piece.level(hulls, cover.point.normal) >= cover.level - slack;
            }
#pragma unroll 1
            for (u32 other = first; other < index && !hit.hidden; other++) {
                // Only shapes/ rolls it over a crease.
                const Hit& floor = slots[other].hit;
                deferred |= !floor.loose && !floor.hidden &&
                            dot(floor.point.normal,
                                floor.point.flipped().at - hit.point.flipped().at) <= slack;
            }
        }
    }

    // Turns the hits that are not hidden into points.
    template <class ContactPointOf>
    DEVICE void keep(ContactPointOf point_of) {
#pragma unroll 1
        for (u32 index = first; index < end; index++) {
            Hit hit = slots[index].hit;
            if (!hit.hidden) slots[first++].point = point_of(hit);
        }
        end = first;
    }
};
