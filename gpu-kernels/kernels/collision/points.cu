// The points of the manifolds in which one of the two is round. It follows manifolds.cu.
#include "../search/spheres.cuh"
#include "seams.cuh"

DEVICE void store_points(const Manifolds& manifolds, u32 index, const Hits& hits,
                         const Array<u32>& deferred) {
    Manifold& manifold = manifolds.list[index];
    manifold.first = manifolds.room[index], manifold.count = hits.end - manifold.first;
    if (hits.deep) pick(deferred, index);
}

KERNEL collide_solids(Store store, Sorted sorted, Solids solids, Array<Tool> tools,
                      Manifolds manifolds, double horizon, Array<u32> deferred) {
    FOR_EACH(index, manifolds.list.length) {
        const Manifold& manifold = manifolds.list[index];
        u32 first = manifolds.room[index];
        if (manifold.other == NONE || first == manifolds.room[index + 1]) continue;
        Hits hits = {manifolds.slots, first, first, false};
        SolidPair pair(store, sorted, solids, tools, manifold);
        const Posed &body = pair.body, &ground = pair.ground;
        if (pair.type == SPHERES) {
            const Grain &a = store.bodies[sorted.slots[manifold.holder]],
                        &b = store.bodies[sorted.slots[manifold.other]];
            auto [normal, gap, true_gap] = between_spheres(a, b, horizon);
            manifolds.slots[hits.end++].point = {
                normal, {normal * a.radius, normal * -b.radius}, gap, true_gap, 0, {}, 0, 0};
        }
        auto piece_at = [&](PieceId id) { return ground.piece(solids, id); };
#pragma unroll 1
        for (u32 at = body.solid->members.first;
             pair.type != SPHERES && at < body.solid->members.end; at++) {
            Ball ball = pair.ball(solids, at);
            auto own = [&] { return body.piece(solids, {at, 0, 0, 0}); };
            ground.visit(solids, ball.center, ball.range, [&](PieceId id) {
                hits.add(solids.hulls, own(), piece_at(id), id, pair.margin);
            });
            if (pair.type & SEAMED) hits.hide(solids.hulls, own(), piece_at);
            hits.keep([&](const Hit& hit) {
                return pair.type & FLIPPED
                           ? hit.point.flipped().with_arms(*ground.position, *body.position, 0)
                           : hit.point.with_arms(*body.position, *ground.position, 0);
            });
        }
        store_points(manifolds, index, hits, deferred);
    }
}

// Of a point in a group's frame.
DEVICE ContactPoint wall_point(const Walls& walls, u32 wall, Point point, Vec3 holder) {
    u32 movement = walls.list[wall].movement;
    if (movement == NONE) return point.with_arms(holder, {}, wall);
    const Trajectory& trajectory = walls.trajectories[movement];
    Point moved = {trajectory.turn.apply(point.normal), trajectory.turn.apply(point.at) + trajectory.shift,
                   point.gap};
    return moved.with_arms(holder, trajectory.pivot, wall);
}

// The walls of spheres that have laws, and of the balls in any other grain.
KERNEL collide_balls_with_walls(Store store, Sorted sorted, Walls walls, Solids solids,
                                Manifolds manifolds, double horizon) {
    FOR_EACH(index, manifolds.list.length) {
        Manifold& manifold = manifolds.list[index];
        u32 first = manifolds.room[index], grain = manifold.holder;
        if (manifold.other != NONE || first == manifolds.room[index + 1]) continue;
        const Grain& body = store.bodies[sorted.slots[grain]];
        auto contact_at = [&](u32 at) -> WallContact& { return manifolds.slots[at].contact; };
        each_piece_in_frame(
            store, sorted, walls, solids, grain, horizon, [&](const PieceInFrame& framed) {
                if (framed.piece.form != BALL) return;
                // Only a sphere goes straight enough for its normals to be aimed.
                double radius = framed.piece.size.x, ahead = store.inertia_of(body) ? 0 : horizon;
                u32 end = framed.group.list(walls, WallFilter{sorted, grain}, body, radius, ahead,
                                            contact_at, first);
#pragma unroll 1
                for (u32 at = first; at < end; at++) {
                    WallContact contact = contact_at(at);
                    if (sorted.type_of_anchor(grain, contact.wall) == PLAIN) continue;
                    Point nearest = {contact.normal,
                                     framed.piece.position + contact.normal * radius, contact.gap};
                    ContactPoint point = wall_point(walls, contact.wall, nearest, body.position);
                    point.true_gap = contact.distance - radius;
                    if (!store.inertia_of(body)) {
                        point.arms[1] = point.arms[1] - point.normal * point.gap;
                        manifold.centripetal = fmax(manifold.centripetal, contact.centripetal);
                    }
                    manifolds.slots[first++].point = point;
                }
            });
        manifold.first = manifolds.room[index], manifold.count = first - manifold.first;
    }
}

// It adds to what the kernel before has found.
KERNEL collide_ellipsoids_with_walls(Store store, Sorted sorted, Walls walls, Solids solids,
                                     Manifolds manifolds, double horizon, Array<u32> deferred) {
    FOR_EACH(index, manifolds.list.length) {
        const Manifold& manifold = manifolds.list[index];
        if (manifold.other != NONE || manifolds.room[index] == manifolds.room[index + 1]) continue;
        Hits hits = {manifolds.slots, manifold.first + manifold.count,
                     manifold.first + manifold.count, false};
        each_piece_in_frame(
            store, sorted, walls, solids, manifold.holder, horizon,
            [&](const PieceInFrame& framed) {
                if (framed.piece.form == BALL) return;
                Convex body = framed.piece;
                body.form = ELLIPSOID;
                auto piece_at = [&](PieceId id) { return wall_piece(walls, id, body.position); };
                // The pieces are listed first, which spares registers.
                u32 listed = hits.end;
                framed.near_walls(walls, sorted, manifold.holder).visit([&](PieceId id) {
                    manifolds.slots[listed++].hit = {{}, 0, id, false, false};
                });
#pragma unroll 1
                for (u32 at = hits.end; at < listed; at++) {
                    PieceId id = manifolds.slots[at].hit.id;
                    if (id.facets != HOLLOW) {
                        hits.add(solids.hulls, body, piece_at(id), id, framed.margin);
                    } else if (Point point = on_hollow(walls, id, body);
                               point.gap < framed.margin) {
                        hits.add_loose(point, id, 2 * smallest(body.size));
                    }
                }
                hits.hide(solids.hulls, body, piece_at);
                hits.keep([&](const Hit& hit) {
                    return wall_point(walls, hit.id.owner, hit.point,
                                      sorted.balls[manifold.holder].center);
                });
            });
        store_points(manifolds, index, hits, deferred);
    }
}
