// Who may touch what, and how much room that needs. After meet.cu, what came of it.
#include "../search/neighbours.cuh"
#include "scenery.cuh"
#include "solids.cuh"

DEVICE bool is_general(u32 sort) { return sort > PLAIN; }

// Calls `each` with the second of every manifold that a grain holds: grains, walls, then tools.
template <class Each>
DEVICE void each_manifold(const Store& store, const Sorted& sorted, const Cells& cells,
                          const Walls& walls, const Array<Tool>& tools, u32 grain, double horizon,
                          Each each) {
    if (sorted.slots[grain] >= store.owned) return;
    each_partner(store, sorted, cells, grain, [&](u32 other, bool) {
        if (is_general(sorted.sort_of_pair(grain, other))) each(other);
    });
    Ball ball = sorted.balls[grain];
    bool near_wall = false;
#pragma unroll 1
    for (u32 index = 0; index <= walls.strides.length; index++) {
        Convoy(walls, index, ball, store.bodies[sorted.slots[grain]].radius, horizon)
            .visit(
                walls,
                [&](u32 wall) {
                    return !near_wall && is_general(sorted.sort_of_anchor(grain, wall));
                },
                [&](u32, const Piece&) { near_wall = true; });
    }
    if (near_wall) each(NONE);
#pragma unroll 1
    for (u32 index = 0; index < tools.length; index++) {
        const Tool& tool = tools[index];
        double range = ball.range + tool.radius + tool.reach;
        if (sorted.sort_of_anchor(grain, tool.anchor) != APART &&
            squared(tool.position - ball.center) < range * range)
            each(TOOL + index);
    }
}

KERNEL count_manifolds(Store store, Sorted sorted, Cells cells, Walls walls, Array<Tool> tools,
                       Manifolds manifolds, double horizon) {
    FOR_EACH(grain, sorted.slots.length) {
        u32 count = 0;
        each_manifold(store, sorted, cells, walls, tools, grain, horizon, [&](u32) { count++; });
        manifolds.starts[grain] = count;
    }
}

KERNEL list_manifolds(Store store, Sorted sorted, Cells cells, Walls walls, Array<Tool> tools,
                      Manifolds manifolds, double horizon) {
    FOR_EACH(grain, sorted.slots.length) {
        u32 next = manifolds.starts[grain];
        if (next == manifolds.starts[grain + 1]) continue;
        each_manifold(store, sorted, cells, walls, tools, grain, horizon,
                      [&](u32 other) { manifolds.list[next++] = {grain, other, 0, 0, 0}; });
    }
}

// One piece of a grain, in the frame of one convoy.
struct Approach {
    Convoy convoy;
    Convex piece;
    double margin;

    DEVICE Approach(const Walls& walls, const Solids& solids, const Grain& body, double reach,
                    u32 index, u32 member, double horizon)
        : convoy(walls, index, {body.position, reach}, body.radius, horizon),
          margin(convoy.ball.range) {
        Posed posed = Posed::of(solids, body);
        piece = posed.piece(solids, {member, 0, 0, 0});
        if (convoy.movement != NONE) {
            const Stride& stride = walls.strides[convoy.movement];
            piece.position = stride.at_rest(piece.position);
            piece.axes = stride.turn.inverse().apply(piece.axes);
        }
        convoy.ball = {piece.position, solids.members[member].radius * posed.scale + margin};
    }

    DEVICE Scenery scenery(const Walls& walls, const Sorted& sorted, u32 grain) const {
        return {walls,
                sorted,
                grain,
                convoy.movement,
                convoy.ball,
                greatest(piece.size),
                2 * smallest(piece.size)};
    }
};

// Calls `each` with the approach of every piece of a grain's grain to every convoy.
template <class Each>
DEVICE void each_approach(const Store& store, const Sorted& sorted, const Walls& walls,
                          const Solids& solids, u32 grain, double horizon, Each each) {
    u32 slot = sorted.slots[grain];
    const Grain& body = store.bodies[slot];
    const Span& members = solids.list[body.kind].members;
#pragma unroll 1
    for (u32 index = 0; index <= walls.strides.length; index++) {
#pragma unroll 1
        for (u32 member = members.first; member < members.end; member++)
            each(Approach(walls, solids, body, sorted.reach[slot], index, member, horizon));
    }
}

