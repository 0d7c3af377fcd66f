// The substep loop of a scene with general contacts or a mechanism. In each part of a pass the
// general constraints follow the plain pairs, and the pass ends with the mechanism.
#include "../search/shapes.cuh"
#include "../solver/passes.cuh"
#include "masses.cuh"
#include "rig.cuh"

// Ends a substep for a constraint's springs. Its points still have the gaps of its start.
DEVICE void stretch(const GeneralConstraints& general, const Gathered& pair, const PairLaws& laws,
                    u32 index, Real3 shift, const Law& law) {
    Rolled last = general.rolled[index], now = {{pair.holder.turn.vector, pair.partner.turn.vector}};
    general.rolled[index] = now;
    Displacement by = {shift, {now.turns[0] - last.turns[0], now.turns[1] - last.turns[1]}, {}};
    const GeneralConstraint& constraint = pair.constraint;
#pragma unroll 1
    for (u32 at = constraint.first; at < constraint.first + constraint.count; at++) {
        const PointConstraint& point = general.points[at];
        if (!general.has_spring(at)) continue;
        Real3 slip = by.slip(point);
        if (pair.belt)
            slip = axpy(along_surface(pair.belt->vector, point.normal.vector), law.substep, slip);
        general.springs[at].end_substep(point.normal.vector, slip,
                                        point.normal.extra + point.impulse.extra,
                                        constraint.friction * push_of(point, &laws, law), law);
    }
}

// Ends a substep for a constraint's points, and has them follow its bodies.
DEVICE void follow(const GeneralConstraints& general, Gathered& pair, const PairLaws* laws,
                   u32 index, const Law& law) {
    Followed& last = general.followed[index];
    Displacement now = {
        pair.partner.shift.vector - pair.holder.shift.vector,
        {pair.holder.turn.vector * last.turns[0], pair.partner.turn.vector * last.turns[1]},
        {last.moved.per_radius[0], last.moved.per_radius[1]}};
    Displacement by = {now.shift - last.moved.shift,
                       {now.turns[0] - last.moved.turns[0], now.turns[1] - last.moved.turns[1]},
                       {now.per_radius[0], now.per_radius[1]}};
    last.moved = now;
    const GeneralConstraint& constraint = pair.constraint;
    if (general.rolled.length > 0) stretch(general, pair, *laws, index, by.shift, law);
    Real3 own = {}, other = {};
#pragma unroll 1
    for (u32 at = constraint.first; at < constraint.first + constraint.count; at++) {
        PointConstraint point = general.points[at];
        Impact* impact = general.impacts.length > 0 ? &general.impacts[at] : nullptr;
        Real opening = by.opening(point), mass = point.arms[0].extra;
        if (impact) impact->settle(opening * law.per_substep, push_of(point, laws, law), mass, law);
        point.normal.extra += opening;
        Real pressing = dot(point.normal.vector, point.impulse.vector, 0);
        if (laws && laws->end_substep(point.impulse.extra, point.normal.extra, pressing, law) &&
            impact)
            impact->owed = 0;
        if (pair.anchored && general.summed.length > 0)
            general.summed[at].vector = general.summed[at].vector + point.impulse.vector;
        Real3 from = point.arms[0].vector, to = point.arms[1].vector;
        general.curvatures[at].follow(point, by);
        // The gap of a spring opens along the mean of its two normals.
        if (general.has_spring(at)) point.normal.extra += (by.opening(point) - opening) / 2;
        own = cross(point.arms[0].vector - from, point.impulse.vector, own);
        other = cross(point.arms[1].vector - to, point.impulse.vector, other);
        general.points[at] = point;
        if (!impact) continue;
        impact->speed = by.opening(point) * law.per_substep;
        impact->plan(mass, law);
    }
    // The warm start has given the grains their impulses again, but at the old points.
    Real3 &holder = pair.holder.now.angular.vector, &partner = pair.partner.now.angular.vector;
    holder = axpy(general.turnings[constraint.ends.holder] * own, -constraint.shares[0], holder);
    if (!pair.anchored)
        partner =
            axpy(general.turnings[constraint.ends.partner] * other, constraint.shares[1], partner);
}

// Gives the partner an impulse at a point and an angular one, and the holder the opposite.
DEVICE void push(const GeneralConstraints& general, Gathered& pair, const PointConstraint& point,
                 Real3 impulse, Real3 torque) {
    auto kick = [&](Side& side, u32 record, Real share, Real3 arm) {
        Real3 moment = cross(arm, impulse, torque * side.per_radius());
        side.now.linear.vector = axpy(impulse, share, side.now.linear.vector);
        side.now.angular.vector =
            axpy(general.turnings[record] * moment, share, side.now.angular.vector);
    };
    const GeneralConstraint& constraint = pair.constraint;
    kick(pair.holder, constraint.ends.holder, -constraint.shares[0], point.arms[0].vector);
    if (!pair.anchored)
        kick(pair.partner, constraint.ends.partner, constraint.shares[1], point.arms[1].vector);
}

