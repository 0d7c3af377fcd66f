// The points of the manifolds in which one of the two is round. It follows manifolds.cu.
#include "../search/spheres.cuh"
#include "ground.cuh"

DEVICE void conclude(const Manifolds& manifolds, u32 index, const Gathering& gathering,
                     const Array<u32>& deferred) {
    Manifold& met = manifolds.list[index];
    met.first = manifolds.room[index], met.count = gathering.end - met.first;
    if (gathering.deep) pick(deferred, index);
}

KERNEL meet_solids(Store store, Sorted sorted, Solids solids, Array<Tool> tools,
                   Manifolds manifolds, double horizon, Array<u32> deferred) {
    FOR_EACH(index, manifolds.list.length) {
        const Manifold& met = manifolds.list[index];
        u32 first = manifolds.room[index];
        if (met.other == NONE || first == manifolds.room[index + 1]) continue;
        Gathering gathering = {manifolds.slots, first, first, false};
        Couple couple(store, sorted, solids, tools, met);
        const Posed &body = couple.body, &ground = couple.ground;
        if (couple.sort == SPHERES) {
            const Grain &a = store.bodies[sorted.slots[met.holder]],
                        &b = store.bodies[sorted.slots[met.other]];
            auto [normal, gap, true_gap] = between_spheres(a, b, horizon);
            manifolds.slots[gathering.end++].point = {
                normal, {normal * a.radius, normal * -b.radius}, gap, true_gap, 0, 0, {}, 0, 0};
        }
        auto piece_at = [&](Handle handle) { return ground.piece(solids, handle); };
#pragma unroll 1
        for (u32 at = body.solid->members.first;
             couple.sort != SPHERES && at < body.solid->members.end; at++) {
            Ball ball = couple.ball(solids, at);
            auto own = [&] { return body.piece(solids, {at, 0, 0, 0}); };
            ground.visit(solids, ball.center, ball.range, [&](Handle handle) {
                gathering.add(solids.hulls, own(), piece_at(handle), handle, couple.margin);
            });
            if (couple.sort & SEAMED) gathering.hide(solids.hulls, own(), piece_at);
            gathering.keep([&](const Hit& hit) {
                return couple.sort & FLIPPED
                           ? hit.point.flipped().with_arms(*ground.position, *body.position, 0)
                           : hit.point.with_arms(*body.position, *ground.position, 0);
            });
        }
        conclude(manifolds, index, gathering, deferred);
    }
}

// Of a point in a convoy's frame.
DEVICE ContactPoint wall_point(const Walls& walls, u32 wall, Point point, Vec3 holder) {
    u32 movement = walls.list[wall].movement;
    if (movement == NONE) return point.with_arms(holder, {}, wall);
    const Stride& stride = walls.strides[movement];
    Point moved = {stride.turn.apply(point.normal), stride.turn.apply(point.at) + stride.shift,
                   point.gap};
    return moved.with_arms(holder, stride.pivot, wall);
}

// The walls of spheres that have laws, and of the balls in any other grain.
KERNEL meet_walls_as_balls(Store store, Sorted sorted, Walls walls, Solids solids,
                           Manifolds manifolds, double horizon) {
    FOR_EACH(index, manifolds.list.length) {
        Manifold& met = manifolds.list[index];
        u32 first = manifolds.room[index], grain = met.holder;
        if (met.other != NONE || first == manifolds.room[index + 1]) continue;
        const Grain& body = store.bodies[sorted.slots[grain]];
        auto touch_at = [&](u32 at) -> WallContact& { return manifolds.slots[at].contact; };
        each_approach(store, sorted, walls, solids, grain, horizon, [&](const Approach& approach) {
            if (approach.piece.form != BALL) return;
            // Only a sphere goes straight enough for its normals to be aimed.
            double radius = approach.piece.size.x, ahead = store.build_of(body) ? 0 : horizon;
            u32 end = approach.convoy.meet(walls, MetBy{sorted, grain}, body, radius, ahead,
                                           touch_at, first);
#pragma unroll 1
            for (u32 at = first; at < end; at++) {
                WallContact contact = touch_at(at);
                if (sorted.sort_of_anchor(grain, contact.wall) == PLAIN) continue;
                Point nearest = {contact.normal, approach.piece.position + contact.normal * radius,
                                 contact.gap};
                ContactPoint point = wall_point(walls, contact.wall, nearest, body.position);
                point.true_gap = contact.distance - radius;
                if (!store.build_of(body)) {
                    point.arms[1] = point.arms[1] - point.normal * point.gap;
                    met.swerve = fmax(met.swerve, contact.swerve);
                }
                manifolds.slots[first++].point = point;
            }
        });
        met.first = manifolds.room[index], met.count = first - met.first;
    }
}

// It adds to what the kernel before has found.
KERNEL meet_walls_as_ellipsoids(Store store, Sorted sorted, Walls walls, Solids solids,
                                Manifolds manifolds, double horizon, Array<u32> deferred) {
    FOR_EACH(index, manifolds.list.length) {
        const Manifold& met = manifolds.list[index];
        if (met.other != NONE || manifolds.room[index] == manifolds.room[index + 1]) continue;
        Gathering gathering = {manifolds.slots, met.first + met.count, met.first + met.count,
                               false};
        each_approach(store, sorted, walls, solids, met.holder, horizon,
                      [&](const Approach& approach) {
                          if (approach.piece.form == BALL) return;
                          Convex body = approach.piece;
                          body.form = ELLIPSOID;
                          auto piece_at = [&](Handle handle) {
                              return wall_piece(walls, handle, body.position);
                          };
                          // The pieces are listed first, which spares registers.
                          u32 listed = gathering.end;
                          approach.scenery(walls, sorted, met.holder).visit([&](Handle handle) {
                              manifolds.slots[listed++].hit = {{}, 0, handle, false, false};
                          });
#pragma unroll 1
                          for (u32 at = gathering.end; at < listed; at++) {
                              Handle handle = manifolds.slots[at].hit.handle;
                              if (handle.facets != HOLLOW) {
                                  gathering.add(solids.hulls, body, piece_at(handle), handle,
                                                approach.margin);
                              } else if (Point point = on_hollow(walls, handle, body);
                                         point.gap < approach.margin) {
                                  gathering.add_loose(point, handle, 2 * smallest(body.size));
                              }
                          }
                          gathering.hide(solids.hulls, body, piece_at);
                          gathering.keep([&](const Hit& hit) {
                              return wall_point(walls, hit.handle.owner, hit.point,
                                                sorted.balls[met.holder].center);
                          });
                      });
        conclude(manifolds, index, gathering, deferred);
    }
}
