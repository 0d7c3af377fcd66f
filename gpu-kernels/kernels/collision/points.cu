// The points of the manifolds in which one of the two is round. It follows manifolds.cu.
#include "../search/spheres.cuh"
#include "seams.cuh"

DEVICE void store_points(const Manifolds& manifolds, u32 index, const Hits& hits,
                         const Array<u32>& deferred) {
    Manifold& manifold = manifolds.list[index];
    manifold.first = manifolds.room[index];
    manifold.count = hits.deferred ? 0 : hits.end - manifold.first;
    if (hits.deferred) pick(deferred, index);
}

// Until `aim_solids`, a point is as the round piece holds it. Its `wall` is that piece, and its
// `spare` the piece of ground.
KERNEL collide_solids(Store store, Reaches reaches, Solids solids, Array<Tool> tools,
                      Manifolds manifolds, double horizon, Array<u32> deferred,
                      Array<Tally> tallies) {
    FOR_EACH(index, tallies[0].overflow ? 0 : tallies[0].manifolds) {
        const Manifold& manifold = manifolds.list[index];
        u32 first = manifolds.room[index];
        if (manifold.other == NONE || first == manifolds.room[index + 1]) continue;
        Hits hits = {manifolds.slots, first, first, false};
        SolidPair pair(store, reaches, solids, tools, manifold);
        const Posed &body = pair.body, &ground = pair.ground;
        if (pair.type == SPHERES) {
            Body a = store.body(manifold.holder), b = store.body(manifold.other);
            auto [normal, gap, true_gap] = between_spheres(a, b, horizon);
            manifolds.slots[hits.end++].point = {
                normal, {normal * a.radius, normal * -b.radius}, gap, true_gap, 0, 0, {}, 0, 0};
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
            double thickness = fmin(round_thickness(own()), ground.solid->thickness * ground.scale);
            if (pair.type & SEAMED) hits.hide(solids.hulls, FLUSH * thickness, piece_at);
            hits.keep([&](const Hit& hit) {
                ContactPoint point = hit.point.with_arms(*body.position, *ground.position, 0);
                point.wall = at, point.spare = hit.id.owner;
                return point;
            });
        }
        store_points(manifolds, index, hits, deferred);
    }
}

// Aims the plane of a point that `collide_solids` has found: solver-core's shape/collision/aim.rs.
// Returns false if that is deferred: where the ground has seams, or the plane must pass.
// `pair` makes the pair anew, which spares registers.
template <class Pair>
DEVICE bool aim(const Solids& solids, Pair pair, ContactPoint& point, double horizon) {
    auto solid = [&] { return pair().body.piece(solids, {point.wall, 0, 0, 0}); };
    // One triangle stands in for any of a mesh, whose planes are not aimed here.
    auto piece = [&] { return pair().ground.piece(solids, {point.spare, 0, 0, 0}); };
    Vec3 travel = pair().body.velocity_of(solid(), {}) -
                  pair().ground.velocity_of(piece(), *pair().ground.position + point.arms[1]);
    travel = travel * (horizon * LOOK_AHEAD);
    Point there = {point.normal, {}, point.gap};
    // The share of the travel at which that was found.
    double gone = 0;
#pragma unroll 1
    for (u32 round = 0; round < AIMS; round++) {
        double thickness = fmin(round_thickness(solid()), round_thickness(piece()));
        double share = (1 - gone) * crossing(there, travel * (1 - gone), thickness);
        if (share == 0) break;
        Span members = pair().ground.solid->members;
        if (pair().type & SEAMED && (members.end - members.first > 1 || piece().form == SHEET))
            return false;
        gone += share;
        Convex moved = solid();
        moved.position = moved.position + travel * gone;
        double margin = pair().margin + norm(travel) * gone;
        if (nearest(solids.hulls, moved, piece(), margin, there) != FOUND) return false;
        if (round == 0 && squared(there.normal - point.normal) < UNTURNED * UNTURNED) break;
        point.normal = there.normal;
        point.gap = fmax(there.gap, 0.0) + dot(there.normal, travel) * gone;
        point.arms[0] = there.at - travel * gone - *pair().body.position;
        point.arms[1] = there.flipped().at - *pair().ground.position;
        if (point.gap < 0) return false;
    }
    return true;
}

KERNEL aim_solids(Store store, Reaches reaches, Solids solids, Array<Tool> tools,
                  Manifolds manifolds, double horizon, Array<u32> deferred, Array<Tally> tallies) {
    FOR_EACH(index, tallies[0].overflow ? 0 : tallies[0].manifolds) {
        const Manifold& manifold = manifolds.list[index];
        auto pair = [&] { return SolidPair(store, reaches, solids, tools, manifold); };
        if (manifold.other == NONE || pair().type == SPHERES) continue;
#pragma unroll 1
        for (u32 at = 0; at < manifold.count; at++) {
            ContactPoint& point = manifolds.point(manifold, at);
            if (!aim(solids, pair, point, horizon)) {
                pick(deferred, index);
                break;
            }
            point.wall = point.spare = 0;
            if (pair().type & FLIPPED) {
                Vec3 own = point.arms[1];
                point.normal = -point.normal, point.arms[1] = point.arms[0], point.arms[0] = own;
            }
        }
    }
}