// Solves one point, or in the warm start applies what it holds. Returns the push.
DEVICE Real relax(const GeneralConstraints& general, Gathered& pair, const PairLaws* laws, u32 at,
                  const Law& law, bool warm, bool& violent) {
    PointConstraint point = general.points[at];
    Real3 impulse = point.impulse.vector, change = impulse;
    Real pushing = 0;
    if (!warm) {
        impulse = general.solve(at, pair.state(general, at), laws, law, pushing);
        change = impulse - change;
    }
    if (!is_zero(change)) {
        general.points[at].impulse = {impulse, point.impulse.extra};
        push(general, pair, point, change, {});
    }
    if (laws) {
        TwistState<Real> twist = pair.twist(general, at);
        Real3 torque = warm ? twist.torque : twist.solve(pushing, *laws);
        general.torques[at].vector = torque;
        push(general, pair, point, {}, warm ? torque : torque - twist.torque);
    }
    Real notable = law.jolt * point.arms[0].extra;
    violent |= !warm && dot(change, change, 0) > notable * notable;
    return pushing;
}

// It goes there and back, from the last point that bears a load. The points of a face are so alike
// that one way round can pump a rocking that never dies down.
DEVICE void sweep_constraint(const GeneralConstraints& general, const Records& records, u32 index,
                             const Law& law, Moment now) {
    Gathered pair(general, records, index);
    const PairLaws* laws = general.laws.length > 0 ? &general.laws[index] : nullptr;
    u32 first = pair.constraint.first, count = pair.constraint.count;
    bool bouncy = general.impacts.length > 0;
    if (now.pass == NEXT) follow(general, pair, laws, index, law);
#pragma unroll 1
    for (u32 at = first; now.pass == FIRST && bouncy && at < first + count; at++) {
        const PointConstraint& point = general.points[at];
        general.impacts[at].begin(push_of(point, laws, law), point.arms[0].extra, law);
    }
    bool violent = true;
#pragma unroll 1
    for (u32 left = (count > 1 || bouncy) && pair.constraint.yielding == 0 ? 1 + MOST_REPEATS : 1;
         violent && left > 0; left--) {
        violent = false;
#pragma unroll 1
        for (u32 visit = 0, last_loaded = 0; visit < count + last_loaded; visit++) {
            u32 at = visit < count ? visit : count + last_loaded - 1 - visit;
            if (relax(general, pair, laws, first + at, law, now.pass == WARM, violent) > 0)
                last_loaded = max(last_loaded, at);
        }
    }
    records.now[pair.constraint.ends.holder] = pair.holder.now;
    if (!pair.anchored) records.now[pair.constraint.ends.partner] = pair.partner.now;
}

// The impulse on an anchor in the current substep, and its moment about the pivot.
DEVICE Load load_of(const GeneralConstraints& general, const GeneralConstraint& constraint) {
    Real3 force = {}, torque = {};
#pragma unroll 1
    for (u32 at = constraint.first; at < constraint.first + constraint.count; at++) {
        const PointConstraint& point = general.points[at];
        force = force + point.impulse.vector;
        torque = cross(point.arms[1].vector, point.impulse.vector, torque);
        if (general.torques.length > 0) torque = torque + general.torques[at].vector;
    }
    return times({cast<double>(force), cast<double>(torque)}, constraint.unit);
}

// The sums of the grains' loads on the parts, in a fixed order. It is empty if no grain is near.
HOST_STRUCT(PartLoads);

DEVICE void place(Side& anchor, const Load& twist, const Load& travel) {
    anchor = {{{cast<Real>(twist.force), 0}, {cast<Real>(twist.torque), 1}},
              {cast<Real>(travel.force), 0},
              {cast<Real>(travel.torque), 0}};
}

DEVICE void place_parts(const GeneralConstraints& general, const Rig& rig,
                        const PartLoads& part_loads, u32 number) {
    FOR_EACH_HERE(part, 0, part_loads.changes.length) {
        Load twist, travel;
        rig.motion(part, number, twist, travel);
        place(general.anchors[general.anchors.length - rig.parts.length + part], twist, travel);
    }
}

// What `run_passes` does besides the plain contacts.
struct General {
    const GeneralConstraints& general;
    const Records& records;
    const Colours& colours;
    const Array<u32>& anchored_starts;
    const Seam& seam;
    const Walls& walls;
    const Rig& rig;
    const PartLoads& part_loads;
    const SeamBuffers& buffers;
    const Law& law;

    DEVICE bool anchors_move() const {
        return walls.trajectories.length > 0 || part_loads.changes.length > 0;
    }

