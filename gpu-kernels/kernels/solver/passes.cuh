// The substep loop: projected Gauss-Seidel, colour by colour, in one cooperative kernel.
//
// A pass has an opening and four parts. A grain on a seam has copies; see seam.cuh.
// Between ranks the host launches the five one by one, and exchanges the states during part 0 and
// the changes during part 2.
//
//   opening  end the last substep; send the states
//   part 0   the first colours of the interior, or without a seam, all pairs
//   part 1   receive the states; the pairs with ghosts; send the changes
//   part 2   the other colours of the interior
//   part 3   add the changes; the other pairs of copied grains; the walls
//   gather   in a general scene, sum the grains' loads on the parts
//   closing  the mechanism. Between these two, the host sums the loads over the ranks
#pragma once
#include "seam.cuh"

constexpr u32 OPENING = 1 << 4, GATHER = 1 << 5, CLOSING = 1 << 6;

HOST_STRUCT(Program);

// Where a pass is in the step.
struct Moment {
    u32 pass;
    // Of its substep, from 0.
    u32 number;
};

// Puts a barrier between phases, and none before the first.
struct Phases {
    const Array<u32>& barrier;
    bool begun;

    DEVICE void next() {
        if (begun) sync_grid(barrier);
        begun = true;
    }

    template <class Work>
    DEVICE void each(u32 count, Work work) {
        if (count == 0) return;
        next();
        FOR_EACH(index, count) work(index);
    }
};

// The next substep starts from the same impulses, which give the same change of velocity again,
// so warm starting needs no pass over the contacts.
DEVICE void begin_substep(const Records& records, u32 grain, const Law& law, u32 pass) {
    Record now = records.now[grain], next = now;
    if (pass == WARM) {
        // See `Substep::lagged` on the host.
        Real along = dot(now.linear.vector, law.fall, 0), slow = 4 * law.slowest_bounce;
        if (law.last_share > 0 && along * along > slow * slow * dot(law.fall, law.fall, 0))
            now.linear.vector = axpy(law.fall, (law.last_share - 1) / 2, now.linear.vector);
        next.linear.vector = now.linear.vector + law.fall;
    } else {
        Record before = records.before[grain];
        Real4 shift = records.shifts[grain];
        records.shifts[grain] = {axpy(now.linear.vector, law.substep, shift.vector), 0};
        if (GENERAL)
            records.turns[grain] = {
                axpy(now.angular.vector, law.substep, records.turns[grain].vector), 0};
        next.linear.vector = axpy(now.linear.vector, 2, -before.linear.vector);
        next.angular.vector = axpy(now.angular.vector, 2, -before.angular.vector);
    }
    records.before[grain] = now;
    records.now[grain] = next;
}

// Readies a contact's impact for the pass.
DEVICE void prepare(Bounce& bounce, const ContactState& state, Real mobility, const Law& law,
                    u32 pass) {
    Real speed = (state.gap - bounce.last_gap) * law.per_substep,
         push = dot(state.normal, state.impulse, 0);
    if (pass == WARM) {
        bounce.last_gap = fma(bounce.last_gap, -law.substep, state.gap);
        bounce.impact.owed *= mobility;
    } else if (pass != AGAIN) {
        bounce.last_gap = state.gap;
        if (pass == NEXT)
            bounce.impact.settle(speed, push, 1, law);
        else
            bounce.impact.speed = speed, bounce.impact.push = push * law.last_share;
        bounce.impact.plan(1, law);
    }
}

// Solves one contact and kicks its two records. Returns whether they changed: most open contacts
// cost no store.
DEVICE bool relax(const Contacts& contacts, u32 constraint, const ContactState& state,
                  const Law& law, u32 pass, Record& holder, Record& partner) {
    Real mobility = holder.linear.extra + partner.linear.extra;
    Real rebound = 0, least = 0;
    if (contacts.bounces.length > 0) {
        Bounce& bounce = contacts.bounces[constraint];
        prepare(bounce, state, mobility, law, pass);
        rebound = bounce.impact.rebound, least = bounce.impact.least;
    }
    Real3 impulse =
        pass == WARM ? state.impulse * mobility * law.substep : solve(law, state, rebound, least);
    Real3 change = pass == WARM ? impulse : impulse - state.impulse;
    if (pass != WARM && is_zero(change)) return false;

    store_streaming(contacts.impulses[constraint], Real4{impulse, state.friction});
    Real3 linear = change * (1 / mobility), angular = cross(linear, state.normal, {}) * TURNING;
    holder.linear.vector = axpy(linear, -holder.linear.extra, holder.linear.vector);
    holder.angular.vector = axpy(angular, holder.linear.extra, holder.angular.vector);
    partner.linear.vector = axpy(linear, partner.linear.extra, partner.linear.vector);
    partner.angular.vector = axpy(angular, partner.linear.extra, partner.angular.vector);
    return true;
}

// Only its own thread ever writes a constraint, so the first is fetched from memory while the
// barrier is awaited, and only the bodies, which are in the L2 cache, are read after it.
DEVICE void sweep_group(const Contacts& contacts, const Records& records, u32 begin, u32 end,
                        const Law& law, u32 pass, Phases& phases) {
    u32 constraint = begin + this_thread();
    Ends ends = {};
    Real4 plane = {}, held = {};
    auto fetch = [&] {
        if (constraint >= end) return;
        ends = load_streaming(contacts.ends[constraint]);
        plane = load_streaming(contacts.planes[constraint]);
        held = load_streaming(contacts.impulses[constraint]);
    };
    fetch();
    phases.next();
    for (; constraint < end; constraint += all_threads(), fetch()) {
        Record holder = records.now[ends.holder], partner = records.now[ends.partner];
        Real4 from = records.shifts[ends.holder], to = records.shifts[ends.partner];
        ContactState state(plane, held, holder, partner, to.vector - from.vector);
        if (relax(contacts, constraint, state, law, pass, holder, partner)) {
            records.now[ends.holder] = holder;
            records.now[ends.partner] = partner;
        }
    }
}

