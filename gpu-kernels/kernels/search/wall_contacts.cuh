// The planes that keep a sphere out of the walls: solver-core's geometry/wall_points.rs.
#pragma once
#include "shapes.cuh"

// These are explained in solver-core's geometry/planes.rs, where they have the same names.
constexpr double FLUSH = 2e-3, LOOK_AHEAD = 1.5, SHALLOW = 0.2, LEVEL = 0.01, BESIDE = 0.25;
constexpr u32 AIMS = 8;

// Tells the walls that a grain does not pass through.
struct WallFilter {
    const Reaches& reaches;
    u32 grain;

    DEVICE bool operator()(u32 wall) const { return reaches.type_of_anchor(grain, wall) != APART; }
};

DEVICE bool precedes(const WallContact& a, const WallContact& b) {
    return a.distance < b.distance || (a.distance == b.distance && a.order < b.order);
}

// The walls that share a movement are searched together, in the frame in which they stand still.
// The first group is of those that do not move.
struct WallGroup {
    const Walls& walls;
    u32 movement;
    Body grain;
    // The grain's, m, and the length of the step, s.
    double reach, horizon;
    // The grain, or the piece of it that is looked for.
    Vec3 center;
    double radius;

    DEVICE WallGroup(const Walls& walls, u32 index, const Body& grain, double reach, double horizon)
        : walls(walls),
          movement(index - 1),
          grain(grain),
          reach(reach),
          horizon(horizon),
          center(grain.position),
          radius(grain.radius) {}

    // These three are as the image with this shift sees them.
    DEVICE Vec3 center_at(Vec3 shift) const {
        return movement == NONE ? center - shift
                                : walls.trajectories[movement].at_rest(center - shift);
    }

    DEVICE double reach_at(Vec3 shift) const {
        if (movement == NONE) return reach;
        return reach +
               walls.trajectories[movement].travel(grain.position - shift, grain.radius, horizon);
    }

    // Against the wall's own velocity at `point`, in the world.
    DEVICE Vec3 velocity_against(Vec3 point) const {
        Vec3 own = grain.velocity + cross(grain.spin, center - grain.position);
        if (movement == NONE) return own;
        const Trajectory& trajectory = walls.trajectories[movement];
        return trajectory.turn.undo(own - trajectory.rate_at(point, 0));
    }

    // Calls `each` with the wanted walls, and the shifts of their images that the grain may meet.
    template <class Wanted, class Each>
    DEVICE void visit_images(Wanted wanted, Each each) const {
#pragma unroll 1
        for (u32 index = 0; index < walls.list.length; index++) {
            const Wall& wall = walls.list[index];
            if (!walls.on[index] || wall.movement != movement || !wanted(index)) continue;
            each_image(walls.images, index, {grain.position, grain.radius + reach},
                       [&](Vec3 shift) { each(index, shift); });
        }
    }

    // The same with each of their pieces that is in range.
    template <class Wanted, class Each>
    DEVICE void visit(Wanted wanted, Each each) const {
        visit_images(wanted, [&](u32 index, Vec3 shift) {
            visit_pieces(walls, walls.list[index], center_at(shift), radius + reach_at(shift),
                         [&](const Piece& piece) { each(index, shift, piece); });
        });
    }

    DEVICE double slack() const { return FLUSH * 2 * radius; }

