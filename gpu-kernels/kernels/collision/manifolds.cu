// Who may touch what, and how much room that needs. After points.cu, what came of it.
#include "../search/neighbours.cuh"
#include "wall_pieces.cuh"
#include "solids.cuh"

DEVICE bool is_general(u32 type) { return type > PLAIN; }

template <class Each>
DEVICE void each_near_image(const Walls& walls, const Tool& tool, Ball ball, Each each) {
    double range = ball.range + tool.radius + tool.reach;
    each_image(walls.images, tool.anchor, ball, [&](Vec3 shift) {
        if (squared(tool.position + shift - ball.center) < range * range) each(shift);
    });
}

// Calls `each` with the second of every manifold that a grain holds: grains, walls, then tools.
template <class Each>
DEVICE void each_manifold(const Store& store, const Sorted& sorted, const Cells& cells,
                          const Walls& walls, const Array<Tool>& tools, u32 grain, double horizon,
                          Each each) {
    u32 slot = sorted.slots[grain];
    if (slot >= store.owned) return;
    each_partner(store, sorted, cells, grain, [&](u32 other, bool) {
        if (is_general(sorted.type_of_pair(grain, other))) each(other);
    });
    Ball ball = sorted.balls[grain];
    bool near_wall = false;
#pragma unroll 1
    for (u32 index = 0; index <= walls.trajectories.length; index++) {
        WallGroup(walls, index, store.bodies[slot], sorted.reach[slot], horizon)
            .visit(
                [&](u32 wall) {
                    return !near_wall && is_general(sorted.type_of_anchor(grain, wall));
                },
                [&](u32, Vec3, const Piece&) { near_wall = true; });
    }
    if (near_wall) each(NONE);
#pragma unroll 1
    for (u32 index = 0; index < tools.length; index++) {
        const Tool& tool = tools[index];
        bool near = false;
        if (sorted.type_of_anchor(grain, tool.anchor) != APART)
            each_near_image(walls, tool, ball, [&](Vec3) { near = true; });
        if (near) each(TOOL + index);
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

// One piece of a grain, in the frame of one group of walls.
struct PieceInFrame {
    WallGroup group;
    Convex piece;

    DEVICE PieceInFrame(const Walls& walls, const Solids& solids, const Grain& body, double reach,
                        u32 index, u32 member, double horizon)
        : group(walls, index, body, reach, horizon) {
        Posed posed = Posed::of(solids, body);
        piece = posed.piece(solids, {member, 0, 0, 0});
        group.center = piece.position, group.radius = solids.members[member].radius * posed.scale;
        if (group.movement != NONE) {
            const Trajectory& trajectory = walls.trajectories[group.movement];
            piece.position = trajectory.at_rest(piece.position);
            piece.axes = trajectory.turn.inverse().apply(piece.axes);
        }
    }

    DEVICE NearWalls near_walls(const Sorted& sorted, u32 grain) const {
        return {group.walls,
                sorted,
                grain,
                group.movement,
                {piece.position, group.radius + group.reach_at({})},
                greatest(piece.size),
                2 * smallest(piece.size)};
    }
};

// Calls `each` with every piece of a grain, in the frame of every group of walls.
template <class Each>
DEVICE void each_piece_in_frame(const Store& store, const Sorted& sorted, const Walls& walls,
                                const Solids& solids, u32 grain, double horizon, Each each) {
    u32 slot = sorted.slots[grain];
    const Grain& body = store.bodies[slot];
    const Span& members = solids.list[body.kind].members;
#pragma unroll 1
    for (u32 index = 0; index <= walls.trajectories.length; index++) {
#pragma unroll 1
        for (u32 member = members.first; member < members.end; member++)
            each(PieceInFrame(walls, solids, body, sorted.reach[slot], index, member, horizon));
    }
}

// Whether a manifold with walls or a tool may have seams with another of its grain's, or is with a
// tool's image. The host finds the points of those.
DEVICE bool is_joined(const Sorted& sorted, const Walls& walls, const Array<Tool>& tools,
                      const Manifolds& manifolds, const Manifold& manifold) {
    bool joined = false, on_tool = manifold.is_tool();
#pragma unroll 1
    for (u32 at = manifolds.starts[manifold.holder]; at < manifolds.starts[manifold.holder + 1];
         at++) {
        const Manifold& next = manifolds.list[at];
        if (next.is_pair() || next.other == manifold.other) continue;
        const Tool& tool = tools[(on_tool ? manifold.other : next.other) - TOOL];
        joined |= on_tool && next.is_tool()
                      ? tool.group != NONE && tool.group == tools[next.other - TOOL].group
                      : tool.joins_walls != 0;
    }
    if (on_tool) {
        each_near_image(walls, tools[manifold.other - TOOL], sorted.balls[manifold.holder],
                        [&](Vec3 shift) { joined |= !is_zero(shift); });
    }
    return joined;
}

// Gives each manifold room for as many points as it has pairs of pieces near each other, or picks
// it for the host.
KERNEL size_manifolds(Store store, Sorted sorted, Walls walls, Solids solids, Array<Tool> tools,
                      Manifolds manifolds, double horizon, Array<u32> deferred) {
    FOR_EACH(index, manifolds.list.length) {
        Manifold manifold = manifolds.list[index];
        u32 room = 0, type = 0;
        if (!manifold.is_pair() && is_joined(sorted, walls, tools, manifolds, manifold)) {
            room = 1, type = ON_HOST;
        } else if (manifold.other != NONE) {
            SolidPair pair(store, sorted, solids, tools, manifold);
            type = pair.type;
#pragma unroll 1
            for (u32 at = pair.body.solid->members.first; at < pair.body.solid->members.end; at++) {
                Ball ball = pair.ball(solids, at);
                pair.ground.visit(solids, ball.center, ball.range, [&](PieceId id) {
                    room += type != ON_HOST ||
                            pair.ground.piece(solids, id).away(solids.hulls, ball.center).distance <
                                ball.range;
                });
            }
            if (type == SPHERES) room = 1;
        } else {
            for (u32 wall = 0; wall < walls.list.length; wall++)
                type = max(type, sorted.type_of_anchor(manifold.holder, wall));
            room = type == ON_HOST;
            WallFilter wanted = {sorted, manifold.holder};
            auto count = [&](const PieceInFrame& framed) {
                if (framed.piece.form == BALL) {
                    framed.group.visit(wanted, [&](u32, Vec3, const Piece&) { room++; });
                } else {
                    framed.near_walls(sorted, manifold.holder).visit([&](PieceId) { room++; });
                    // The host finds an ellipsoid's points on a wall's image.
                    framed.group.visit_images(wanted, [&](u32, Vec3 shift) {
                        if (!is_zero(shift)) room++, type = ON_HOST;
                    });
                }
            };
            if (type != ON_HOST)
                each_piece_in_frame(store, sorted, walls, solids, manifold.holder, horizon, count);
        }
        if (type == ON_HOST && room > 0) pick(deferred, index);
        manifolds.room[index] = type == ON_HOST ? 0 : room;
    }
}

HOST_STRUCT(Deferred);

KERNEL pack_deferred(Sorted sorted, Manifolds manifolds, Array<u32> indices, Array<Deferred> all) {
    FOR_EACH(at, indices.length) {
        Manifold manifold = manifolds.list[indices[at]];
        u32 holder = sorted.slots[manifold.holder],
            other = manifold.is_pair() ? sorted.slots[manifold.other] : manifold.other;
        all[at] = {holder, other,
                   double(sorted.reach[holder]) + (manifold.is_pair() ? sorted.reach[other] : 0)};
    }
}

// `starts` says where the host has put the points of each.
KERNEL adopt_deferred(Manifolds manifolds, Array<u32> indices, Array<u32> starts) {
    FOR_EACH(at, indices.length) {
        Manifold& manifold = manifolds.list[indices[at]];
        manifold.first = starts[at], manifold.count = starts[at + 1] - starts[at];
    }
}

DEVICE bool follows(const ContactPoint& a, const ContactPoint& b) {
    return a.wall == b.wall ? a.gap > b.gap : a.wall > b.wall;
}

// Sorts the points, and counts them and the constraints: one for a grain, a tool, or each wall.
KERNEL tally_manifolds(Manifolds manifolds) {
    FOR_EACH(index, manifolds.list.length) {
        Manifold manifold = manifolds.list[index];
        u32 general = manifold.count > 0;
#pragma unroll 1
        for (u32 next = 1; next < manifold.count; next++) {
            ContactPoint point = manifolds.point(manifold, next);
            u32 at = next;
            for (; at > 0 && follows(manifolds.point(manifold, at - 1), point); at--)
                manifolds.point(manifold, at) = manifolds.point(manifold, at - 1);
            manifolds.point(manifold, at) = point;
        }
        for (u32 at = 1; at < manifold.count; at++)
            general += manifolds.point(manifold, at - 1).wall != manifolds.point(manifold, at).wall;
        manifolds.pairs_before[index] = manifold.is_pair() ? general : 0;
        manifolds.anchored_before[index] = manifold.is_pair() ? 0 : general;
        manifolds.points_before[index] = manifold.count;
    }
}

// Lists the pairs that have points, to be coloured.
KERNEL list_touching(Manifolds manifolds, Pairs pairs) {
    FOR_EACH(index, manifolds.list.length) {
        Manifold manifold = manifolds.list[index];
        if (manifold.is_pair() && manifold.count > 0)
            pairs.ends[manifolds.pairs_before[index]] = {manifold.holder, manifold.other};
    }
    FOR_EACH(grain, manifolds.starts.length) {
        manifolds.anchored_of_grain[grain] = manifolds.anchored_before[manifolds.starts[grain]];
        manifolds.points_of_grain[grain] = manifolds.points_before[manifolds.starts[grain]];
    }
}
