// Pairs whose normals follow their spheres, and pairs on standby: cpu-kernels' solver/tracking.rs
// and standby.rs, where they are described.
#pragma once
#include "../search/colours.cuh"
#include "../search/spheres.cuh"
#include "contacts.cuh"

// A pair is tracked if it would turn by this many radians in the step.
constexpr double TRACKED_TURN = 0.01;

// What a pair's separation has in place of a reach once it is swept.
constexpr Real UNTRACKED = 0, TRACKED = -1;

// From the holder's centre to the partner's, before the current substep.
DEVICE Real3 apart_now(const Contacts& contacts, const Records& records, u32 constraint) {
    Ends ends = contacts.ends[constraint];
    return contacts.separations[constraint].vector +
           (records.shifts[ends.partner].vector - records.shifts[ends.holder].vector);
}

DEVICE Real touching_distance(const Records& records, Ends ends) {
    return records.now[ends.holder].angular.extra + records.now[ends.partner].angular.extra;
}

// As `between_spheres`, in the sweep's precision: the normal, and the gap along it.
DEVICE Real4 aim(Real3 apart, Real3 velocity, Real touching, Real horizon) {
    Real excess = dot(apart, apart, -(touching * touching)), slight = Real(SLIGHT_TURN) * touching;
    Real closing = -dot(apart, velocity, 0), speed_squared = dot(velocity, velocity, TINY);
    bool aims = speed_squared * horizon * horizon > slight * slight && excess > 0 && closing > 0;
    Real root = sqrt(fmax(fma(closing, closing, -(speed_squared * excess)), Real(0)));
    Real3 ahead = axpy(velocity, aims ? fmin((closing - root) / speed_squared, horizon) : 0, apart);
    // Coincident centres get some direction.
    if (!(dot(ahead, ahead, 0) > TINY)) ahead.z = 1;
    Real length = sqrt(dot(ahead, ahead, 0));
    Real3 normal = ahead * (1 / length);
    return {normal, aims ? dot(normal, apart, -touching)
                         : excess / (sqrt(dot(apart, apart, 0)) + touching)};
}

// Before the first sweep of a substep, aims a pair from where its grains are now, for the next
// `horizon` seconds. One that `joins` has no gaps behind it.
DEVICE void follow_pair(const Contacts& contacts, const Records& records, u32 constraint,
                        Real horizon, bool joins, const Law& law) {
    Ends ends = contacts.ends[constraint];
    Real4 old = contacts.planes[constraint];
    Real3 impulse = contacts.impulses[constraint].vector;
    bool bouncy = contacts.bounces.length > 0;
    // A blow that has begun is ended along the same line.
    Real push = dot(old.vector, impulse, 0);
    if (push != 0 && bouncy && contacts.bounces[constraint].impact.is_open(push)) return;

    // A seam's copies have no velocities of the last substep, and their present ones stand in.
    const Array<Record>& last = ends.holder < records.before.length ? records.before : records.now;
    Real3 velocity = last[ends.partner].linear.vector - last[ends.holder].linear.vector;
    Real3 moved = records.shifts[ends.partner].vector - records.shifts[ends.holder].vector;
    Real4 plane = aim(contacts.separations[constraint].vector + moved, velocity,
                      touching_distance(records, ends), horizon);
    Real3 turn = plane.vector - old.vector;
    contacts.planes[constraint] = {plane.vector, plane.extra - dot(plane.vector, moved, 0)};
    if (bouncy) {
        Real& last_gap = contacts.bounces[constraint].last_gap;
        Real opened = joins ? 0 : dot(old.vector, moved, old.extra) - last_gap;
        last_gap =
            plane.extra - fma(dot(joins ? plane.vector : turn, velocity, 0), law.substep, opened);
    }
    if (is_zero(impulse)) return;

    // The warm start has given the grains this impulse, but at the old point of contact.
    Record &holder = records.now[ends.holder], &partner = records.now[ends.partner];
    Real3 kick =
        cross(impulse, turn, {}) * (TURNING / (holder.linear.extra + partner.linear.extra));
    holder.angular.vector = axpy(kick, holder.linear.extra, holder.angular.vector);
    partner.angular.vector = axpy(kick, partner.linear.extra, partner.angular.vector);
}

// Lets the pairs on standby join whose gaps are under `share` of their reach, and colours them.
// It ends with a grid barrier.
DEVICE void admit_pairs(const Contacts& contacts, const Records& records, const Colours& colours,
                        const Array<Tag>& tags, Real share, Real horizon, const Law& law,
                        const Array<u32>& barrier) {
    u32 first = colours.swept();
    FOR_EACH(index, contacts.separations.length - first) {
        u32 constraint = first + index;
        Real reach = contacts.separations[constraint].extra;
        if (!(reach > 0)) continue;
        Real3 apart = apart_now(contacts, records, constraint);
        Real gap =
            sqrt(dot(apart, apart, 0)) - touching_distance(records, contacts.ends[constraint]);
        if (!(gap < reach * share)) continue;
        contacts.separations[constraint].extra = TRACKED;
        follow_pair(contacts, records, constraint, horizon, true, law);
        colours.enlist(constraint);
    }
    colour_enlisted(colours, tags, contacts.ends, barrier);
}

// The constraints of one colour in one part of a sweep. Those that have joined late are swept with
// the rim, and are picked out of their list.
struct Group {
    const Colours& colours;
    u32 colour, begin, count, late;

    DEVICE Group(const Colours& colours, u32 part, u32 colour)
        : colours(colours), colour(colour), begin(colours.start(part, colour)), count(0), late(0) {
        if (colour < colours.count) count = colours.start(part, colour + 1) - begin;
        const Progress& progress = colours.progress[0];
        if (part == RIM && progress.used >> colour % 64 & 1) late = progress.done;
    }

    DEVICE static u32 colours_of(const Colours& colours, u32 part) {
        return part == RIM ? max(colours.count, colours.progress[0].most) : colours.count;
    }

    // Of its items, some of which are NONE.
    DEVICE u32 size() const { return count + late; }
    DEVICE u32 operator[](u32 item) const {
        if (item < count) return begin + item;
        return colours.given[item - count] == colour ? colours.items[item - count] : NONE;
    }
};
