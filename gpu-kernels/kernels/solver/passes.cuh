// The substep loop: projected Gauss-Seidel, colour by colour, in one cooperative kernel.
//
// A pass has these stages. Between ranks a launch ends after the opening, and the states cross the
// links while another sweeps the interior. See seam.cuh.
//
//   opening   end the last substep; let pairs on standby join; send the states
//   interior  the pairs of grains that have no copies
//   seam      receive the states; the pairs of copies; add their changes to the grains
//   rim       the other pairs, which without a seam are all; the walls
//   gather    in a general scene, sum the grains' loads on the parts
//   closing   the mechanism. Between these two, the host sums the loads over the ranks
#pragma once
#include "seam.cuh"
#include "tracking.cuh"

enum Stage : u32 { OPENING, INTERIOR_STAGE, SEAM_STAGE, RIM_STAGE, GATHER, CLOSING, STAGES };

struct Program {
    HOST_FIELDS(Program);

    // How many checks of the pairs on standby precede that of a substep, or NONE if it has none.
    DEVICE u32 check_of(u32 substep) const {
        bool due = substep >= first_check && (substep - first_check) % check_every == 0;
        return due ? (substep - first_check) / check_every : NONE;
    }
};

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
// barrier is awaited, and only the bodies, which are in the L2 cache, are read after it. If
// `horizon` is not negative, the tracked pairs are first aimed for so many seconds.
DEVICE void sweep_group(const Contacts& contacts, const Records& records, const Group& group,
                        Real horizon, const Law& law, u32 pass, Phases& phases) {
    if (horizon >= 0) {
        phases.next();
        FOR_EACH(item, group.size()) {
            if (u32 at = group[item]; at != NONE && contacts.separations[at].extra == TRACKED)
                follow_pair(contacts, records, at, horizon, false, law);
        }
    }
    u32 item = this_thread(), constraint = NONE;
    Ends ends = {};
    Real4 plane = {}, held = {};
    auto fetch = [&] {
        for (; item < group.size() && (constraint = group[item]) == NONE;) item += all_threads();
        if (item >= group.size()) return;
        ends = load_streaming(contacts.ends[constraint]);
        plane = load_streaming(contacts.planes[constraint]);
        held = load_streaming(contacts.impulses[constraint]);
    };
    fetch();
    if (!(horizon >= 0)) phases.next();
    for (; item < group.size(); item += all_threads(), fetch()) {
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
DEVICE void move_wall(MovingWall& wall, Real4& plane, const Real3& impulse, Real3 shift,
                      Record& sphere, const Law& law, u32 pass) {
    Real3 old = plane.vector;
    Real seconds = pass == WARM ? law.substep / 2 : law.substep;
    if (pass == NEXT) plane.extra = dot(old, wall.velocity() * law.substep, plane.extra);
    plane.vector =
        wall.follow(old, pass == WARM ? wall.moved * seconds : shift - wall.moved, seconds);
    wall.moved = shift;
    if (pass == WARM) return;
    Real3 turn = plane.vector - old;
    plane.extra = dot(turn, shift, plane.extra);
    sphere.angular.vector = axpy(cross(impulse, turn, {}), TURNING, sphere.angular.vector);
}

// It comes before `sweep_walls`, in the same thread. As part of that it would spill registers.
DEVICE void move_walls(const Contacts& contacts, const Records& records,
                       const Array<u32>& wall_starts, u32 body, const Law& law, u32 pass) {
#pragma unroll 1
    for (u32 index = wall_starts[body]; index < wall_starts[body + 1]; index++) {
        u32 constraint = contacts.first_wall() + index;
        move_wall(contacts.wall_motions[index], contacts.planes[constraint],
                  contacts.impulses[constraint].vector, records.shifts[body].vector,
                  records.now[body], law, pass);
    }
}

// One thread takes all the wall contacts of a body, so they need no colours.
DEVICE void sweep_walls(const Contacts& contacts, const Records& records,
                        const Array<u32>& wall_starts, u32 body, const Law& law, u32 pass) {
    u32 begin = wall_starts[body], end = wall_starts[body + 1];
    if (begin == end) return;
    Real4 shift = records.shifts[body];
    Record holder = records.now[body];
    for (u32 index = begin; index < end; index++) {
        u32 constraint = contacts.first_wall() + index;
        Record wall = {};
        if (contacts.wall_motions.length > 0)
            wall.linear.vector = contacts.wall_motions[index].surface_velocity();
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
DEVICE void run_passes(const Contacts& contacts, const Records& records, const Colours& colours,
                       const Array<Tag>& tags, const Array<u32>& wall_starts, const Seam& seam,
                       const SeamBuffers& buffers, const Law& law, const Program& program,
                       const Array<u32>& barrier, const General& general) {
    Phases phases = {barrier, false};
    // Without any state to send, there is no contact on a seam.
    u32 ghosts = buffers.states.length > 0 ? records.now.length - seam.owned : 0;
    u32 copies = buffers.states.length > 0 ? seam.copied - seam.owned : 0;
#pragma unroll 1
    for (u32 at = program.first_stage; at < program.end_stage; at++) {
        u32 stage = at % STAGES, nth = at / STAGES;
        if (nth >= program.warms)
            nth -= program.warms;
        else
            nth = NONE;
        u32 pass = nth == NONE            ? WARM
                   : nth == 0             ? program.pass
                   : nth % program.sweeps ? AGAIN
                                          : NEXT;
        Moment now = {pass, program.number + (nth == NONE ? 0 : nth / program.sweeps)};
        u32 check = pass == FIRST || pass == NEXT ? program.check_of(now.number) : NONE;
        Real horizon = fmax(Real(program.horizon) - now.number * law.substep, Real(0));
        // A warm start is linear, so it needs no states but this rank's own, and no split masses.
        bool exchanges = pass != WARM || law.keep == 1;

        if (stage == OPENING) {
            if (pass == WARM || pass == NEXT) {
                // No barrier: the last pass ended on the walls, with each body in the same thread.
                FOR_EACH(grain, seam.owned) begin_substep(records, grain, law, pass);
                phases.begun = true;
            }
            if constexpr (GENERAL) {
                if (pass != REFRESH) general.open(now, phases);
            }
            if (check != NONE && colours.swept() < contacts.separations.length) {
                phases.next();
                admit_pairs(contacts, records, colours, tags, Real(program.check_share), horizon,
                            law, barrier);
                phases.begun = false;
            }
            if (this_thread() == 0 && pass != WARM && pass != REFRESH) {
                Progress& progress = colours.progress[0];
                progress.spared += contacts.first_wall() - colours.swept() - progress.done;
            }
            phases.each(copies, [&](u32 index) {
                send_state(records, seam, buffers, seam.owned + index, exchanges);
            });
            continue;
        }
        if (stage == SEAM_STAGE && ghosts > 0) {
            phases.each(ghosts, [&](u32 index) {
                receive_state(records, seam, buffers, seam.owned + index, exchanges);
            });
            u32 first = colours.start(SEAM, 0);
            phases.each(colours.swept() - first, [&](u32 index) {
                follow_masses(contacts, records, seam, buffers, first, index, pass != REFRESH);
            });
            if constexpr (GENERAL) general.follow_masses(phases);
            // A group reads its first constraint before its own barrier.
            phases.next();
            phases.begun = false;
        }
        if (pass == REFRESH) continue;
        if (stage <= RIM_STAGE) {
            u32 part = stage == INTERIOR_STAGE ? INTERIOR : stage == SEAM_STAGE ? SEAM : RIM;
            // Every other check has all tracked pairs follow.
            bool follows = check != NONE && check % 2 == 1;
#pragma unroll 1
            for (u32 colour = 0; colour < Group::colours_of(colours, part); colour++) {
                if (Group group(colours, part, colour); group.size() > 0)
                    sweep_group(contacts, records, group, follows ? horizon : -1, law, pass,
                                phases);
            }
            if constexpr (GENERAL) general.sweep(part, now, phases);
        }
        if (stage == SEAM_STAGE) {
            phases.each(copies, [&](u32 index) {
                add_changes(records, seam, buffers, seam.owned + index, exchanges, law);
            });
        }
        if (stage == RIM_STAGE) {
            if (!GENERAL) phases.next();
            if (contacts.wall_motions.length > 0 && (pass == WARM || pass == NEXT)) {
                FOR_EACH(grain, seam.owned) {
                    move_walls(contacts, records, wall_starts, grain, law, pass);
                }
            }
            FOR_EACH(grain, seam.owned)
                sweep_walls(contacts, records, wall_starts, grain, law, pass);
        }
        if constexpr (GENERAL) {
            if (stage == GATHER) general.gather(phases);
            if (stage == CLOSING) general.close(now);
        }
    }
}
