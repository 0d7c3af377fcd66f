// The solver's arrays, and the contact law: cpu-kernels' solver/law.rs.
#pragma once
#include "../state.cuh"
#include "impact.cuh"
#include "loads.cuh"
#include "moving_wall.cuh"

// Velocity with inverse mass, and surface spin with radius: one sector in single precision.
struct alignas(32) Record {
    Real4 linear, angular;
};

HOST_STRUCT(Records);

using Impact = ImpactOf<Real>;

struct alignas(16) Bounce {
    // Over the effective mass. Until the warm start, its energy is in J.
    Impact impact;
    // The gap one substep ago. Until the warm start, the speed of separation.
    Real last_gap;
};

struct Contacts {
    HOST_FIELDS(Contacts);

    DEVICE u32 first_wall() const { return ends.length - earlier.length; }
};

struct Ending {
    HOST_FIELDS(Ending);

    // What is still hidden of an overlap that came with the input, m.
    DEVICE float left_of(double inherited) const {
        double release = fmin(release_rate * (inherited + release_floor), fastest_release);
        return float(fmax(inherited - seconds * release, 0.0));
    }
};

enum Pass : u32 { WARM, FIRST, NEXT, AGAIN, REFRESH };

HOST_STRUCT(Law);

// Mass times radius squared, over the moment of inertia, of a solid sphere.
constexpr Real TURNING = 2.5;
// The tangential entry of a contact's block of the Delassus operator, over the normal one.
constexpr Real SLIDING = 1 + TURNING;
// Keeps a length off zero.
constexpr Real TINY = sizeof(Real) == 4 ? 0x1p-126 : 0x1p-1022;

// One contact at the moment it is solved. Impulses are over the effective mass, as speeds.
struct ContactState {
    Real3 normal, velocity, spin, impulse;
    Real gap, friction;

    // `shift` is the partner's less the holder's. A wall's record has at most a velocity.
    DEVICE ContactState(Real4 plane, Real4 held, const Record& holder, const Record& partner,
                        Real3 shift)
        : normal(plane.vector),
          velocity(partner.linear.vector - holder.linear.vector),
          spin(partner.angular.vector + holder.angular.vector),
          impulse(held.vector),
          gap(dot(plane.vector, shift, plane.extra)),
          friction(held.extra) {}
};

DEVICE ContactState state_of(const Contacts& contacts, const Records& records, u32 constraint) {
    Ends ends = contacts.ends[constraint];
    Record partner = {};
    Real3 shift = -records.shifts[ends.holder].vector;
    if (ends.partner != NONE) {
        partner = records.now[ends.partner];
        shift = shift + records.shifts[ends.partner].vector;
    } else if (contacts.wall_motions.length > 0) {
        partner.linear.vector =
            contacts.wall_motions[constraint - contacts.first_wall()].surface_velocity();
    }
    return ContactState(contacts.planes[constraint], contacts.impulses[constraint],
                        records.now[ends.holder], partner, shift);
}

DEVICE double mobility_of(const Contacts& contacts, const Records& records, u32 constraint) {
    Ends ends = contacts.ends[constraint];
    Real partner = ends.partner == NONE ? 0 : records.now[ends.partner].linear.extra;
    return records.now[ends.holder].linear.extra + partner;
}

// What a gap adds to the speed of separation.
DEVICE Real bias_of(const Law& law, Real gap) {
    Real push = fmax(fmin(gap + law.slop, Real(0)) * law.recovery_rate, -law.fastest_push);
    return gap > 0 ? gap * law.per_substep : push;
}

// The new impulse. Coulomb's law clamps the normal part and then the tangential part to its
// disc. The convex relaxation (Anitescu 2006) projects both onto the cone at once.
DEVICE Real3 solve(const Law& law, const ContactState& state, Real rebound, Real least) {
    Real3 n = state.normal;
    Real parting = dot(n, state.velocity, 0), pressing = dot(n, state.impulse, 0);
    bool rigid = state.gap > 0;
    Real wanted = pressing - parting - bias_of(law, state.gap),
         rebounding = pressing - parting + rebound;
    Real normal = fmax(rigid ? wanted : wanted * law.keep, floor_of(rebound, least, rebounding));

    // The impulse that would stop the slip, velocity - spin x normal, less its normal part.
    constexpr Real SHARE = -1 / SLIDING;
    Real3 slip = cross(n, state.spin, state.velocity);
    Real3 grip = axpy(n, -fma(parting, SHARE, pressing), axpy(slip, SHARE, state.impulse));
    Real size = sqrt(dot(grip, grip, TINY));
    if (law.convex != 0) {
        Real lift = SLIDING * state.friction;
        Real weight = fma(lift, state.friction, rigid ? Real(1) : law.per_keep);
        normal = fmax(normal, fma(lift, size, wanted) / weight);
        rebounding = fma(lift, size, rebounding) / fma(lift, state.friction, Real(1));
        normal = fmax(normal, floor_of(rebound, least, rebounding));
    }
    return axpy(n, normal, grip * fmin(state.friction * fmax(normal, Real(0)) / size, Real(1)));
}

// The normal part of a push times the speed of slip, if the contact slides: cpu-kernels'
// solver/sliding.rs.
DEVICE double rubbing_of(Vec3 push, Vec3 normal, Vec3 slip, double friction) {
    constexpr double MOBILISED = 0.999;
    double pressing = dot(push, normal), limit = MOBILISED * friction * pressing;
    bool slides = pressing > 0 && squared(push - normal * pressing) >= limit * limit;
    return slides ? pressing * norm(cross(slip, normal)) : 0;
}

// How far a centre has moved by the end of the current substep, m.
DEVICE Vec3 travel_of(const Records& records, u32 grain, double substep) {
    return cast<double>(records.shifts[grain].vector) +
           cast<double>(records.now[grain].linear.vector) * substep;
}

// The same of a surface's turn, in a scene with general contacts.
DEVICE Vec3 turn_of(const Records& records, u32 grain, double substep) {
    return cast<double>(records.turns[grain].vector) +
           cast<double>(records.now[grain].angular.vector) * substep;
}