// Gives each manifold room for as many points as it has pairs of pieces near each other, or picks
// it for the host.
KERNEL size_manifolds(Store store, Sorted sorted, Walls walls, Solids solids, Array<Tool> tools,
                      Manifolds manifolds, double horizon, Array<u32> deferred) {
    FOR_EACH(index, manifolds.list.length) {
        Manifold met = manifolds.list[index];
        u32 room = 0, sort = 0;
        if (met.other != NONE) {
            Couple couple(store, sorted, solids, tools, met);
            sort = couple.sort;
#pragma unroll 1
            for (u32 at = couple.body.solid->members.first; at < couple.body.solid->members.end;
                 at++) {
                Ball ball = couple.ball(solids, at);
                couple.ground.visit(solids, ball.center, ball.range, [&](Handle handle) {
                    room += sort != ON_HOST || couple.ground.piece(solids, handle)
                                                       .away(solids.hulls, ball.center)
                                                       .distance < ball.range;
                });
            }
            if (sort == SPHERES) room = 1;
        } else {
            for (u32 wall = 0; wall < walls.list.length; wall++)
                sort = max(sort, sorted.sort_of_anchor(met.holder, wall));
            room = sort == ON_HOST;
            auto count = [&](const Approach& approach) {
                if (approach.piece.form == BALL) {
                    approach.convoy.visit(walls, MetBy{sorted, met.holder},
                                          [&](u32, const Piece&) { room++; });
                } else {
                    approach.scenery(walls, sorted, met.holder).visit([&](Handle) { room++; });
                }
            };
            if (sort != ON_HOST)
                each_approach(store, sorted, walls, solids, met.holder, horizon, count);
        }
        if (sort == ON_HOST && room > 0) pick(deferred, index);
        manifolds.room[index] = sort == ON_HOST ? 0 : room;
    }
}

HOST_STRUCT(Deferred);

KERNEL pack_deferred(Sorted sorted, Manifolds manifolds, Array<u32> indices, Array<Deferred> all) {
    FOR_EACH(at, indices.length) {
        Manifold met = manifolds.list[indices[at]];
        u32 holder = sorted.slots[met.holder],
            other = met.is_pair() ? sorted.slots[met.other] : met.other;
        all[at] = {holder, other,
                   double(sorted.reach[holder]) + (met.is_pair() ? sorted.reach[other] : 0)};
    }
}

// `starts` says where the host has put the points of each.
KERNEL adopt_deferred(Manifolds manifolds, Array<u32> indices, Array<u32> starts) {
    FOR_EACH(at, indices.length) {
        Manifold& met = manifolds.list[indices[at]];
        met.first = starts[at], met.count = starts[at + 1] - starts[at];
    }
}

DEVICE bool follows(const ContactPoint& a, const ContactPoint& b) {
    return a.wall == b.wall ? a.gap > b.gap : a.wall > b.wall;
}

// Sorts the points, and counts them and the general constraints: one for a grain, a tool, or each
// wall.
KERNEL tally_manifolds(Manifolds manifolds) {
    FOR_EACH(index, manifolds.list.length) {
        Manifold met = manifolds.list[index];
        u32 general = met.count > 0;
#pragma unroll 1
        for (u32 next = 1; next < met.count; next++) {
            ContactPoint point = manifolds.point(met, next);
            u32 at = next;
            for (; at > 0 && follows(manifolds.point(met, at - 1), point); at--)
                manifolds.point(met, at) = manifolds.point(met, at - 1);
            manifolds.point(met, at) = point;
        }
        for (u32 at = 1; at < met.count; at++)
            general += manifolds.point(met, at - 1).wall != manifolds.point(met, at).wall;
        manifolds.pairs_before[index] = met.is_pair() ? general : 0;
        manifolds.anchored_before[index] = met.is_pair() ? 0 : general;
        manifolds.points_before[index] = met.count;
    }
}

// Lists the pairs that have points, to be coloured.
KERNEL list_touching(Manifolds manifolds, Pairs pairs) {
    FOR_EACH(index, manifolds.list.length) {
        Manifold met = manifolds.list[index];
        if (met.is_pair() && met.count > 0)
            pairs.ends[manifolds.pairs_before[index]] = {met.holder, met.other};
    }
    FOR_EACH(grain, manifolds.starts.length) {
        manifolds.anchored_of_grain[grain] = manifolds.anchored_before[manifolds.starts[grain]];
        manifolds.points_of_grain[grain] = manifolds.points_before[manifolds.starts[grain]];
    }
}