// Takes a wall's plane to the middle of the substep that begins. The warm start has given the
// sphere its impulse again, but at the old point.
DEVICE void move_wall(MovingWall& wall, Real4& plane, const Real3& impulse, Real3 shift, Record& sphere,
                      const Law& law, u32 pass) {
    Real3 old = plane.vector;
    Real seconds = pass == WARM ? law.substep / 2 : law.substep;
    if (pass == NEXT) plane.extra = dot(old, wall.velocity() * law.substep, plane.extra);
    plane.vector = wall.follow(old, pass == WARM ? wall.moved * seconds : shift - wall.moved, seconds);
    wall.moved = shift;
    if (pass == WARM) return;
    Real3 turn = plane.vector - old;
    plane.extra = dot(turn, shift, plane.extra);
    sphere.angular.vector = axpy(cross(impulse, turn, {}), TURNING, sphere.angular.vector);
}

// One thread takes all the wall contacts of a body, so they need no colours.
DEVICE void sweep_walls(const Contacts& contacts, const Records& records,
                        const Array<u32>& wall_starts, u32 body, const Law& law, u32 pass) {
    u32 begin = wall_starts[body], end = wall_starts[body + 1];
    if (begin == end) return;
    Real4 shift = records.shifts[body];
    bool moves = contacts.wall_motions.length > 0 && (pass == WARM || pass == NEXT);
#pragma unroll 1
    for (u32 index = begin; moves && index < end; index++) {
        u32 constraint = contacts.first_wall() + index;
        move_wall(contacts.wall_motions[index], contacts.planes[constraint],
                  contacts.impulses[constraint].vector, shift.vector, records.now[body], law, pass);
    }
    Record holder = records.now[body];
    for (u32 index = begin; index < end; index++) {
        u32 constraint = contacts.first_wall() + index;
        Record wall = {};
        if (contacts.wall_motions.length > 0)
            wall.linear.vector = contacts.wall_motions[index].velocity();
        ContactState state(contacts.planes[constraint], contacts.impulses[constraint], holder, wall,
                           -shift.vector);
        if (pass == NEXT)
            contacts.earlier[index] = {contacts.earlier[index].vector + state.impulse, 0};
        relax(contacts, constraint, state, law, pass, holder, wall);
    }
    records.now[body] = holder;
}

// `general` is only used in a module for general contacts.
template <class General>
DEVICE void run_passes(const Contacts& contacts, const Records& records,
                       const Array<u32>& group_starts, const Array<u32>& wall_starts,
                       const Seam& seam, const SeamBuffers& buffers, const Law& law, const Program& program,
                       const Array<u32>& barrier, const General& general) {
    Phases phases = {barrier, false};
    u32 grains = wall_starts.length - 1;
    for (u32 substep = 0, sweep = 0; substep < program.substeps;) {
        u32 pass = sweep > 0 ? AGAIN : substep > 0 ? NEXT : program.pass;
        Moment now = {pass, program.number + substep};
        if (++sweep == program.sweeps) sweep = 0, substep++;

        if (program.parts & OPENING) {
            if (pass == WARM || pass == NEXT) {
                // No barrier: the last pass ended on the walls, with each body in the same thread.
                FOR_EACH(grain, grains) begin_substep(records, grain, law, pass);
                phases.begun = true;
            }
            if constexpr (GENERAL) {
                if (pass != REFRESH) general.open(now, phases);
            }
            phases.each(seam.shared.length,
                        [&](u32 at) { send_states(records, seam, buffers, seam.shared[at]); });
        }
#pragma unroll 1
        for (u32 part = 0; part < 4; part++) {
            if (!(program.parts >> part & 1)) continue;
            if (part == 1) {
                phases.each(seam.copies.length,
                            [&](u32 at) { receive_state(records, buffers, seam.copies[at]); });
                if (seam.copies.length > 0) {
                    u32 first = group_starts[program.colours],
                        end = group_starts[2 * program.colours];
                    phases.each(end - first, [&](u32 at) {
                        follow_masses(contacts, records, buffers, first + at, pass != REFRESH);
                    });
                    if constexpr (GENERAL) general.follow_masses(phases);
                    // A group reads its first constraint before its own barrier.
                    phases.next();
                }
            }
            if (pass == REFRESH) continue;
            if (part == 3) {
                phases.each(seam.shared.length, [&](u32 at) {
                    add_changes(records, seam, buffers, seam.shared[at], law);
                });
            }
            u32 last = min((part + 1) * program.colours, group_starts.length - 1);
            for (u32 group = part * program.colours; group < last; group++) {
                u32 begin = group_starts[group], end = group_starts[group + 1];
                if (begin < end) sweep_group(contacts, records, begin, end, law, pass, phases);
            }
            if constexpr (GENERAL) general.sweep(part, now, phases);
            if (part == 1) {
                phases.each(seam.copies.length,
                            [&](u32 at) { send_change(records, buffers, seam.copies[at]); });
            }
            if (part == 3) {
                if (!GENERAL && grains > 0) phases.next();
                FOR_EACH(grain, grains)
                sweep_walls(contacts, records, wall_starts, grain, law, pass);
            }
        }
        if constexpr (GENERAL) {
            if (program.parts & GATHER && pass != REFRESH) general.gather(phases);
            if (program.parts & CLOSING && pass != REFRESH) general.close(now);
        }
    }
}
