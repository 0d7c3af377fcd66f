// A round piece against several that may join up: solver-core's shape/collision/seams.rs.
#pragma once
#include "../search/wall_contacts.cuh"
#include "round.cuh"

// Fills a manifold's room.
struct Hits {
    const Array<Slot>& slots;
    // The hits of the current piece begin where the points so far end.
    u32 first, end;
    bool deep;

    DEVICE void add(const Hulls& hulls, const Convex& body, const Convex& piece, PieceId id,
                    double margin) {
        Point point;
        Outcome outcome = nearest(hulls, body, piece, margin, point);
        deep |= outcome == DEEP;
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
    DEVICE void hide(const Hulls& hulls, const Convex& body, PieceAt piece_at) {
        if (end - first < 2) return;
        double slack = FLUSH * 2 * (body.form == BALL ? body.size.x : smallest(body.size));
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
