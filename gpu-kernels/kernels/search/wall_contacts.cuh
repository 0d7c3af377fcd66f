// The planes that keep a sphere out of the walls: solver-core's geometry/wall.rs.
#pragma once
#include "shapes.cuh"

// These two are explained in solver-core, where they have the same names.
constexpr double FLUSH = 1e-4;
constexpr u32 AIMS = 3;

// Whether all of `other`'s piece is behind the plane of `nearer`, give or take `slack`.
DEVICE bool hides(const Walls& walls, const WallContact& nearer, const WallContact& other,
                  Vec3 center, double slack) {
    Vec3 normal = nearer.normal;
    auto behind = [&](Vec3 point) {
        return dot(point - center, normal) + nearer.distance <= slack;
    };
    const Wall &wall = walls.list[other.wall], &mine = walls.list[nearer.wall];
    if (other.dimpled) return false;
    if (wall.shape == PLANE) return squared(other.normal - normal) < 1e-24;
    if (wall.shape == BLOCK_SHAPE) {
        return behind({normal.x > 0 ? wall.b.x : wall.a.x, normal.y > 0 ? wall.b.y : wall.a.y,
                       normal.z > 0 ? wall.b.z : wall.a.z});
    }
    Vec3 first = walls.points[other.piece], second = walls.points[other.piece + 1];
    if (wall.shape == MESH)
        return behind(first) && behind(second) && behind(walls.points[other.piece + 2]);

    // A plane met on a band about the same axis turns with the centre, so only the half-plane
    // matters. Any other plane must clear the whole ring.
    Vec3 toward = {other.toward_x, other.toward_y, 0};
    if (mine.shape != REVOLVED || nearer.dimpled || mine.a.x != wall.a.x || mine.a.y != wall.a.y) {
        Ray level = direction({normal.x, normal.y, 0});
        toward = level.distance > 0 ? level.normal : Vec3{};
    }
    return behind(Vec3{wall.a.x, wall.a.y, first.y} + toward * first.x) &&
           behind(Vec3{wall.a.x, wall.a.y, second.y} + toward * second.x);
}

// Keeps the nearest piece, drops those that it hides, and so on. Returns where those kept end.
template <class At>
DEVICE u32 drop_hidden(const Walls& walls, At at, u32 first, u32 count, Vec3 center,
                       double radius) {
    for (u32 kept = first; kept + 1 < count; kept++) {
        u32 nearest = kept;
        for (u32 index = kept + 1; index < count; index++) {
            const WallContact &a = at(index), &b = at(nearest);
            if (a.distance < b.distance || (a.distance == b.distance && a.order < b.order))
                nearest = index;
        }
        WallContact nearer = at(nearest);
        at(nearest) = at(kept);
        for (u32 index = count - 1; index > kept; index--) {
            if (hides(walls, nearer, at(index), center, FLUSH * radius)) {
                nearer.covers = true;
                at(index) = at(--count);
            }
        }
        at(kept) = nearer;
    }
    return count;
}

// The plane on which a sphere that moves straight on by `travel` would strike the piece, or pass
// it.
DEVICE Ray aimed(const Walls& walls, const WallContact& contact, Vec3 center, double radius,
                 Vec3 travel) {
    const Wall& wall = walls.list[contact.wall];
    Vec3 toward = {contact.toward_x, contact.toward_y, 0};
    Ray plane = {contact.normal, contact.distance};
    if (contact.dimpled) {
        // A sphere that slid along a dimple's tangents would sink in step by step. It gets the
        // chord.
        Vec3 slide = travel - plane.normal * dot(plane.normal, travel), there = center + slide;
        double lost =
            plane.distance - walls.dimples[wall.dimples].distance(off_axis(wall, there), there.z);
        if (!(lost > 1e-9 * radius && lost < norm(slide))) return plane;
        Ray tilted = direction(plane.normal - slide * (lost / squared(slide)));
        return {tilted.normal, radius + (plane.distance - radius) / tilted.distance};
    }
#pragma unroll 1
    for (u32 aim = 0; aim < AIMS && !contact.covers && wall.shape != PLANE; aim++) {
        double gap = plane.distance - radius, approach = -dot(plane.normal, travel);
        if (gap <= 0 || approach <= gap) break;
        Vec3 moved = travel * (gap / approach), there = center + moved;
        Ray turned = wall.shape == BLOCK_SHAPE ? away_from_block(wall, there)
                     : wall.shape == MESH
                         ? away_from_triangle(walls, contact.piece, there)
                         : Meridian(walls, wall, contact.piece, toward, there).ray(toward);
        turned.distance -= dot(turned.normal, moved);
        if (turned.distance < radius) break;
        plane = turned;
    }
    return plane;
}

// Tells the walls that a grain does not pass through.
struct WallFilter {
    const Sorted& sorted;
    u32 grain;

    DEVICE bool operator()(u32 wall) const { return sorted.type_of_anchor(grain, wall) != APART; }
};

// The walls that share a movement are searched together, in the frame in which they stand still.
// The first group is of those that do not move.
struct WallGroup {
    u32 movement;
    // What is searched, in that frame.
    Ball ball;

    DEVICE WallGroup(const Walls& walls, u32 index, Ball around, double radius, double horizon)
        : movement(index - 1), ball(around) {
        if (movement == NONE) return;
        const Trajectory& trajectory = walls.trajectories[movement];
        ball = {trajectory.at_rest(around.center),
                around.range + trajectory.travel(around.center, radius, horizon)};
    }

    template <class Wanted, class Each>
    DEVICE void visit(const Walls& walls, Wanted wanted, Each each) const {
        for (u32 index = 0; index < walls.list.length; index++) {
            const Wall& wall = walls.list[index];
            if (!wall.on || wall.movement != movement || !wanted(index)) continue;
            visit_pieces(walls, wall, ball.center, ball.range,
                         [&](const Piece& piece) { each(index, piece); });
        }
    }

    // Lists the contacts of a sphere that moves with `body` from `first` on, with their normals in
    // the group's frame. Returns where they end.
    template <class At>
    DEVICE u32 list(const Walls& walls, WallFilter wanted, const Grain& body, double radius,
                    double horizon, At at, u32 first) const {
        Vec3 relative = body.velocity;
        if (movement != NONE) {
            const Trajectory& trajectory = walls.trajectories[movement];
            relative = trajectory.turn.undo(relative - trajectory.rate_at(body.position, 0));
        }
        u32 end = first;
        visit(walls, wanted, [&](u32 wall, const Piece& piece) {
            double centripetal = dot(piece.bend, relative);
            at(end) = {piece.ray.normal,
                       piece.ray.distance,
                       0,
                       centripetal * centripetal,
                       piece.toward.x,
                       piece.toward.y,
                       {},
                       wall,
                       piece.index,
                       end,
                       false,
                       piece.dimpled};
            end++;
        });
        end = drop_hidden(walls, at, first, end, ball.center, radius);
        for (u32 index = first; index < end; index++) {
            Ray plane = aimed(walls, at(index), ball.center, radius, relative * horizon);
            at(index).normal = -plane.normal;
            at(index).gap = plane.distance - radius;
        }
        return end;
    }
};
