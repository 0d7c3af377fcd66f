// Who may touch what, and how much room that needs. After points.cu, what came of it.
#include "../search/colours.cuh"
#include "../search/neighbours.cuh"
#include "wall_pieces.cuh"
#include "solids.cuh"

DEVICE bool is_general(u32 type) { return type > PLAIN; }

// Calls `each` with the second of every manifold that a grain holds: grains, walls, then tools.
template <class Each>
DEVICE void each_manifold(const Store& store, const Reaches& reaches, const Neighbours& neighbours,
                          const Walls& walls, const Array<Tool>& tools, u32 grain, double horizon,
                          Each each) {
    neighbours.each_partner(reaches, grain, [&](u32 other, u32 type) {
        if (is_general(type)) each(other);
    });
    if (grain >= store.owned) return;
    Ball ball = reaches.balls[grain];
    bool near_wall = false;
#pragma unroll 1
    for (u32 index = 0; index <= walls.trajectories.length; index++) {
        WallGroup(walls, index, store.body(grain), reaches.lengths[grain], horizon)
            .visit(
                [&](u32 wall) {
                    return !near_wall && is_general(reaches.type_of_anchor(grain, wall));
                },
                [&](u32, Vec3, const Piece&) { near_wall = true; });
    }
    if (near_wall) each(NONE);
#pragma unroll 1
    for (u32 index = 0; index < tools.length; index++) {
        const Tool& tool = tools[index];
        bool near = false;
        if (reaches.type_of_anchor(grain, tool.anchor) != APART)
            each_near_image(walls, tool, ball, [&](Vec3) { near = true; });
        if (near) each(TOOL + index);
    }
}

KERNEL __launch_bounds__(BLOCK, 1)
    list_manifolds(Store store, Reaches reaches, Neighbours neighbours, Walls walls,
                   Array<Tool> tools, Manifolds manifolds, double horizon, Array<Tally> tallies,
                   Array<u32> barrier) {
    Tally& tally = tallies[0];
    if (tally.overflow) return;
    FOR_EACH(grain, store.count()) {
        u32 count = 0;
        each_manifold(store, reaches, neighbours, walls, tools, grain, horizon,
                      [&](u32) { count++; });
        manifolds.starts[grain] = count;
    }
    u32 count = scan_grid(manifolds.starts, store.count(), barrier);
    if (tally.overflows(tally.manifolds, count, manifolds.list.length)) return;
    FOR_EACH(grain, store.count()) {
        u32 next = manifolds.starts[grain];
        if (next == manifolds.starts[grain + 1]) continue;
        each_manifold(store, reaches, neighbours, walls, tools, grain, horizon,
                      [&](u32 other) { manifolds.list[next++] = {grain, other, 0, 0, 0}; });
    }
}

// One piece of a grain, in the frame of one group of walls.
struct PieceInFrame {
    WallGroup group;
    Convex piece;

    DEVICE PieceInFrame(const Walls& walls, const Solids& solids, const Body& body, double reach,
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

    DEVICE NearWalls near_walls(const Reaches& reaches, u32 grain) const {
        return {group.walls,
                reaches,
                grain,
                group.movement,
                {piece.position, group.radius + group.reach_at({})},
                greatest(piece.size),
                2 * smallest(piece.size)};
    }
};

// Calls `each` with every piece of a grain, in the frame of every group of walls.
template <class Each>
DEVICE void each_piece_in_frame(const Store& store, const Reaches& reaches, const Walls& walls,
                                const Solids& solids, u32 grain, double horizon, Each each) {
    Body body = store.body(grain);
    const Span& members = solids.list[body.kind].members;
#pragma unroll 1
    for (u32 index = 0; index <= walls.trajectories.length; index++) {
#pragma unroll 1
        for (u32 member = members.first; member < members.end; member++)
            each(PieceInFrame(walls, solids, body, reaches.lengths[grain], index, member, horizon));
    }
}

// Whether a manifold with walls or a tool may have seams with another of its grain's, or is with a
// tool's image. Those are deferred to shapes/.
DEVICE bool is_joined(const Reaches& reaches, const Walls& walls, const Array<Tool>& tools,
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
        each_near_image(walls, tools[manifold.other - TOOL], reaches.balls[manifold.holder],
                        [&](Vec3 shift) { joined |= !is_zero(shift); });
    }
    return joined;
}

