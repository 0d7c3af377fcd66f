// General contacts as they are swept: cpu-kernels' solver/general/. A constraint is a pair with
// all of its points, which one thread takes in turn.
//
// Impulses and masses are kept over a unit mass of the constraint's own, and arms over their
// bodies' radii. A wall or a part is an anchor: it is only read, and what the grains do to it is
// summed apart.
#pragma once
#include "follow.cuh"
#include "spring.cuh"

struct GeneralConstraint {
    // Records. The partner of a constraint that is anchored is its anchor.
    Ends ends;
    u32 first, count;
    // For each end, the unit mass over its mass, as the points were last weighed.
    Real shares[2];
    Real friction, unit, per_diameter;
    // 1 if its anchor gives way to the grains, which a constraint does not see.
    Real yielding;
};

// How a constraint's bodies had moved when its points last followed. Until it is weighed, the rates
// of that.
struct Followed {
    Displacement moved;
    // For each end, 0 if a turn leaves its surface in place, and otherwise 1.
    Real turns[2];
};

// With forces over the unit mass.
using PairLaws = PairLawsOf<Real>;
using Spring = SpringOf<Real>;

// Each end's turn when a constraint's springs last stretched, a sphere's too.
struct Rolled {
    Real3 turns[2];
};

// Mass times radius squared over the inertia, in world axes.
struct Turning {
    // xx, yy, zz and yz, zx, xy.
    Real3 diagonal, off;

    DEVICE Real3 operator*(Real3 by) const {
        return {dot(Real3{diagonal.x, off.z, off.y}, by, 0),
                dot(Real3{off.z, diagonal.y, off.x}, by, 0),
                dot(Real3{off.y, off.x, diagonal.z}, by, 0)};
    }
    DEVICE Real form(Real3 a, Real3 b) const { return dot(a, *this * b, 0); }
};

// A grain, or an anchor with a radius of 1 m.
struct Side {
    Record now;
    Real4 shift, turn;

    DEVICE Real3 velocity(Real3 arm) const {
        return cross(now.angular.vector, arm, now.linear.vector);
    }
    DEVICE Real per_radius() const { return 1 / now.angular.extra; }
};

struct GeneralConstraints {
    HOST_FIELDS(GeneralConstraints);

    DEVICE u32 first_anchored() const { return list.length - loads.length; }
    DEVICE bool has_spring(u32 point) const { return springs.length > 0 && springs[point].exists(); }

    // As `PointState::solve`, by the law that the point has.
    DEVICE Real3 solve(u32 point, const PointState<Real>& state, const PairLaws* laws, const Law& law,
                       Real& push) const {
        return has_spring(point) ? springs[point].solve(state, *laws, law, push)
                                 : state.solve(laws, law, push);
    }
};

DEVICE Side side_of(const Records& records, u32 record) {
    return {records.now[record], records.shifts[record], records.turns[record]};
}

// A point's normal impulse without cohesion. `laws` may be null.
DEVICE Real push_of(const PointConstraint& point, const PairLaws* laws, const Law& law) {
    Real pressing = dot(point.normal.vector, point.impulse.vector, 0);
    return laws ? laws->push(pressing, point.normal.extra + point.impulse.extra, law) : pressing;
}

// A constraint with its two bodies.
struct Gathered {
    GeneralConstraint constraint;
    Side holder, partner;
    bool anchored;
    // Null unless the anchor may be a belt.
    const Real4* belt;

    DEVICE Gathered(const GeneralConstraints& general, const Records& records, u32 index)
        : constraint(general.list[index]),
          holder(side_of(records, constraint.ends.holder)),
          anchored(index >= general.first_anchored()),
          belt(anchored && general.belts.length > 0 ? &general.belts[index] : nullptr) {
        partner = anchored ? general.anchors[constraint.ends.partner]
                           : side_of(records, constraint.ends.partner);
    }

    DEVICE Real3 slip(const PointConstraint& point) const {
        Real3 slip = partner.velocity(point.arms[1].vector) - holder.velocity(point.arms[0].vector);
        return belt ? slip + along_surface(belt->vector, point.normal.vector) : slip;
    }
    DEVICE PointState<Real> state(const GeneralConstraints& general, u32 at) const {
        const PointConstraint& point = general.points[at];
        bool bouncy = general.impacts.length > 0;
        return {point.normal.vector,
                slip(point),
                point.normal.extra + point.impulse.extra,
                bouncy ? general.impacts[at].rebound : 0,
                bouncy ? general.impacts[at].least : 0,
                point.response.extra,
                constraint.friction,
                point.impulse.vector,
                point.response.vector,
                point.arms[0].extra,
                point.arms[1].extra};
    }
    DEVICE TwistState<Real> twist(const GeneralConstraints& general, u32 at) const {
        Real3 spin = partner.now.angular.vector * partner.per_radius() -
                     holder.now.angular.vector * holder.per_radius();
        Real4 held = general.torques[at];
        return {general.points[at].normal.vector, spin, held.vector, held.extra,
                general.spinning_masses[at]};
    }
};