    DEVICE void open(Moment now, Phases& phases) const {
        phases.begun |= anchors_move();
        if (blockIdx.x != 0) return;
        double time = now.number * rig.substep;
        FOR_EACH_HERE(wall, 0, walls.list.length) {
            if (walls.list[wall].movement == NONE) continue;
            const Trajectory& trajectory = walls.trajectories[walls.list[wall].movement];
            Load rate = {trajectory.linear[0], trajectory.angular[0]},
                 gain = {trajectory.linear[1], trajectory.angular[1]};
            place(general.anchors[wall], join(rate, times(gain, time + 0.5 * rig.substep)),
                  times(join(rate, times(gain, 0.5 * time)), time));
        }
        if (rig.parts.length == 0) return;
        rig.open(now.pass, now.number);
        place_parts(general, rig, part_loads, now.number);
        __syncthreads();
    }

    // Weighs the general constraints on the seam for their copies, and notes their load.
    DEVICE void follow_masses(Phases& phases) const {
        u32 first = colours.start(SEAM, 0);
        phases.each(colours.swept() - first, [&](u32 index) {
            Gathered pair(general, records, first + index);
            bool stale = take_shares(general, first + index, pair), loaded = false;
#pragma unroll 1
            for (u32 at = pair.constraint.first; at < pair.constraint.first + pair.constraint.count;
                 at++) {
                if (stale) weigh(general, pair, at, {});
                loaded |= !is_zero(general.points[at].impulse.vector);
            }
            if (loaded) note_load(seam, buffers, pair.constraint.ends);
        });
    }

    // The general constraints of one part of a pass. After the rim come those of each grain
    // with anchors, in the thread that then takes its plain walls.
    DEVICE void sweep(u32 part, Moment now, Phases& phases) const {
#pragma unroll 1
        for (u32 colour = 0; colour < colours.count + (part == RIM); colour++) {
            bool anchored = colour == colours.count;
            u32 begin = anchored ? general.first_anchored() : colours.start(part, colour);
            u32 count = anchored ? seam.owned : colours.start(part, colour + 1) - begin;
            phases.each(count, [&](u32 item) {
                u32 first = anchored ? anchored_starts[item] : item;
#pragma unroll 1
                for (u32 at = first; at < (anchored ? anchored_starts[item + 1] : item + 1); at++) {
                    sweep_constraint(general, records, begin + at, law, now);
                    if (!anchored) continue;
                    if (now.pass == NEXT)
                        general.earlier[at] = join(general.earlier[at], general.loads[at]);
                    general.loads[at] = load_of(general, general.list[begin + at]);
                }
            });
        }
    }

    // Leaves in `part_loads` how this rank's loads on the parts have changed in the pass.
    DEVICE void gather(Phases& phases) const {
        phases.each(part_loads.of_chunk.length, [&](u32 chunk) {
            Load sum = {};
            for (u32 at = part_loads.chunk_starts[chunk]; at < part_loads.chunk_starts[chunk + 1];
                 at++)
                sum = join(sum, general.loads[part_loads.members[at]]);
            part_loads.of_chunk[chunk] = sum;
        });
        // The next opening also waits here for the last readers of the anchors.
        if (anchors_move()) phases.next();
        if (blockIdx.x != 0) return;
        FOR_EACH_HERE(part, 0, part_loads.changes.length) {
            Load sum = {};
            for (u32 at = part_loads.part_starts[part]; at < part_loads.part_starts[part + 1]; at++)
                sum = join(sum, part_loads.of_chunk[at]);
            part_loads.changes[part] = join(sum, times(part_loads.last[part], -1));
            part_loads.last[part] = sum;
        }
        __syncthreads();
    }

    DEVICE void close(Moment now) const {
        if (blockIdx.x != 0 || rig.parts.length == 0) return;
        if (part_loads.changes.length > 0) rig.push(part_loads.changes);
        if (now.pass != WARM) rig.sweep(now.number);
    }
};

constexpr u32 GENERAL_BLOCK = 256;

KERNEL __launch_bounds__(GENERAL_BLOCK, 1)
    sweep_general(Contacts contacts, Records records, Colours colours, Array<Tag> tags,
                  Array<u32> wall_starts, Seam seam, SeamBuffers buffers, Law law, Program program,
                  GeneralConstraints general, Colours general_colours, Array<u32> anchored_starts,
                  Walls walls, Rig rig, PartLoads part_loads, Array<u32> barrier) {
    run_passes(contacts, records, colours, tags, wall_starts, seam, buffers, law, program, barrier,
               General{general, records, general_colours, anchored_starts, seam, walls, rig,
                       part_loads, buffers, law});
}

// Makes the parts' anchors what the last pass has left of the parts. It is one block.
KERNEL refresh_parts(GeneralConstraints general, Rig rig, PartLoads part_loads, u32 number) {
    place_parts(general, rig, part_loads, number);
}