// Gives each manifold room for as many points as it has pairs of pieces near each other, or defers
// it to shapes/.
KERNEL __launch_bounds__(BLOCK, 1)
    size_manifolds(Store store, Reaches reaches, Walls walls, Solids solids, Array<Tool> tools,
                   Manifolds manifolds, double horizon, Array<u32> deferred, Array<Tally> tallies,
                   Array<u32> barrier) {
    Tally& tally = tallies[0];
    if (tally.overflow) return;
    FOR_EACH(index, tally.manifolds) {
        Manifold manifold = manifolds.list[index];
        u32 room = 0, type = 0;
        if (!manifold.is_pair() && is_joined(reaches, walls, tools, manifolds, manifold)) {
            room = 1, type = DEFERRED;
        } else if (manifold.other != NONE) {
            SolidPair pair(store, reaches, solids, tools, manifold);
            type = pair.type;
#pragma unroll 1
            for (u32 at = pair.body.solid->members.first; at < pair.body.solid->members.end; at++) {
                Ball ball = pair.ball(solids, at);
                pair.ground.visit(solids, ball.center, ball.range, [&](PieceId id) {
                    room += type != DEFERRED ||
                            pair.ground.piece(solids, id).away(solids.hulls, ball.center).distance <
                                ball.range;
                });
            }
            if (type == SPHERES) room = 1;
        } else {
            for (u32 wall = 0; wall < walls.list.length; wall++)
                type = max(type, reaches.type_of_anchor(manifold.holder, wall));
            room = type == DEFERRED;
            WallFilter wanted = {reaches, manifold.holder};
            auto count = [&](const PieceInFrame& framed) {
                if (framed.piece.form == BALL) {
                    framed.group.visit(wanted, [&](u32, Vec3, const Piece&) { room++; });
                } else {
                    framed.near_walls(reaches, manifold.holder).visit([&](PieceId) { room++; });
                    // An ellipsoid's points on a wall's image are deferred.
                    framed.group.visit_images(wanted, [&](u32, Vec3 shift) {
                        if (!is_zero(shift)) room++, type = DEFERRED;
                    });
                }
            };
            if (type != DEFERRED)
                each_piece_in_frame(store, reaches, walls, solids, manifold.holder, horizon, count);
        }
        if (type == DEFERRED && room > 0) pick(deferred, index);
        manifolds.room[index] = type == DEFERRED ? 0 : room;
    }
    u32 slots = scan_grid(manifolds.room, tally.manifolds, barrier);
    tally.overflows(tally.slots, slots, manifolds.slots.length);
}

DEVICE bool follows(const ContactPoint& a, const ContactPoint& b) {
    return a.wall == b.wall ? a.gap > b.gap : a.wall > b.wall;
}

// Sorts the points, and counts them and the constraints: one for a grain, a tool, or each wall.
DEVICE void count_constraints(const Manifolds& manifolds, u32 count) {
    FOR_EACH(index, count) {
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

// Numbers the points and the constraints, and colours the pairs that have any.
KERNEL __launch_bounds__(BLOCK, 1)
    order_manifolds(Store store, Seam seam, Manifolds manifolds, Pairs pairs, Colours colours,
                    Array<Tally> tallies, Array<u32> barrier) {
    Tally& tally = tallies[0];
    if (tally.overflow) return;
    u32 count = tally.manifolds;
    count_constraints(manifolds, count);
    u32 touching = scan_grid(manifolds.pairs_before, count, barrier);
    u32 anchored = scan_grid(manifolds.anchored_before, count, barrier);
    u32 points = scan_grid(manifolds.points_before, count, barrier);
    bool full = tally.overflows(tally.touching, touching, pairs.ends.length);
    full |= tally.overflows(tally.anchored, anchored, manifolds.most_anchored);
    if (tally.overflows(tally.points, points, manifolds.most_points) || full) return;
    if (this_thread() == 0)
        tally.own_points = manifolds.points_before[manifolds.starts[seam.copied]];
    FOR_EACH(index, count) {
        Manifold manifold = manifolds.list[index];
        if (!manifold.is_pair() || manifold.count == 0) continue;
        pairs.ends[manifolds.pairs_before[index]] = {manifold.holder, manifold.other};
        pairs.colours[manifolds.pairs_before[index]] = NONE;
    }
    FOR_EACH(grain, manifolds.starts.length) {
        manifolds.anchored_of_grain[grain] = manifolds.anchored_before[manifolds.starts[grain]];
        manifolds.points_of_grain[grain] = manifolds.points_before[manifolds.starts[grain]];
    }
    FOR_EACH(grain, store.count()) colours.palettes[grain] = {0, 0}, colours.claims[grain] = 0;
    colour_and_order(store, seam, pairs, touching, colours, tally, barrier);
}