// Of a point in a group's frame, on the image of a wall with this shift.
DEVICE ContactPoint wall_point(const Walls& walls, u32 wall, Vec3 shift, Point point, Vec3 holder) {
    u32 movement = walls.list[wall].movement;
    if (movement == NONE) return point.with_arms(holder - shift, {}, wall);
    const Trajectory& trajectory = walls.trajectories[movement];
    Point moved = {trajectory.turn.apply(point.normal),
                   trajectory.turn.apply(point.at) + trajectory.shift, point.gap};
    return moved.with_arms(holder - shift, trajectory.pivot, wall);
}

// The walls of spheres that have laws, and of the balls in any other grain.
KERNEL collide_balls_with_walls(Store store, Reaches reaches, Walls walls, Solids solids,
                                Manifolds manifolds, double horizon, Array<Tally> tallies) {
    FOR_EACH(index, tallies[0].overflow ? 0 : tallies[0].manifolds) {
        Manifold& manifold = manifolds.list[index];
        u32 first = manifolds.room[index], grain = manifold.holder;
        if (manifold.other != NONE || first == manifolds.room[index + 1]) continue;
        Body body = store.body(grain);
        auto contact_at = [&](u32 at) -> WallContact& { return manifolds.slots[at].contact; };
        each_piece_in_frame(
            store, reaches, walls, solids, grain, horizon, [&](const PieceInFrame& framed) {
                if (framed.piece.form != BALL) return;
                double radius = framed.group.radius;
                u32 end = framed.group.list(WallFilter{reaches, grain}, contact_at, first);
#pragma unroll 1
                for (u32 at = first; at < end; at++) {
                    WallContact contact = contact_at(at);
                    if (reaches.type_of_anchor(grain, contact.wall) == PLAIN) continue;
                    Vec3 on_ball = framed.group.center_at(contact.shift) + contact.normal * radius;
                    Point nearest = {contact.normal, on_ball, contact.gap};
                    ContactPoint point =
                        wall_point(walls, contact.wall, contact.shift, nearest, body.position);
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
KERNEL collide_ellipsoids_with_walls(Store store, Reaches reaches, Walls walls, Solids solids,
                                     Manifolds manifolds, double horizon, Array<u32> deferred,
                                     Array<Tally> tallies) {
    FOR_EACH(index, tallies[0].overflow ? 0 : tallies[0].manifolds) {
        const Manifold& manifold = manifolds.list[index];
        if (manifold.other != NONE || manifolds.room[index] == manifolds.room[index + 1]) continue;
        Hits hits = {manifolds.slots, manifold.first + manifold.count,
                     manifold.first + manifold.count, false};
        each_piece_in_frame(
            store, reaches, walls, solids, manifold.holder, horizon,
            [&](const PieceInFrame& framed) {
                if (framed.piece.form == BALL) return;
                Convex body = framed.piece;
                body.form = ELLIPSOID;
                double margin = framed.group.reach_at({});
                auto piece_at = [&](PieceId id) { return wall_piece(walls, id, body.position); };
                // The pieces are listed first, which spares registers.
                u32 listed = hits.end;
                framed.near_walls(reaches, manifold.holder).visit([&](PieceId id) {
                    manifolds.slots[listed++].hit.id = id;
                });
#pragma unroll 1
                for (u32 at = hits.end; at < listed; at++) {
                    PieceId id = manifolds.slots[at].hit.id;
                    if (id.facets != HOLLOW) {
                        hits.add(solids.hulls, body, piece_at(id), id, margin);
                    } else if (Point point = on_hollow(walls, id, body); point.gap < margin) {
                        hits.add_loose(point, id, 2 * smallest(body.size));
                    }
                }
                hits.hide(solids.hulls, FLUSH * round_thickness(body), piece_at);
                hits.keep([&](const Hit& hit) {
                    ContactPoint point = wall_point(walls, hit.id.owner, {}, hit.point,
                                                    reaches.balls[manifold.holder].center);
                    // It is deferred if the plane must be aimed.
                    bool edged = !hit.loose && piece_at(hit.id).form != HALF_SPACE;
                    Vec3 far =
                        framed.group.grain.position + point.arms[0] + point.normal * point.gap;
                    Vec3 travel = framed.group.velocity_against(far) * (horizon * LOOK_AHEAD);
                    hits.deferred |=
                        edged && crossing(hit.point, travel, round_thickness(body)) > 0;
                    return point;
                });
            });
        store_points(manifolds, index, hits, deferred);
    }
}