    // Whether all of `other`'s piece is behind the plane of `nearer`, or flush with it.
    DEVICE bool hides(const WallContact& nearer, const WallContact& other) const {
        Vec3 normal = nearer.normal, seen = center_at(other.shift);
        auto behind = [&](Vec3 at) {
            return dot(at - seen, normal) + nearer.gap + radius <= slack();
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

        // A plane met within a band about the same axis turns with the centre, so only the
        // half-plane matters. Any other plane must clear the whole ring.
        Vec3 toward = other.toward();
        if (mine.shape != REVOLVED || nearer.dimpled || dot(normal, nearer.toward()) > 0 ||
            !is_zero(off_axis(mine, center_at(nearer.shift)) - off_axis(wall, seen))) {
            Ray level = direction({normal.x, normal.y, 0});
            toward = level.distance > 0 ? level.normal : Vec3{};
        }
        return behind(Vec3{wall.a.x, wall.a.y, first.y} + toward * first.x) &&
               behind(Vec3{wall.a.x, wall.a.y, second.y} + toward * second.x);
    }

    // From a piece to the centre once that has `moved`. The distance is endlessly negative for one
    // that has no edge to pass.
    DEVICE Ray away(const WallContact& contact, Vec3 moved) const {
        const Wall& wall = walls.list[contact.wall];
        Vec3 point = center_at(contact.shift) + moved, toward = contact.toward();
        if (wall.shape == PLANE || contact.dimpled) return {{}, -infinity()};
        if (wall.shape == BLOCK_SHAPE) return away_from_block(wall, point);
        if (wall.shape == MESH) return away_from_triangle(walls, contact.piece, point);
        if (contact.outside) toward = direction(off_axis(wall, point)).normal;
        Meridian at(walls, wall, contact.piece, toward, point);
        return contact.outside && (at.away.x < 0 || toward.z != 0) ? Ray{{}, -infinity()}
                                                                   : at.ray(toward);
    }

    enum Crease { NO_CREASE, FLUSH_FACE, RAMP };

    // What a piece is to a sphere on `floor`. A ramp gets its plane.
    DEVICE Crease crease(const WallContact& floor, WallContact& contact) const {
        const Wall& wall = walls.list[contact.wall];
        Vec3 up = floor.normal, across = sizes(up);
        if (wall.shape == PLANE || contact.dimpled ||
            floor.gap + radius - contact.distance * dot(contact.normal, up) > slack())
            return NO_CREASE;
        if (wall.shape == BLOCK_SHAPE) {
            double most = greatest(across);
            across = across.x == most   ? Vec3{1, 0, 0}
                     : across.y == most ? Vec3{0, 1, 0}
                                        : Vec3{0, 0, 1};
        } else {
            Vec3 first = walls.points[contact.piece],
                 side = walls.points[contact.piece + 1] - first;
            across = wall.shape == MESH ? cross(side, walls.points[contact.piece + 2] - first)
                                        : contact.toward() * -side.y + Vec3{0, 0, side.x};
        }
        if (is_zero(across)) return NO_CREASE;
        Vec3 normal = direction(across).normal * copysign(1.0, dot(across, up));
        double gap = contact.distance * dot(contact.normal, normal) - radius;
        double angle = norm(normal - up), sunk = fmin(floor.gap, 0.0),
               most = reach_at(contact.shift);
        if (angle < LEVEL && floor.gap - gap + angle * most <= slack()) return FLUSH_FACE;
        Vec3 way = contact.normal * -contact.distance;
        double off = norm(cross(way, normal)), sideways = dot(way, cross(normal, up));
        bool ahead = 1e-6 * radius <= off && off < most + SHALLOW * radius &&
                     fabs(sideways) <= BESIDE * radius * angle;
        if (!(ahead && angle < SHALLOW && gap >= sunk - slack())) return NO_CREASE;
        contact.normal = normal, contact.gap = gap - sunk;
        return RAMP;
    }

    // Gives a contact the plane on which the sphere would strike its piece, or pass it. That may
    // stand in for some of those that follow it up to `end`.
    template <class At>
    DEVICE void aim(At at, u32 index, u32 end) const {
        WallContact& contact = at(index);
        Vec3 travel = velocity_against(center - contact.shift) * horizon;
        if (contact.dimpled) {
            // A sphere that slid along a dimple's tangents would sink in step by step. It gets the
            // chord.
            const Wall& wall = walls.list[contact.wall];
            Vec3 slide = travel - contact.normal * dot(contact.normal, travel);
            Vec3 there = center_at(contact.shift) + slide;
            double lost = contact.distance -
                          walls.dimples[wall.dimples].distance(off_axis(wall, there), there.z);
            if (!(lost > 1e-9 * radius && lost < norm(slide))) return;
            Ray tilted = direction(contact.normal - slide * (lost / squared(slide)));
            contact.normal = tilted.normal, contact.gap /= tilted.distance;
            return;
        }
        travel = travel * LOOK_AHEAD;
#pragma unroll 1
        for (u32 round = 0; round < AIMS; round++) {
            double approach = -dot(contact.normal, travel);
            if (!(contact.gap > 0 && approach > contact.gap)) return;
            Vec3 moved = travel * (contact.gap / approach);
            Ray own = {};
#pragma unroll 1
            for (u32 other = index; other < end; other++) {
                if (other > index && !hides(contact, at(other))) continue;
                Ray ray = away(at(other), moved);
                if (other == index) own = ray;
                if (other == index
                        ? ray.distance - radius < 1e-9 * radius
                        : ray.distance < fmin(own.distance - 1e-9 * radius, radius + slack()))
                    return;
            }
            double gap = own.distance - radius - dot(own.normal, moved);
            if (gap < 0) {
                Ray passing =
                    direction(contact.normal * dot(own.normal, travel) + own.normal * approach);
                contact.normal = passing.normal;
                contact.gap = (own.distance - radius) * approach / passing.distance;
                return;
            }
            contact.normal = own.normal, contact.gap = gap;
        }
    }

    // Gives the nearest piece its plane, drops those that it hides, and so on. Returns where those
    // kept end.
    template <class At>
    DEVICE u32 choose(At at, u32 first, u32 end) const {
#pragma unroll 1
        for (u32 next = first; next < end;) {
            u32 nearest = next, floor = NONE;
#pragma unroll 1
            for (u32 index = next + 1; index < end; index++)
                if (precedes(at(index), at(nearest))) nearest = index;
            // The edge of a step too low to count may be nearer than the floor before it.
#pragma unroll 1
            for (u32 index = next; index < end; index++) {
                const WallContact &edge = at(nearest), &it = at(index);
                if (index != nearest && it.distance <= edge.distance + slack() &&
                    (floor == NONE || precedes(it, at(floor))) && hides(it, edge) &&
                    !hides(edge, it))
                    floor = index;
            }
            if (floor != NONE) nearest = floor;
            WallContact nearer = at(nearest);
            at(nearest) = at(next), at(next) = nearer;
            Crease found = NO_CREASE;
#pragma unroll 1
            for (u32 kept = first; kept < next && found == NO_CREASE; kept++)
                found = crease(at(kept), at(next));
            if (found == FLUSH_FACE) {
                at(next) = at(--end);
                continue;
            }
            if (found == NO_CREASE) aim(at, next, end);
#pragma unroll 1
            for (u32 index = end - 1; index > next; index--)
                if (hides(at(next), at(index))) at(index) = at(--end);
            next++;
        }
        return end;
    }

    // Lists the contacts of a ball from `first` on, with their normals in the group's frame.
    // Returns where they end.
    template <class Wanted, class At>
    DEVICE u32 list(Wanted wanted, At at, u32 first) const {
        u32 end = first;
        visit(wanted, [&](u32 wall, Vec3 shift, const Piece& piece) {
            double centripetal = dot(piece.bend, velocity_against(center - shift));
            at(end) = {piece.ray.normal,
                       shift,
                       piece.ray.distance,
                       piece.ray.distance - radius,
                       centripetal * centripetal,
                       piece.toward.x,
                       piece.toward.y,
                       {},
                       wall,
                       piece.index,
                       end,
                       dot(piece.ray.normal, piece.toward) > 0,
                       piece.dimpled};
            end++;
        });
        end = choose(at, first, end);
        for (u32 index = first; index < end; index++) at(index).normal = -at(index).normal;
        return end;
    }
};
